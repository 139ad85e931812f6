"""A rate along one attribute, as a row of bars that shows where the model breaks down."""

from unieval.analysis import wording
from unieval.analysis.causes.profile import Profile, Step
from unieval.analysis.distribution.joint import Distribution
from unieval.analysis.findings.phrases import pixel_range, plain_name
from unieval.core.conditions import OBJECTS
from unieval.views.common.markup import NOTHING, Markup, muted, tag

_EXPECTED_HELP = "What one would expect from the classes and the stronger causes."


def profile_chart(distribution: Distribution, found: Profile | None, model: str = "") -> Markup:
    """The steps that the chosen subset holds are marked."""
    if found is None or len(found.steps) < 2:
        return NOTHING
    variables, title = distribution.variables, found.variable.title
    title = title if found.variable.is_metadata else title[0].lower() + title[1:]
    rate = "Recall" if found.side == OBJECTS else "Precision"
    heading = f"{rate}{f' of {model}' * bool(model)} by {title}"
    if found.within:
        heading += f", within {wording.describe_all(found.within, variables)}"

    def row(step: Step) -> list[Markup]:
        label = plain_name(found.variable) == "size" and pixel_range(distribution, step.condition)
        exact, share = wording.describe_value(step.condition, variables), step.right / step.count
        usual = None if step.expected is None else step.expected / step.count
        mark = None if usual is None else tag("b", style=f"left:{usual:.1%}", tip=f"Expected: {usual:.0%}")
        return [
            tag("span", label or exact, tip=f"{found.variable.title}: {exact}"),
            tag(f"span.profile-bar{'.inside' * step.is_inside}", tag("i", style=f"width:{share:.1%}"), mark),
            tag("span", wording.percent(share, 0), " ", muted(f"of {step.count:,}")),
        ]

    key = None if found.steps[0].expected is None else tag("span.profile-key", "expected", tip=_EXPECTED_HELP)
    return tag("div.profile", tag("p.muted", heading, key), tag("div", map(row, found.steps)))
