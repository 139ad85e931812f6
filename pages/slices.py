"""Named slices with their metrics, and the gates that a pipeline holds a model to on them."""

from unieval.dashboard import widgets
from unieval.dashboard.sections.slices import gates, pair, table
from unieval.dashboard.state import session

current = session.current()

with widgets.card("Metrics by slice", "Under each is its 95% interval. Click a count to see those pairs."):
    table.draw(current)

with widgets.card(
    "Gates", "What a model must reach. With a baseline, a clear loss in any class or slice fails."
):
    if judged := pair.choose(current):
        gates.result(current, judged, gates.editor(current.run, judged))
