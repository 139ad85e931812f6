"""One model's metrics with 95% intervals, from resamples of its groups of images."""

import numpy as np
import pandas as pd

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import Z_95, share, wilson_interval
from unieval.analysis.groups import groups_of
from unieval.analysis.metrics import METRICS
from unieval.analysis.metrics.resampling import ALPHA, FEWEST_UNITS, resampled, spread_of


def metric_intervals(distribution: Distribution) -> pd.DataFrame:
    """By metric: value, low and high. The ends are NaN where too few groups hold the selection."""
    from scipy.special import stdtrit

    group = groups_of(distribution.table.matches).of_image
    (measured,) = resampled([distribution], [group])
    names = pd.Index(list(measured[0].overall), name="metric")
    values = np.array([[each.overall[name] for name in names] for each in measured], float)
    units = len(np.unique(group[distribution.table.image[distribution.rows]]))
    value, (spread, freedom) = values[0], spread_of(values[1:], units)
    margin = stdtrit(freedom, 1 - ALPHA / 2) * spread

    # A share gets Wilson's interval, for as many independent trials as its spread is worth. If all are right
    # or all wrong, no resample differs, and each group counts as one trial.
    variance = value * (1 - value)
    worth = np.where(margin * variance > 1e-12, share(variance, (margin / Z_95) ** 2), units)
    is_share = np.array([METRICS[name].is_share for name in names])
    of_share = wilson_interval(np.clip(value, 0, 1) * worth, np.where(is_share, worth, np.nan))
    low, high = np.where(is_share, of_share, [value - margin, value + margin])
    frame = pd.DataFrame({"value": value, "low": low, "high": high}, names)
    return frame.assign(low=np.nan, high=np.nan) if units < FEWEST_UNITS else frame
