import numpy as np
from scipy.stats import false_discovery_control

from unieval.analysis.comparison.differences import discoveries


def test_discoveries_are_scipys():
    rng = np.random.default_rng(0)
    for count in range(1, 60):
        p_values = (rng.random(count) ** 4).round(4) + 1e-7
        p_values = p_values.clip(max=1)
        found = discoveries(np.append(p_values, np.nan))
        assert found.tolist() == [*(false_discovery_control(p_values) < 0.05), False]
    assert not discoveries(np.array([np.nan])).any()
