"""What may help but cannot be tried on the predictions, so that no gain is known: labels, and more data."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from unieval.analysis.causes.diagnosis import SIDES, Diagnosis
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.findings.habits import TRUSTED
from unieval.analysis.findings.phrases import of_class, rounded, subject
from unieval.analysis.training import TrainingSet
from unieval.core.conditions import PREDICTIONS, Condition, Conditions, one_of
from unieval.core.outcomes import Outcome
from unieval.core.words import counted

_MOST_CAUSES, _MOST_CLASSES, _FEWEST_LABELS = 2, 2, 3


@dataclass(frozen=True)
class Advice:
    """`conditions` select exactly `count` pairs."""

    kind: Literal["repeated", "labels", "collect", "hard"]
    sentence: str
    evidence: str
    conditions: Conditions
    count: int


def advice(distribution: Distribution, diagnosis: Diagnosis, training: TrainingSet | None) -> list[Advice]:
    return [
        *(_repeated(distribution, training) if training else ()),
        *islice(_causes(distribution, diagnosis, training), _MOST_CAUSES),
        *islice(_classes(distribution, diagnosis, training), _MOST_CLASSES),
        *_labels(distribution),
    ]


def _repeated(distribution: Distribution, training: TrainingSet) -> Iterator[Advice]:
    if not len(training.repeated):
        return
    conditions = (training.is_repeated,)
    sentence = f"Remove the {counted(len(training.repeated), 'test image')} that the training set also has"
    evidence = "A model does better on what it has learned from than on new images."
    yield Advice("repeated", sentence, evidence, conditions, len(distribution.where(conditions)))


def _causes(
    distribution: Distribution, diagnosis: Diagnosis, training: TrainingSet | None
) -> Iterator[Advice]:
    known = {row["rule"]: row for row in training.causes.to_dict("records")} if training else {}
    for cause in diagnosis.causes:
        # Only test images belong to a visual cluster, so nobody could look for one in training.
        if (training and cause.rule not in known) or "cluster" in cause.attributes:
            continue
        is_of_images = all(distribution.subject_of(each) == "image" for each in cause.conditions)
        which = subject(distribution, cause.conditions, "image" if is_of_images else _example(distribution))
        yield _more_of(distribution, which, (*cause.conditions, SIDES[cause.side]), known.get(cause.rule))


def _example(distribution: Distribution) -> str:
    """What one would collect more of. Nobody collects pixels, or labels without their images."""
    task = distribution.dataset.task
    return "region" if task.is_dense else "image" if task.is_multilabel else task.noun


def _classes(
    distribution: Distribution, diagnosis: Diagnosis, training: TrainingSet | None
) -> Iterator[Advice]:
    """Those that training lacks come first. One that is predicted too readily is not short of examples."""
    names, noun = distribution.dataset.classes.names, _example(distribution)
    known = training.classes.to_dict("index") if training else {}
    absent = [name for name, row in known.items() if row["verdict"] == "absent"]
    weak = [names[each.code] for each in diagnosis.weak_classes if each.side == "objects"]
    for name in dict.fromkeys([*absent, *weak]):
        conditions = (one_of("true_class", str(name)), SIDES["objects"])
        if len(distribution.where(conditions)):
            yield _more_of(distribution, of_class(str(name), noun), conditions, known.get(name))


def _more_of(distribution: Distribution, which: str, conditions: Conditions, row: dict | None) -> Advice:
    count, verdict = len(distribution.where(conditions)), row and row["verdict"]
    if row is None or verdict == "unknown":
        why = "Only the training set can show" if row is None else "The training set does not show"
        evidence = f"The model is weak on them. {why} whether they are rare, or hard."
        return Advice("collect", f"Check that training has enough {which}", evidence, conditions, count)
    labels = counted(round(row["training_count"]), f"such {distribution.dataset.task.noun}")
    has = f"Training has {labels}: {rounded(row['training_share'])} of its labels"
    has = "Training has none" if verdict == "absent" else has
    evidence = f"{has}, against {rounded(row['test_share'])} of the test set's."
    if verdict == "hard":
        sentence = f"{which[0].upper()}{which[1:]} are hard, not rare"
        return Advice("hard", sentence, f"{evidence} Look at the model, or their labels.", conditions, count)
    return Advice("collect", f"Collect more {which}", evidence, conditions, count)


def _labels(distribution: Distribution) -> Iterator[Advice]:
    """Where a model is so sure that it is nearly always right, and the truth disagrees, the truth may err."""
    table, score = distribution.table, distribution.dataset.predictions.score
    hits = table.prediction[distribution.predictions & (table.outcome == Outcome.CORRECT)]
    if score is None or not len(hits):
        return
    sure = float(np.quantile(score[hits], 0.5, method="lower"))
    errors = [name for name in ("classification", "background") if name in distribution.dataset.task.outcomes]
    conditions = (one_of("outcome", *errors), Condition("confidence", low=sure), PREDICTIONS)
    count, as_sure = len(distribution.where(conditions)), len(distribution.where(conditions[1:]))
    if count >= _FEWEST_LABELS and (score[hits] >= sure).sum() >= TRUSTED * as_sure:
        yield Advice(
            "labels",
            f"Review the labels behind its {count:,} surest mistakes",
            "It is as sure of each as of a typical correct prediction, so a label may be wrong or missing.",
            conditions,
            count,
        )
