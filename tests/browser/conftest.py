import os

import pytest
from playwright.sync_api import Error

from tests import browser_support


@pytest.fixture(scope="session")
def browser():
    try:
        with browser_support.chromium() as running:
            yield running
    except Error:
        if os.environ.get("CI"):
            raise
        pytest.skip("no Chromium: install it, or name it in UNIEVAL_CHROMIUM")


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """One dashboard on the samples, for all tests that can share it."""
    with browser_support.serve(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture
def page(browser):
    visitor = browser_support.new_page(browser)
    errors = []
    visitor.on("pageerror", lambda error: errors.append(error))
    yield visitor
    visitor.context.close()
    assert not errors
