"""The advice in plain words, for the page and the command alike."""

import math
from collections.abc import Mapping
from typing import Any

from unieval.analysis.thresholds.advice import ThresholdAdvice
from unieval.analysis.thresholds.promises import fewest_cases
from unieval.analysis.wording import not_found, percent, points
from unieval.core.words import counted

_MOST_TIMES = 20  # beyond this, the number of objects needed is no advice


def headline(advice: ThresholdAdvice) -> str:
    goal, threshold = advice.goal, advice.overall["threshold"]
    if not goal.promise:
        aim = "lowest cost" if goal.costs else "best F1"
        what = "A threshold for each class" if math.isnan(threshold) else f"One threshold, {threshold:g},"
        return f"{what} gives the {aim}"
    wanted = f"{goal.promise[0]} of {goal.promise[1] * 100:g}%"
    promised = advice.classes["threshold"].dropna()
    if promised.empty:
        return f"No threshold can promise a {wanted}"
    if not goal.by_class or len(advice.classes) == 1:
        if advice.task.is_single_label:
            return f"Abstain below {promised.iloc[0]:g} for a {wanted}"
        return f"A threshold of {promised.iloc[0]:g} promises a {wanted}"
    of_all = f"{len(promised):,} of" if len(promised) < len(advice.classes) else "all"
    return f"A {wanted} can be promised for {of_all} {counted(len(advice.classes), 'class')}"


def details(advice: ThresholdAdvice) -> list[str]:
    said = _on_promise(advice) if advice.goal.promise else _on_tuning(advice)
    if costs := advice.goal.costs:
        cost, usual = (
            costs[0] * each["misses_per_100_images"] + costs[1] * each["false_alarms_per_100_images"]
            for each in (advice.overall, advice.usual)
        )
        said.insert(
            0, f"Here errors then cost {cost:,.1f} per 100 images, against {usual:,.1f} {at_default(advice)}."
        )
    if advice.task.is_single_label and advice.overall["objects"] == advice.classes["objects"].sum():
        unanswered = max(1 - advice.overall["predictions"] / advice.overall["objects"], 0)
        said.append(f"The model abstains on {percent(unanswered)} of the images.")
    return list(filter(None, [*said, advice.groups.note]))


def _on_promise(advice: ThresholdAdvice) -> list[str]:
    assert advice.goal.promise
    rate, _ = advice.goal.promise
    promised, overall, usual = advice.classes["threshold"].notna(), advice.overall, advice.usual
    if not promised.any():
        if advice.goal.by_class and len(promised) > 1:
            return ["Each class's row says why.", _for_all(advice) or "Ask for less."]
        return [why_none(advice, advice.classes.iloc[0].to_dict() if advice.goal.by_class else overall)]
    other = "recall" if rate == "precision" else "precision"
    whose = "The" if promised.all() else "For those, the"
    scope = "" if advice.goal.by_class or len(promised) == 1 else ", over all classes together"
    said = [
        f"The promise is for new images like these {advice.images:,}: the low end of the {rate}'s 95% "
        f"interval reaches it{scope}.",
        f"{whose} {other} is then {percent(overall[other])}, against {percent(usual[other])} "
        f"{at_default(advice)}.",
    ]
    if not promised.all():
        held = percent(overall["objects"] / advice.classes["objects"].sum(), 0)
        said.insert(1, f"It covers {held} of the {advice.task.noun}s.")
        said += [
            f"The other classes stay at {advice.in_force.overall or 0:g}, with no promise.",
            _for_all(advice),
        ]
    return said


def _for_all(advice: ThresholdAdvice) -> str:
    if math.isnan(advice.for_all):
        return ""
    return f"One threshold, {advice.for_all:g}, can promise it for all classes together, though not for each."


def _on_tuning(advice: ThresholdAdvice) -> list[str]:
    gain = advice.gain
    if gain is None:
        is_wanted = advice.goal.by_class and (advice.classes["predictions"] > 0).sum() > 1
        return [f"There are too few {advice.groups.noun}s to try a threshold for each class."] * int(
            is_wanted
        )
    if advice.goal.costs:
        value, low, high = (f"{each:,.1f}".replace("-", "−") for each in gain)
        change = f"saves {value} per 100 images (95% interval {low} to {high})"
    else:
        low, high = (points(each, signed=True).removesuffix(" points") for each in gain[1:])
        change = f"changes F1 by {points(gain.value, signed=True)} (95% interval {low} to {high})"
    end = "." if gain.low > 0 else ". That is no clear gain, so all classes share one."
    return [
        f"On images held out from the tuning, going from one threshold to one for each class {change}{end}"
    ]


def at_default(advice: ThresholdAdvice) -> str:
    threshold = advice.usual["threshold"]
    return f"at the best F1's threshold, {threshold:g}" if threshold else "with every prediction kept"


def why_none(advice: ThresholdAdvice, row: Mapping[Any, Any]) -> str:
    """For a row of the table that has no threshold."""
    if not row["objects"] and row is not advice.overall:
        return f"No {advice.task.noun} has this class."
    if math.isnan(row["more_needed"]):
        return "No sign that the model can reach it."
    assert advice.goal.promise
    more, noun = int(row["more_needed"]), advice.task.noun
    if more > _MOST_TIMES * max(
        row["objects"] or advice.classes["objects"].sum(), fewest_cases(advice.goal.promise[1])
    ):
        return f"Out of reach, even with {_MOST_TIMES} times as many {noun}s like these."
    return f"Too few to promise: it takes at least {counted(more, f'more {noun}')}."


def columns(advice: ThresholdAdvice) -> dict[str, tuple[str, str]]:
    """The title and the help of each column that is shown."""
    rate = advice.goal.promise[0] if advice.goal.promise else None
    other, noun = "precision" if rate == "recall" else "recall", advice.task.noun
    shown = {
        "objects": (f"{noun.capitalize()}s", f"How many {noun}s of this class are labelled."),
        "threshold": ("Threshold", "Keep the predictions with at least this confidence."),
        "precision": ("Precision", "The share of the kept predictions that are correct, on these images."),
        "recall": ("Recall", f"The share of the {noun}s that are found, on these images."),
        "low": (f"{rate}, low end".capitalize(), "Of its 95% interval: what new images should reach."),
        f"{other}_change": (f"{other.capitalize()} change", f"Against the {other} {at_default(advice)}."),
        "misses_per_100_images": (
            not_found(advice.task),
            f"Per 100 images: {noun}s with no correct prediction, whether missed or mistaken.",
        ),
        "false_alarms_per_100_images": (
            "Wrong predictions",
            "Per 100 images: false alarms, and every other kind of wrong prediction.",
        ),
    }
    return {name: words for name, words in shown.items() if rate or name != "low"}


def cell(row: Mapping[Any, Any], column: str) -> str:
    if column.endswith("_change"):
        rate = column.removesuffix("_change")
        return points(row[rate] - row[f"default_{rate}"], signed=True)
    if column in ("precision", "recall", "low"):
        return percent(row[column])
    return format(row[column], {"objects": ",", "threshold": "g"}.get(column, ",.1f"))


def ordered(advice: ThresholdAdvice) -> dict[Any, dict[Any, Any]]:
    """Each class's row: those with a threshold first, and then the commonest."""
    rows = advice.classes.to_dict("index").items()
    return dict(sorted(rows, key=lambda each: (math.isnan(each[1]["threshold"]), -each[1]["objects"])))
