"""The findings that a diagnosis holds: causes, bad groups, signatures, weak classes and confusions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from unieval.analysis.causes.diagnosis import SIDES, Cause, Diagnosis, Outlier
from unieval.analysis.causes.odds import Excess
from unieval.analysis.causes.outliers import MixUp
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import outcome_counts
from unieval.analysis.findings import phrases
from unieval.analysis.findings.finding import Finding, Kind, held_back
from unieval.analysis.findings.phrases import fraction, roughly, rounded, side_noun
from unieval.analysis.groups import groups_of
from unieval.analysis.matrix import most_confused
from unieval.analysis.matrix.confusions import Confusion
from unieval.analysis.wording import value_title
from unieval.core.conditions import OBJECTS, WRONG, Condition, Conditions, one_of
from unieval.core.words import counted, listed

_OFTEN_UNSURE = 0.25  # of the lost objects must be held back by the threshold before that is said
_ENOUGH_PICTURES = 11
_OBJECT_ERRORS = {
    "location": "loosely fitted {}",
    "classification": "misclassified {}",
    "missed": "missed {}",
}
_PIXEL_ERRORS = {
    "location": "wrong {} near a boundary",
    "classification": "wrong {} away from a boundary",
    "missed": "{} with no class",
}
_MOST_NAMES = 200  # a group with more images and no column cannot be put in a link


def causes(distribution: Distribution, diagnosis: Diagnosis) -> Iterator[Finding]:
    for at, cause in enumerate(diagnosis.causes):
        found = _rate(
            "cause",
            distribution,
            cause.conditions,
            cause.side,
            cause.excess,
            _reasons(distribution, cause.stronger),
            [
                "" if at else _unsure(distribution, cause),
                _also(distribution, cause),
                _rivals(distribution, cause),
            ],
        )
        yield _apart(distribution, found, diagnosis.causes[:at], cause.side)


def _apart(distribution: Distribution, finding: Finding, stronger: Sequence[Cause], side: str) -> Finding:
    singles = (each.conditions[0] for each in stronger if len(each.conditions) == 1 and each.side == side)
    apart = tuple(msgspec.structs.replace(each, exclude=True) for each in singles)
    is_enough = len(distribution.where(finding.conditions + finding.errors + apart).rows) >= _ENOUGH_PICTURES
    return replace(finding, apart=apart) if is_enough else finding


def _unsure(distribution: Distribution, cause: Cause) -> str:
    if distribution.dataset.task.is_multilabel:  # with no threshold, every image would get every label
        return ""
    unsure = held_back(distribution.where((*cause.conditions, OBJECTS))) if cause.side == "objects" else 0
    is_often = unsure >= max(_OFTEN_UNSURE * cause.excess.failures, 5)
    return f"With no confidence threshold it would find {unsure:,} more." if is_often else ""


def _also(distribution: Distribution, cause: Cause) -> str:
    def words(condition: Condition) -> str:
        if condition.values:
            return f"“{value_title('', condition.values[0])}”"
        return phrases.subject(distribution, (condition,), side_noun(distribution.dataset.task, cause.side))

    others = [
        f"{words(each)} ({rounded(1 - excess.failures / excess.trials)}, "
        f"not {rounded(1 - excess.expected / excess.trials)})"
        for each, excess in cause.also[:3]
    ]
    return f"It also does worse than expected on {listed(others)}." if others else ""


def _rivals(distribution: Distribution, cause: Cause) -> str:
    if not cause.rivals:
        return ""
    which = phrases.subject(distribution, cause.rivals[0], side_noun(distribution.dataset.task, cause.side))
    return f"The {which} are largely the same ones, and the data cannot tell which of the two is to blame."


def _of_class(distribution: Distribution, weak: Outlier) -> Conditions:
    variable = "true_class" if weak.side == "objects" else "predicted_class"
    return (one_of(variable, distribution.dataset.classes.names[weak.code]),)


def taken_for(distribution: Distribution, weak: Outlier) -> Confusion | None:
    """The confusion that holds much of a weak class's errors."""
    pairs = most_confused(distribution.where(_of_class(distribution, weak)), 1) * (weak.side == "objects")
    return next((each for each in pairs if each.count >= max(weak.excess.failures / 4, 3)), None)


def weak_class(distribution: Distribution, diagnosis: Diagnosis, weak: Outlier) -> Finding:
    conditions, name = _of_class(distribution, weak), distribution.dataset.classes.names[weak.code]
    reasons = _reasons(distribution, weak.allowed_for, classes=False)
    more = [_instead(distribution, taken_for(distribution, weak)), _silent(distribution, weak)]
    found = _rate("class", distribution, conditions, weak.side, weak.excess, reasons, more)
    if distribution.dataset.task.is_multilabel and weak.side == "objects":
        share = fraction(weak.excess.failures / weak.excess.trials)
        found = replace(found, sentence=f"It misses “{name}” in {share} images that have it")
    return _apart(distribution, found, diagnosis.causes, weak.side)


def _instead(distribution: Distribution, pair: Confusion | None) -> str:
    if pair is None:
        return ""
    wrong = distribution.where((OBJECTS, WRONG))
    drawn = len(wrong.where((one_of("predicted_class", pair.predicted_class),)))
    said = f"It takes {pair.count:,} for “{pair.predicted_class}”"
    if drawn - pair.count < len(wrong) / 2:
        return f"{said}."
    errors = phrases.error_noun(distribution.dataset.task)
    return f"{said}, which is its answer for {rounded(drawn / len(wrong))} of all its {errors}s."


def _silent(distribution: Distribution, weak: Outlier) -> str:
    table = distribution.table
    if (table.predicted_class == weak.code).any():
        return ""
    if (table.dataset.predictions.label == weak.code).any():
        return "No score for this class reaches the threshold."
    return "It never predicts this class."


def _reasons(distribution: Distribution, attributes: Sequence[str], *, classes: bool = True) -> str:
    """What follows an expected rate: "for the same classes and sizes as a whole". That includes its own."""
    own = ["classes"] if classes and np.count_nonzero(distribution.classes) > 1 else []
    if [phrases.plain_name(distribution.variables[name]) for name in attributes] == ["size"]:
        return f"for the same {listed([*own, 'sizes'])} as a whole"
    causes = "the causes above" if classes else "the known causes"
    allowing = f", allowing for {causes}" * bool(attributes)
    return ("for the same classes as a whole" if own else "overall") + allowing


def _rate(
    kind: Kind,
    distribution: Distribution,
    conditions: Conditions,
    side: str,
    excess: Excess,
    reasons: str,
    more: Sequence[str] = (),
    subject: str = "",
) -> Finding:
    task, count = distribution.dataset.task, excess.trials
    wrong, right = fraction(excess.failures / count), count - excess.failures
    subject = subject or phrases.subject(distribution, conditions, side_noun(task, side))
    conditions = (*conditions, SIDES[side])
    seen = _seen(distribution.where(conditions), excess) if side == "objects" else ""
    if side == "predictions":
        sentence, verb = f"{wrong.capitalize()} {subject} are wrong", "are right"
    elif task.is_single_label or distribution.table.weight is not None:
        sentence, verb = f"It misclassifies {wrong} {subject}", "are right"
    elif seen:
        sentence, verb = f"It fails on {wrong} {subject}", "are right"
    else:
        sentence, verb = f"It misses {wrong} {subject}", "are found"
    usual = f"{rounded(1 - excess.expected / count)} {reasons}"
    extra = counted(roughly(excess.errors), f"extra {phrases.error_noun(task)}")
    evidence = [
        f"{right:,} of {count:,} {verb} ({rounded(right / count)}), against {usual}: about {extra}.",
        seen,
        *more,
        phrases.exact_size(distribution, conditions),
    ]
    return Finding(kind, sentence, " ".join(filter(None, evidence)), conditions, count, (WRONG,))


def _seen(objects: Distribution, excess: Excess) -> str:
    """Empty unless most of the failures have a prediction, so that "misses" would mislead."""
    counts = outcome_counts(objects)
    if not objects.dataset.task.has_objects or counts["missed"] >= excess.failures / 2:
        return ""
    kinds = {"location": "a loose fit", "classification": "the wrong class"}
    parts = [f"{counts[name]:,} with {words}" for name, words in kinds.items() if counts[name]]
    return f"Of the other {excess.failures:,}, it sees {listed(parts)}."


def bad_groups(distribution: Distribution, diagnosis: Diagnosis) -> Iterator[Finding]:
    groups, names, told = groups_of(distribution.table.matches), distribution.dataset.images.names, set()
    for bad in diagnosis.bad_groups:
        images = np.flatnonzero(groups.of_image == bad.code)
        noun = side_noun(distribution.dataset.task, bad.side)
        titled = (groups.column, f"image {groups.column}")
        column = next(
            (v for v in distribution.variables.values() if v.is_metadata and v.name in titled), None
        )
        if column and column.source.present[images[0]]:
            value = np.asarray(column.source.take(images[:1]).to_pandas()).tolist()[0]
            condition, subject = one_of(column.name, value), ""
        elif len(images) <= _MOST_NAMES:
            condition = one_of("image", *(names[each] for each in images))
            ends = " to ".join(f"“{names[each]}”" for each in np.unique(images[[0, -1]]))
            subject = f"{noun}s in one {groups.noun}, {ends}"
        else:
            continue
        if bad.code not in told:
            told.add(bad.code)
            errors = len(distribution.where((SIDES[bad.side], WRONG)))
            share = f"This one {groups.noun} holds {bad.excess.failures:,} of all {errors:,} such errors."
            yield _rate(
                "group",
                distribution,
                (condition,),
                bad.side,
                bad.excess,
                _reasons(distribution, bad.allowed_for),
                [share],
                subject,
            )


def signatures(distribution: Distribution, diagnosis: Diagnosis) -> Iterator[Finding]:
    told: set[str] = set()
    for each in diagnosis.signatures:
        if told & set(each.attributes):
            continue
        told.update(each.attributes)
        noun = side_noun(distribution.dataset.task, each.side)
        errors = phrases.ERROR_PLURALS[each.outcome]
        if each.side == "objects":
            kinds = _PIXEL_ERRORS if distribution.dataset.task.is_dense else _OBJECT_ERRORS
            errors = kinds[each.outcome].format(f"{noun}s")
        which = (
            f"All {each.count:,}" if each.count == each.errors else f"{each.count:,} of its {each.errors:,}"
        )
        traits = " and ".join(
            phrases.predicate(distribution, trait, noun, each.conditions) for trait in each.conditions
        )
        right = "correct predictions" if each.side == "predictions" else f"{noun}s that it gets right"
        evidence = (
            f"Only {rounded(each.usual)} of the {right} do." if each.usual else f"None of the {right} do."
        )
        if traits.startswith("are "):
            evidence = evidence.removesuffix("do.") + "are."
        yield Finding(
            "signature",
            f"{which} {errors} {traits}",
            f"{evidence} {phrases.exact_size(distribution, each.conditions)}".strip(),
            (*each.conditions, SIDES[each.side], one_of("outcome", each.outcome)),
            each.count,
        )


def confusion(distribution: Distribution, mix_up: MixUp) -> Finding:
    pair, task = mix_up.confusion, distribution.dataset.task
    true, predicted, times = f"“{pair.true_class}”", f"“{pair.predicted_class}”", f"{pair.count:,} times"
    members, reverse = f"{task.noun}s labelled {true}", f"{mix_up.reverse:,} times"
    if task.is_dense:
        sentence = f"It takes {counted(pair.count, task.noun)} of {true} for {predicted}"
        reverse = f"to {counted(mix_up.reverse, task.noun)}"
    elif task.is_multilabel:
        sentence, members = f"It says {predicted} in place of {true} {times}", f"images labelled {true}"
    else:
        sentence = f"It takes {true} for {predicted} {times}"
    usual = f"about {roughly(mix_up.expected):,}" if mix_up.expected >= 1.5 else "one at most"
    evidence = f"From the two classes' other errors, one would expect {usual}."
    if pair.out_of:
        evidence = f"That is {rounded(pair.count / pair.out_of)} of the {pair.out_of:,} {members}. {evidence}"
    if mix_up.reverse > 2:
        evidence += f" The reverse happens {reverse}."
    return Finding("confusion", sentence, evidence, pair.conditions, pair.count)
