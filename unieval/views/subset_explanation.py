"""The chosen subset: how far it falls short, which condition does it, and by which errors."""

from unieval.analysis import wording
from unieval.analysis.distribution import Distribution
from unieval.analysis.findings import held_back
from unieval.analysis.rates import class_tally
from unieval.analysis.subsets.explanation import Explanation
from unieval.analysis.variables import Variables
from unieval.model.outcomes import OUTCOME_HELP, OUTCOME_TITLES
from unieval.views.markup import escape, event, tip
from unieval.views.palette import OUTCOME_COLOURS

_SHARE_HELP = "What this condition adds to the gap, averaged over every order of adding the conditions."
_CASES_HELP = (
    "The outcomes below can add up to more: they count a case if either its object or its prediction "
    "is in the subset."
)


def explanation(found: Explanation, subset: Distribution, outcome: str | None = None) -> str:
    """`outcome` is the one that is selected. An outcome sends its name."""
    variables = subset.variables
    metric, help = wording.METRICS[found.metric]
    baseline = wording.describe_all(found.baseline, variables) or "Everything"
    gap = None if found.value is None or found.baseline_value is None else found.value - found.baseline_value
    rows = (
        _outcome_bar("This subset", found.outcomes, f"{metric} {wording.percent(found.value)}"),
        _outcome_bar(baseline, found.baseline_outcomes, f"{metric} {wording.percent(found.baseline_value)}"),
    )
    keys = "".join(
        f'<span {event(name)} aria-pressed="{str(name == outcome).lower()}" {tip(OUTCOME_HELP[name])}>'
        f'<i class="swatch" style="background:{OUTCOME_COLOURS[name]}"></i>'
        f"{OUTCOME_TITLES[name]} <b>{count:,}</b></span>"
        for name, count in found.outcomes.items()
        if count
    )
    against = "its class" if found.baseline else "everything"
    return (
        f'<div class="subset-why"><p {tip(help)}><b>{metric} {wording.points(gap, signed=True)}</b> '
        f'<span class="muted">against {against}</span></p>'
        f'{_lost_objects(subset)}<div class="why-rows">{"".join(rows)}</div><div class="legend">{keys}</div>'
        f"{_shares(found, variables, gap)}</div>"
    )


def _lost_objects(subset: Distribution) -> str:
    """What became of the objects. The outcomes count cases instead, which can be more."""
    if not subset.has_recall or subset.dataset.task == "classification":
        return ""
    counts, unsure = class_tally(subset).total(), held_back(subset)
    words = f"It finds {int(counts.found):,} of {wording.counted(int(counts.objects), 'object')}"
    if unsure:
        words += f", and {unsure:,} more below the threshold"
    return f'<p class="why-lost" {tip(_CASES_HELP)}>{words}.</p>'


def _outcome_bar(title: str, outcomes: dict[str, int], score: str) -> str:
    total = sum(outcomes.values())
    parts = "".join(
        f'<i style="flex:{count};background:{OUTCOME_COLOURS[name]}" '
        f"{tip(f'{OUTCOME_TITLES[name]}: {count:,} ({wording.percent(count / total)})')}></i>"
        for name, count in outcomes.items()
        if count
    )
    return _row(title, parts, score)


def _shares(found: Explanation, variables: Variables, gap: float | None) -> str:
    if len(found.shares) < 2 or not gap:
        return ""
    rows = "".join(
        _row(
            wording.describe(condition, variables),
            f'<i class="why-share" style="width:{min(max(part / gap, 0), 1):.1%}"></i>',
            wording.points(part, signed=True),
        )
        for condition, part in found.shares.items()
    )
    title = f'<p class="muted" {tip(_SHARE_HELP)}>Share of the gap</p>'
    return f'{title}<div class="why-rows why-shares">{rows}</div>'


def _row(title: str, bar: str, number: str) -> str:
    return f'<span {tip(title)}>{escape(title)}</span><span class="why-bar">{bar}</span><span>{number}</span>'
