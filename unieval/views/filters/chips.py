"""A page's heading, and the conditions in force as chips that can be removed."""

from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.wording import describe, describe_all
from unieval.core.conditions import Conditions, one_of
from unieval.views.common.markup import NOTHING, Markup, join, muted, tag


def heading(step: str, title: str, purpose: str, conditions: Markup = NOTHING, note: str = "") -> Markup:
    """The conditions take the purpose's line, so that the page holds still when the first one comes."""
    said = tag("span.muted.threshold-note", note) if note else None
    place = tag("div.heading", muted(f"{step} ›") if step else None, tag("h1", title))
    return place + tag("div.chips", conditions or muted(purpose), said)


def chips(shown: Distribution, filters: Conditions, subset: Conditions, selection: Conditions) -> Markup:
    """`shown` is under all of these conditions."""
    variables = shown.variables
    filters, subset, selection = map(shown.as_counted, (filters, subset, selection))
    items = [_chip("Filter", describe(each, variables), ["filters", at]) for at, each in enumerate(filters)]
    for title, part, conditions in (("Subset", "subset", subset), ("Selected", "selection", selection)):
        if conditions:
            items.append(_chip(title, describe_all(_worth_naming(conditions), variables), [part]))
    return join(items, tag("span.reset", "Reset all", sends=["all"])) if items else NOTHING


def _worth_naming(conditions: Conditions) -> Conditions:
    """A matrix cell holds each object once. Beside its classes, saying so would only puzzle."""
    return tuple(each for each in conditions if each != one_of("leading", True)) or conditions


def _chip(kind: str, words: str, removal: list[str | int]) -> Markup:
    content = tag("b", kind), tag("span.words", words), tag("span", "✕", aria_hidden=True)
    return tag(f"span.chip.{removal[0]}", content, sends=removal, tip=f"Remove {words}")
