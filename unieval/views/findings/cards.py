"""Findings as cards: a sentence and its evidence, beside a few of its pictures."""

from collections.abc import Sequence

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.findings import Finding, examples, why_none
from unieval.core.conditions import Conditions
from unieval.core.outcomes import OUTCOMES
from unieval.views.common.markup import NOTHING, Markup, empty, join, tag
from unieval.views.common.outlines import badge, line_keys, outcome_keys
from unieval.views.common.tiles import strip
from unieval.views.findings.breakdown import breakdown
from unieval.views.findings.scenes import scenes

STYLES = ("tiles", "overview", "findings")
TITLE = "Where and why it fails"
_SCENES, _SCENE_PIXELS = 3, 400
_WHOLE_IMAGES = 5
_CANDIDATES = 40


def cards(distribution: Distribution, findings: Sequence[Finding], *, clickable: bool) -> Markup:
    if not findings:
        return empty(why_none(distribution))
    drawn = join(
        card(distribution, finding, clickable=clickable, leads=not at) for at, finding in enumerate(findings)
    )
    return tag("div.findings", drawn, legend(distribution, drawn))


def card(
    distribution: Distribution,
    finding: Finding,
    *,
    clickable: bool,
    leads: bool = False,
    pixels: int = _SCENE_PIXELS,
) -> Markup:
    link = tag("span.open", f"See them ({finding.count:,}) →") * clickable
    words = tag("div.words", tag("h3", finding.sentence), tag("p", finding.evidence), link)
    shown = _examples(distribution, finding.conditions + finding.errors, finding.apart, pixels)
    return tag(f"div.finding{'.lead' * leads}", words, shown, sends=finding.conditions if clickable else None)


def legend(distribution: Distribution, drawn: Markup) -> Markup:
    """Of the lines and signs in the cards that were `drawn`."""
    outcomes = [name for name in OUTCOMES if badge(name) in drawn]
    lines = line_keys() if distribution.dataset.task.has_objects else NOTHING
    keys = outcome_keys(outcomes, task=distribution.dataset.task)
    return tag("div.legend.crop-legend", lines, keys) if outcomes else NOTHING


def captioned_examples(distribution: Distribution, caption: str, conditions: Conditions) -> Markup:
    shown = _examples(distribution, conditions, (), _SCENE_PIXELS)
    return tag("div.finding.alone", tag("div.words", tag("h3", caption)), shown)


def _examples(distribution: Distribution, conditions: Conditions, apart: Conditions, pixels: int) -> Markup:
    dataset = distribution.dataset
    if dataset.pictures is None:
        return breakdown(distribution.where(conditions))
    if dataset.task.has_shapes:
        rows = examples(distribution, conditions + apart, _CANDIDATES)
        return scenes(distribution.table, rows, _SCENES, pixels)
    rows = examples(distribution, conditions + apart, _WHOLE_IMAGES)
    tiles = strip(distribution, rows, pixels * 2 // _WHOLE_IMAGES)
    return tag("div.examples", tiles, style=f"--tiles:{_WHOLE_IMAGES}")
