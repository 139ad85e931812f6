"""The headline, the findings and the next steps, one to a screen and in large type."""

from collections.abc import Sequence

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.findings import Finding
from unieval.analysis.remedies import wording
from unieval.analysis.remedies.trial import Remedy
from unieval.analysis.wording import class_note
from unieval.views.common.markup import Markup, join, tag
from unieval.views.findings import cards
from unieval.views.remedies import steps

STYLES = (*cards.STYLES, "remedies", "slides")
_SCENE_PIXELS = 640


def first(distribution: Distribution, opening: Markup, instead_of_findings: str) -> Markup:
    notes = filter(None, (class_note(distribution), instead_of_findings))
    return join(opening, (tag("p.muted", note) for note in notes))


def of_finding(distribution: Distribution, finding: Finding, number: int, count: int) -> Markup:
    card = cards.card(distribution, finding, clickable=True, pixels=_SCENE_PIXELS)
    return join(tag("h2", f"{cards.TITLE} · {number} of {count}"), card, cards.legend(distribution, card))


def last(remedies: Sequence[Remedy], footnote: str, advice: Markup) -> Markup:
    measured = tag("p.muted", wording.MEASURED), map(steps.remedy_card, remedies), tag("p.muted", footnote)
    ideas = tag("div", tag("p.muted", wording.UNMEASURED), advice) if advice else None
    return join(tag("h2", wording.TITLE), tag("div.next-steps", tag("div.steps", measured), ideas))


def framed(slide: Markup, number: int, count: int) -> Markup:
    back = tag("button", "←", data_step=-1, aria_label="Previous slide", aria_disabled=number == 1)
    on = tag("button", "→", data_step=1, aria_label="Next slide", aria_disabled=number == count)
    steering = tag("nav", back, tag("span.place", f"{number} / {count}"), on, aria_label="Slides")
    return tag("div.slides", tag("section.slide", slide), steering)
