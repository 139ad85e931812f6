"""Remedies and advice as cards, and what a remedy changes."""

from base64 import b64encode
from collections.abc import Sequence

import numpy as np

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.distribution.rates import outcome_counts
from unieval.analysis.remedies.advice import Advice
from unieval.analysis.remedies.trial import Remedy
from unieval.analysis.remedies.wording import gain_words, interval_words
from unieval.core.outcomes import OUTCOME_TITLES, Outcome
from unieval.views.common.markup import NOTHING, Content, Markup, join, muted, tag
from unieval.views.common.outlines import line_keys
from unieval.views.common.table import Row, table
from unieval.views.common.tiles import strip

STYLES = ("tiles", "table", "remedies")
_TILES, _TILE_PIXELS = 7, 88


def remedy_card(remedy: Remedy, *more: Content, bare: bool = False) -> Markup:
    gain = tag("span", tag("b", gain_words(remedy)), f" ({interval_words(remedy)})")
    return tag(
        f"div.step{'.bare' * bare}", tag("h3", remedy.sentence.removesuffix(".")), tag("p", gain), more
    )


def settings_link(remedy: Remedy) -> Markup:
    """A download that needs no server."""
    address = f"data:application/json;base64,{b64encode(remedy.fix.to_json()).decode()}"
    return tag(
        "p", tag("a", "Download the settings (JSON)", href=address, download=f"{remedy.fix.KIND}.json")
    )


def advice_cards(advice: Sequence[Advice], *, clickable: bool) -> Markup:
    def card(each: Advice) -> Markup:
        link = tag("span.open", f"See them ({each.count:,}) →") * clickable
        words = tag("h3", each.sentence), tag("p", tag("span", each.evidence), link)
        return tag("div.step.unmeasured", words, sends=each.conditions if clickable else None)

    return tag("div.steps", map(card, advice))


def preview(remedy: Remedy, before: Distribution, after: Distribution, source: np.ndarray) -> Markup:
    """`source` has each remedied prediction's row before."""
    steps = table(["Setting", ""], map(Row, remedy.fix.steps(before.dataset)))
    now, then = outcome_counts(before), outcome_counts(after)
    if now == then and remedy.metric == "ece":
        return tag("div.remedy-preview", steps, muted("No prediction becomes right or wrong."))
    counts = [
        Row([OUTCOME_TITLES[name], f"{now[name]:,}", f"{then[name]:,}", _change(then[name] - now[name])])
        for name in now
        if name != "ignored" and now[name] + then[name]
    ]
    if remedy.metric == "AP":  # it counts how tight a fit is, which the outcomes do not show
        fits = [_mean_fit(each) for each in (before, after)]
        counts.append(Row(["Mean IoU of the correct", *(f"{each:.3f}" for each in fits), ""]))
    outcomes = table(["On these images", "Now", "After", "Change"], counts)
    old, new = before.table.confidence, after.table.confidence
    if after.is_automatic and old != new:
        steps = tag(
            "div", steps, muted(f"The threshold with the best F1 then moves from {old:g} to {new:g}.")
        )
    return tag("div.remedy-preview", steps, outcomes, _pictures(before, after, source))


def _mean_fit(distribution: Distribution) -> float:
    fits = distribution.table.iou[distribution.objects & (distribution.table.outcome == Outcome.CORRECT)]
    return float(fits.mean()) if len(fits) else 0


def _change(count: int) -> str:
    return f"{count:+,}".replace("-", "−") if count else "0"


def _sample(rows: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(rows)[:_TILES]


def _pictures(before: Distribution, after: Distribution, source: np.ndarray) -> Markup:
    """Objects that get a better prediction, and errors that go."""
    if not before.dataset.task.has_shapes:
        return NOTHING
    old, new = before.table, after.table
    rows = np.flatnonzero(before.objects)
    becomes = new.row_of_object[old.object[rows]]
    is_closer = (old.outcome[rows] != Outcome.CORRECT) | (new.iou[becomes] > old.iou[rows])
    better = _sample(np.flatnonzero(is_closer & (new.outcome[becomes] == Outcome.CORRECT)))
    is_gone = ~np.isin(old.prediction, source[new.prediction[: new.kept]])
    gone = _sample(np.flatnonzero(before.predictions & is_gone & (old.outcome != Outcome.CORRECT)))
    strips = [
        ("Some objects that it helps, now", before, rows[better]),
        ("And after", after, becomes[better]),
        ("Some errors that it removes", before, gone),
    ]
    shown = join(
        (muted(title), strip(side, chosen, _TILE_PIXELS)) for title, side, chosen in strips if len(chosen)
    )
    return shown and tag("div.pictures", shown, tag("div.legend.crop-legend", line_keys()))
