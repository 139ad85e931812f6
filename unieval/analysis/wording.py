"""Numbers, metrics and conditions in plain words, so that each has one name everywhere. All plain text."""

import math
from collections.abc import Iterable

import numpy as np

from unieval.analysis.distribution.columns import spell
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.variables import Variable, Variables
from unieval.analysis.metrics import METRICS
from unieval.analysis.metrics.coco import Coco
from unieval.core.conditions import OBJECTS, PREDICTIONS, Condition, Conditions, Value, least_confidence
from unieval.core.outcomes import OUTCOME_TITLES
from unieval.core.task import Task
from unieval.core.words import counted
from unieval.matching.arrays import count

NOT_APPLICABLE = "n/a"
PAIR_HELP = "A pair is one prediction with its object, if it has one, or one missed object."
UNTHRESHOLDED = "Count with no threshold"
COST_NOTE = (
    "Like AP, a cost has no confidence threshold. Unsure predictions count too, so more predictions are "
    "wrong, and fewer objects are missed."
)


def is_undefined(value: float | None) -> bool:
    return value is None or math.isnan(value)


def percent(value: float | None, digits: int = 1) -> str:
    return NOT_APPLICABLE if is_undefined(value) else f"{value:.{digits}%}"


def metric_value(name: str, value: float | None) -> str:
    return percent(value) if METRICS[name].is_share or is_undefined(value) else f"{value:.3f}"


def points(value: float | None, signed: bool = False) -> str:
    """A difference between two percentages."""
    if value is None or math.isnan(value):
        return NOT_APPLICABLE
    return f"{value * 100:{'+' if signed else ''}.1f} points".replace("-", "−")


def not_found(task: Task) -> str:
    """The objects with no correct prediction. "Missed" is only one of their outcomes."""
    return "Not recognised" if task.is_single_label else "Not found"


def ap_title(iou: float) -> str:
    return f"AP{iou * 100:g}"


def amounts(distribution: Distribution) -> dict[str, str]:
    """Such as "40 of 206 images": what was evaluated, and how much of it meets the conditions."""
    dataset = distribution.dataset
    noun = dataset.task.noun if dataset.task.is_dense else "object"
    totals = {
        "image": len(dataset.images),
        noun: count(~dataset.objects.ignored, dataset.objects.weight),
        "class": len(dataset.classes),
        "prediction": len(dataset.predictions),
    }
    if dataset.task.is_single_label:
        del totals[noun]
    elif dataset.task.is_dense:
        del totals["prediction"]
    kept = _kept(distribution, noun) if distribution.conditions else totals
    nouns = {"object": dataset.task.noun}
    return {
        noun: f"{kept[noun]:,} of " * (kept[noun] != total) + counted(total, nouns.get(noun, noun))
        for noun, total in totals.items()
    }


def summary(distribution: Distribution) -> str:
    """The task, the amounts and the thresholds."""
    dataset, table = distribution.dataset, distribution.table
    parts = [dataset.task.title, *amounts(distribution).values()]
    if dataset.task.protocol not in ("", Coco.NAME):  # the usual goes unsaid
        parts.insert(1, f"{dataset.protocol_title} protocol")
    if (table.confidence or table.by_class) and dataset.predictions.score is not None:
        parts.append(f"confidence ≥ {table.threshold}")
    if dataset.task.has_objects:
        parts.append(f"{dataset.task.shapes.SIMILARITY} ≥ {table.matches.settings.iou:g}")
    return " · ".join(parts)


def _kept(distribution: Distribution, noun: str) -> dict[str, int]:
    table, objects, predictions = distribution.table, distribution.objects, distribution.predictions
    images = distribution.images if distribution.whole_images else np.bincount(table.image[distribution.rows])
    labels = np.concatenate([table.true_class[objects], table.predicted_class[predictions]])
    kept = {"image": int(np.count_nonzero(images)), "class": int(np.count_nonzero(np.bincount(labels)))}
    return kept | {noun: table.count(objects), "prediction": table.count(predictions)}


def threshold_note(distribution: Distribution, question: Conditions = ()) -> str:
    """What a reader must know when a condition on confidence reaches below the threshold; else empty."""
    threshold, least = distribution.table.confidence, least_confidence(distribution.conditions + question)
    if least is not None and any(least < own for _, own in distribution.table.by_class):
        return "Predictions below their class's threshold are not counted. Use one threshold to count them."
    if least is not None and least < threshold:
        return f"Predictions below your threshold, {threshold:g}, are not counted. Lower it to count them."
    if distribution.is_automatic and threshold < (best := distribution.table.matches.best_confidence):
        return f"The threshold is {threshold:g} here, not {best:g}, to count every prediction asked about."
    return ""


def class_note(distribution: Distribution) -> str:
    """What a reader must know when classes are chosen on one side only; else empty."""
    is_one_sided = distribution.whole_classes and distribution.with_both_sides() is not distribution
    if not is_one_sided or distribution.dataset.predictions.score is None:
        return ""
    dropped = "false alarms" if distribution.has_recall else "misses"
    return (
        f"The filter leaves out these classes' {dropped}. Their curves, and the scores and costs that come "
        "from those, still count them."
    )


def number(value: float, variable: Variable | None = None) -> str:
    """Three significant digits, in the variable's unit."""
    unit = variable.unit if variable else ""
    value = value * 100 if unit == "share" else value
    digits = (
        f"{value:,.0f}" if abs(value) >= 1000 else np.format_float_positional(value, 3, False, False, "-")
    )
    return digits + {"": "", "share": "%", "pixels": " px²"}[unit]


def value_title(variable: str, value: Value) -> str:
    if value is None:
        return "(none)"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return OUTCOME_TITLES.get(str(value), spell(value)) if variable == "outcome" else spell(value)


def describe_value(condition: Condition, variables: Variables) -> str:
    """ "cat", "≥ 0.5", "1%–4%"."""
    variable = variables.named(condition.variable)
    negation = "not " if condition.exclude else ""
    if condition.values is not None:
        titles = [value_title(variable.name, value) for value in condition.values]
        listed = (
            ", ".join(titles) if len(titles) <= 3 else f"{', '.join(titles[:2])} or {len(titles) - 2:,} more"
        )
        return negation + (listed or "nothing")
    low, high = (None if end is None else number(end, variable) for end in (condition.low, condition.high))
    if low and high:
        to = " to " if (condition.low or 0) < 0 else "–"  # a dash would run into a minus sign
        return negation + (low if low == high else f"{low}{to}{high}")
    return negation + (f"≥ {low}" if low else f"≤ {high}" if high else "known")


def _state(condition: Condition, variables: Variables) -> str:
    """A yes or a no in its variable's own words, if it has any."""
    states = variables.named(condition.variable).states
    is_plain = condition.values in ((True,), (False,)) and not condition.exclude
    return states[condition.values == (True,)] if states and is_plain else ""


def describe(condition: Condition, variables: Variables) -> str:
    """ "True class: cat", "Confidence ≥ 0.5", "Size 1%–4%"."""
    if condition in (OBJECTS, PREDICTIONS):
        return "Ground truth only" if condition == OBJECTS else "Predictions only"
    if state := _state(condition, variables):
        return state[0].upper() + state[1:]
    colon = "" if condition.values is None else ":"
    return f"{variables.named(condition.variable).title}{colon} {describe_value(condition, variables)}"


def clause(condition: Condition, variables: Variables) -> str:
    """A condition inside a sentence: "the scene is dark", "the size is at most 0.4% of the image"."""
    variable = variables.named(condition.variable)
    if state := _state(condition, variables):
        return f"it is {state}"
    title = variable.title
    if not variable.is_metadata and title[1:2].islower():
        title = title[0].lower() + title[1:]
    if not variable.is_metadata and condition.values in ((True,), (False,)) and variable.subject != "image":
        state = title.removeprefix("true ").removeprefix("predicted ")
        return f"it is {state}" if condition.values[0] else f"it is not {state}"
    value = describe_value(condition, variables)
    if condition.values is None:
        value = value.replace("≥", "at least").replace("≤", "at most")
    of_image = " of the image" if variable.unit == "share" and variable.subject != "image" else ""
    return f"the {title} is {value}{of_image}"


def describe_all(conditions: Iterable[Condition], variables: Variables) -> str:
    return " · ".join(describe(condition, variables) for condition in conditions)
