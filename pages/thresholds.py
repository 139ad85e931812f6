"""Thresholds for a precision, a recall or a cost, and what they give."""

from unieval.analysis.thresholds.advice import NO_SCORES
from unieval.dashboard import widgets
from unieval.dashboard.sections import thresholds
from unieval.dashboard.state import session

current = session.current()

if current.whole.dataset.predictions.score is None:
    widgets.message(NO_SCORES, "info")
elif advice := thresholds.advice_for(current.focused, thresholds.choose_goal()):
    thresholds.summary(advice)
    thresholds.actions(current, advice)

    with widgets.card("Classes", "Click a class to draw its curve, below."):
        thresholds.classes(advice)
    with widgets.card(
        "What each threshold gives", "A promise holds where the low end, dashed, is above the target."
    ):
        thresholds.class_curve(current.focused, advice)
