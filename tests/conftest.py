import os
from functools import partialmethod
from inspect import signature
from pathlib import Path

import pytest
from click.testing import CliRunner, Result
from hypothesis import HealthCheck, settings

from unieval.cache import shelves
from unieval.cache.folder import folder as cache_folder
from unieval.cache.later import finish_writing

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# No test touches the user's cache, and only those that ask for `disk_cache` have one.
os.environ["UNIEVAL_DISK_CACHE_MB"] = "0"
os.environ.pop("UNIEVAL_DISK_CACHE", None)

if "mix_stderr" in signature(CliRunner).parameters:  # click 8.1's runner, as later ones behave
    CliRunner.__init__ = partialmethod(CliRunner.__init__, mix_stderr=False)
    Result.output = property(lambda result: result.stderr + result.stdout)


@pytest.fixture(scope="session")
def real_data():
    """Public data sets that are too large, or too restricted, to keep in the repository."""
    folder = os.environ.get("UNIEVAL_TEST_DATA")
    if not folder:
        pytest.skip("UNIEVAL_TEST_DATA names no folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def samples():
    return ROOT / "sample_data"


@pytest.fixture
def disk_cache(private_home, monkeypatch):
    """Its folder. It stays in use even if a source file is saved while the tests run."""
    monkeypatch.delenv("UNIEVAL_DISK_CACHE_MB")
    monkeypatch.setattr(shelves, "version", lambda: b"this")
    monkeypatch.setattr(shelves, "is_as_imported", lambda: True)
    yield cache_folder()
    finish_writing()


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("UNIEVAL_HOME", str(tmp_path / "unieval-home"))
    monkeypatch.delenv("UNIEVAL_TOKEN", raising=False)
