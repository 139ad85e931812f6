import pytest

import unieval


@pytest.fixture(scope="session")
def groceries(samples):
    return samples / "groceries"


@pytest.fixture(scope="session")
def old(groceries):
    return unieval.evaluate(
        groceries / "truth.json", groceries / "baseline.json", images=groceries / "images.zip"
    )


@pytest.fixture(scope="session")
def new(groceries):
    return unieval.evaluate(groceries / "truth.json", groceries / "augmented.json")
