import pytest

from unieval.analysis.comparison import differences


@pytest.fixture(autouse=True)
def fewest_resamples(monkeypatch):
    """What the largest runs get, and so the hardest case."""
    monkeypatch.setattr(differences, "MOST_RESAMPLES", differences.FEWEST_RESAMPLES)
