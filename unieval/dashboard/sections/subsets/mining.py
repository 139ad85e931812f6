"""The search for subsets and causes, cached for every page that shows its results."""

from unieval.analysis.causes.diagnosis import Diagnosis
from unieval.analysis.subsets.settings import SubsetSettings
from unieval.dashboard.state.caches import analysis
from unieval.evaluation import Evaluation
from unieval.evaluation.subsets import diagnosis


def mined(
    evaluation: Evaluation, attributes: tuple[str, ...], settings: SubsetSettings | None = None
) -> Diagnosis:
    return _mined(evaluation, attributes, settings or SubsetSettings())


@analysis("Finding weak subsets and their causes")
def _mined(evaluation: Evaluation, attributes: tuple[str, ...], settings: SubsetSettings) -> Diagnosis:
    return diagnosis(evaluation.distribution, evaluation.key, attributes, settings)
