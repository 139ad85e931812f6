"""Which findings are told, and in which order. No two tell one story."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from unieval.analysis.causes.diagnosis import Diagnosis, Outlier
from unieval.analysis.causes.outliers import MixUp, mix_ups
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.findings import habits, patterns
from unieval.analysis.findings.finding import Finding, concentration
from unieval.analysis.findings.habits import LEAST_REPEATS
from unieval.analysis.findings.phrases import error_noun
from unieval.analysis.groups import groups_of
from unieval.analysis.metrics import Metrics
from unieval.core.conditions import WRONG
from unieval.core.words import counted

MOST_FINDINGS = 5
_MOST_CAUSES = 3  # while there is anything else to say
_FEW_UNITS = 30
_DOMINANT = 2 / 3  # with no pattern to go with, a type of error must have this share of the costs
_SAME_STORY = 0.4  # a confusion with this share of a class's extra errors says why the class is weak


def findings(distribution: Distribution, diagnosis: Diagnosis, costs: Metrics) -> list[Finding]:
    """Classes that are never predicted lead, and causes. Then the strongest of each kind, then the second."""
    causes = list(patterns.causes(distribution, diagnosis))
    # That some images look alike says where the errors are, more than why.
    clear = [
        each
        for each, cause in zip(causes, diagnosis.causes, strict=True)
        if "cluster" not in cause.attributes
    ]
    leading = clear[:_MOST_CAUSES]
    unpredicted = habits.unpredicted_classes(distribution)
    mixed = list(islice(_one_for_each_class(distribution), 2))
    weak = list(islice(_weak_classes(distribution, diagnosis, mixed, unpredicted), 2))
    # A weak class's finding names what it is mostly taken for.
    named = [pair.conditions for each in weak if (pair := patterns.taken_for(distribution, each))]
    mixed = [each for each in mixed if each.confusion.conditions not in named]
    kinds = [
        list(patterns.bad_groups(distribution, diagnosis)),
        list(islice(patterns.signatures(distribution, diagnosis), 2)),
        [patterns.confusion(distribution, each) for each in mixed],
        [patterns.weak_class(distribution, diagnosis, each) for each in weak],
        list(habits.tendency(distribution)),
    ]
    amounts = [each or 0 for each in costs.values()]
    is_patterned = bool(causes) or any(kinds) or bool(len(unpredicted))
    is_dominant = max(amounts, default=0) >= _DOMINANT * sum(amounts)
    first = list(habits.unpredicted(distribution, unpredicted))
    told = [
        *first,
        *leading,
        *(each[0] for each in kinds if each),
        *(each for each in causes if each not in leading),
        *(habits.dearest_error(distribution, costs) if is_patterned or is_dominant else ()),
        *(each[1] for each in kinds if len(each) > 1),
        *(habits.sure_mistakes(distribution) if is_patterned else ()),
    ]
    told = sorted(told[:MOST_FINDINGS], key=lambda each: each not in first + clear)
    return [
        each
        if each.kind == "group"
        else replace(each, evidence=f"{each.evidence} {concentration(distribution, each)}".strip())
        for each in told
    ]


def _one_for_each_class(distribution: Distribution) -> Iterator[MixUp]:
    told: set[str] = set()
    for mix_up in mix_ups(distribution):
        classes = {mix_up.confusion.true_class, mix_up.confusion.predicted_class}
        if not classes & told:
            told |= classes
            yield mix_up


def _weak_classes(
    distribution: Distribution, diagnosis: Diagnosis, mixed: list[MixUp], unpredicted: np.ndarray
) -> Iterator[Outlier]:
    """Each once. Not those that a confusion accounts for, nor two that are taken for the same class."""
    names = distribution.dataset.classes.names
    pairs = [each.confusion for each in mixed]
    explained = {name: each.count for each in pairs for name in (each.true_class, each.predicted_class)}
    told, answers = set(unpredicted.tolist()), set()
    for weak in diagnosis.weak_classes:
        if weak.code in told or explained.get(names[weak.code], 0) >= _SAME_STORY * weak.excess.errors:
            continue
        pair = patterns.taken_for(distribution, weak)
        if pair is None or pair.predicted_class not in answers:
            told.add(weak.code)
            answers |= {pair.predicted_class} if pair else set()
            yield weak


def why_none(distribution: Distribution) -> str:
    """What to say in place of findings."""
    wrong, task = distribution.where([WRONG]), distribution.dataset.task
    errors = counted(len(wrong), error_noun(task))
    if not len(wrong):
        return "There are no errors here."
    if len(wrong) < LEAST_REPEATS:
        return f"Nothing stands out here: {errors} can show no pattern."
    if not (distribution.has_precision or distribution.has_recall):
        return (
            f"The filters choose these {errors} by their result, or on both sides at once, which "
            "leaves no rate to compare. Remove one to see what sets them apart."
        )
    groups = groups_of(wrong.table.matches)
    units = len(np.unique(groups.of_image[wrong.table.image[wrong.rows]]))
    said = f"No pattern stands out from chance among these {errors}."
    if units < min(_FEW_UNITS, len(wrong) / 2):
        said += f" They come from only {counted(units, groups.noun)}, so only a strong one would."
    return said
