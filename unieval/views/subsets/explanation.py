"""The chosen subset: how far it falls short, which condition does it, and by which errors."""

from unieval.analysis import wording
from unieval.analysis.causes.diagnosis import SIDES, Cause
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import share
from unieval.analysis.distribution.variables import Variables
from unieval.analysis.findings import held_back
from unieval.analysis.findings.phrases import roughly, side_noun
from unieval.analysis.metrics import METRICS
from unieval.analysis.subsets.explanation import Explanation
from unieval.analysis.subsets.measures import whole_number
from unieval.core.conditions import OBJECTS, PREDICTIONS, Condition, Conditions, one_of
from unieval.core.outcomes import OUTCOME_TITLES
from unieval.core.task import Task
from unieval.core.words import counted
from unieval.views.common.markup import NOTHING, Content, Markup, join, muted, swatch, tag, toggle
from unieval.views.common.palette import OUTCOME_COLOURS

_SHARE_HELP = "What this condition adds to the gap, averaged over every order of adding the conditions."


def explanation(
    found: Explanation, subset: Distribution, selection: Conditions = (), along: Markup = NOTHING
) -> Markup:
    """Each count sends the conditions that select it within the subset. `along` is its profile."""
    metric, help = METRICS[found.metric].title, METRICS[found.metric].help
    gap = None if found.value is None or found.baseline_value is None else found.value - found.baseline_value
    against = "its class" if found.baseline else "everything"
    sides = (_side(found, subset, side, selection) for side in found.outcomes)
    headline = tag("b", f"{metric} {wording.points(gap, signed=True)}"), " ", muted(f"against {against}")
    shares = _shares(found, subset.variables, gap)
    return tag("div.subset-why", tag("p", headline, tip=help), sides, along, shares)


def excess_errors(found: Explanation, task: Task, cause: Cause | None) -> Markup:
    """How the table's number comes about. A cause has its own: on one side, and against more."""
    nouns = {side: f"{side_noun(task, name)}s" for name, side in SIDES.items()}
    parts = {side: found.excess(side) for side in found.outcomes}
    against = f"Against {'its class' if found.baseline else 'everything'}"
    said = []
    if len(parts) == 2 and not task.has_mirrored_errors:
        total, first = round(sum(parts.values())), round(parts[OBJECTS])
        said.append(
            f"{against}, it has {whole_number(total)} excess errors: {whole_number(first)} among "
            f"{nouns[OBJECTS]} and {whole_number(total - first)} among {nouns[PREDICTIONS]}."
        )
    elif cause and parts:
        said.append(f"{against}, it has {whole_number(sum(parts.values()) / len(parts))} excess errors.")
    if cause:
        excess, rate = cause.excess, "recall" if cause.side == "objects" else "precision"
        known = "classes and the stronger causes" if cause.stronger else "classes"
        said.append(
            f"It is a cause: from its {known} one would expect a {rate} of "
            f"{wording.percent(1 - excess.expected / excess.trials)}, and against that it adds about "
            f"{counted(roughly(excess.errors), 'error')} among {nouns[SIDES[cause.side]]}."
        )
    return tag("p", " ".join(said)) if said else NOTHING


def _side(found: Explanation, subset: Distribution, side: Condition, selection: Conditions) -> Markup:
    """What became of the objects, or of the predictions. Each side is a member by its own attributes."""

    def link(kind: str, content: Content, *conditions: Condition, help: str = "") -> Markup:
        return tag(kind, content, tip=help, **toggle(conditions, conditions == selection))

    own, usual = found.outcomes[side]
    task = subset.dataset.task
    noun = side_noun(task, "objects" if side == OBJECTS else "predictions")
    right, members = own.get("correct", 0), counted(sum(own.values()), noun)
    words = f"{right:,} of " + link("span.why-all", members, side)
    if side != OBJECTS or task.has_mirrored_errors:
        words += f" {'is' if right == 1 else 'are'} correct"
    else:
        unsure = held_back(subset)
        words = "It finds " + words + f", and {unsure:,} more below the threshold" * bool(unsure)
    rate = "Recall" if side == OBJECTS else "Precision"
    baseline = wording.describe_all(found.baseline, subset.variables) or "Everything"
    keys = []
    for name, count in own.items():
        key = swatch(OUTCOME_COLOURS[name]), f"{OUTCOME_TITLES[name]} ", tag("b", f"{count:,}")
        keys.append(link("span", key, side, one_of("outcome", name), help=task.help_for(name)))
    rows = _outcome_bar("This subset", own, rate) + _outcome_bar(baseline, usual, rate)
    return tag("p.why-lost", words, ".") + tag("div.why-rows", rows) + tag("div.legend", keys)


def _outcome_bar(title: str, outcomes: dict[str, int], rate: str) -> Markup:
    total = sum(outcomes.values())
    parts = join(
        tag(
            "i",
            style=f"flex:{count};background:{OUTCOME_COLOURS[name]}",
            tip=f"{OUTCOME_TITLES[name]}: {count:,} ({wording.percent(count / total)})",
        )
        for name, count in outcomes.items()
    )
    return _row(title, parts, f"{rate} {wording.percent(float(share(outcomes.get('correct', 0), total)))}")


def _shares(found: Explanation, variables: Variables, gap: float | None) -> Markup:
    if len(found.shares) < 2 or not gap:
        return NOTHING
    rows = join(
        _row(
            wording.describe(condition, variables),
            tag("i.why-share", style=f"width:{min(max(part / gap, 0), 1):.1%}"),
            wording.points(part, signed=True),
        )
        for condition, part in found.shares.items()
    )
    return tag("p.muted", "Share of the gap", tip=_SHARE_HELP) + tag("div.why-rows.why-shares", rows)


def _row(title: str, bar: str, number: str) -> Markup:
    return tag("span", title, tip=title) + tag("span.why-bar", bar) + tag("span", number)
