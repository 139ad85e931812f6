"""The kinds of remedy, and those that clearly help."""

import pandas as pd

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.groups import FEWEST_GROUPS
from unieval.analysis.remedies.boxes import BoxCorrection
from unieval.analysis.remedies.calibration import Calibration
from unieval.analysis.remedies.duplicates import Duplicates
from unieval.analysis.remedies.thresholds import Thresholds
from unieval.analysis.remedies.trial import LEAST_GAIN, OutputFix, Remedy, Trial
from unieval.core.errors import InputError
from unieval.core.words import counted

FIXES: dict[str, type[OutputFix]] = {
    each.KIND: each for each in (Thresholds, Duplicates, BoxCorrection, Calibration)
}
COLUMNS = ["kind", "sentence", "metric", "gain", "low", "high"]


def obstacle(trial: Trial) -> str:
    """Why no remedy can be tried; empty if one can."""
    distribution = trial.distribution
    if not distribution.has_both_sides:
        return (
            "Remedies follow filters on images, their metadata and Class. Any other would leave out misses "
            "or false alarms, and flatter the gain."
        )
    if not distribution.objects.any() or not len(trial.dataset.predictions):
        return "Remedies need both labels and predictions."
    if not any(each.applies_to(trial.dataset) for each in FIXES.values()):
        return "These predictions have no scores, so no remedy can be tried on them."
    if len(trial.present) < FEWEST_GROUPS:
        has = counted(len(trial.present), trial.groups.noun)
        return f"With {has}, none can be held out to try a remedy on. That takes {FEWEST_GROUPS}."
    return ""


def remedies(distribution: Distribution) -> list[Remedy]:
    """By falling gain. Calibration comes last: it makes no prediction right or wrong."""
    trial, found = Trial(distribution), []
    for kind in () if obstacle(trial) else FIXES.values():
        if kind.applies_to(trial.dataset) and (measured := (fix := kind.tuned(trial)).measure(trial)):
            metric, gain = measured
            if gain.low > 0 and gain.value >= LEAST_GAIN:
                found.append(Remedy(fix, fix.sentence(trial.dataset), metric, gain))
    return sorted(found, key=lambda each: (isinstance(each.fix, Calibration), -each.gain.value))


def as_table(found: list[Remedy]) -> pd.DataFrame:
    rows = [(each.fix.KIND, each.sentence, each.metric, *each.gain) for each in found]
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[3:], float))


def tuned(distribution: Distribution, kind: str) -> OutputFix:
    if not isinstance(kind, str) or kind not in FIXES:
        raise InputError(f"There is no remedy {kind!r}. There are: {', '.join(FIXES)}.")
    trial = Trial(distribution)
    FIXES[kind].require(trial.dataset)
    if reason := obstacle(trial):
        raise InputError(reason)
    return FIXES[kind].tuned(trial)
