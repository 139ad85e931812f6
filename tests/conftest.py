import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("UNIEVAL_HOME", str(tmp_path / "unieval-home"))
    monkeypatch.delenv("UNIEVAL_TOKEN", raising=False)
