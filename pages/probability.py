"""Any question of the form "how often does this happen, given that?"."""

import streamlit as st

from unieval.analysis.wording import PAIR_HELP
from unieval.dashboard import widgets
from unieval.dashboard.sections import probability
from unieval.dashboard.state import session

evaluation = session.current().focused
PAIRS = (
    f"Probabilities are shares of pairs. {PAIR_HELP} "
    "To count each object just once, add the condition “Stands for its object: yes”."
)

event, given = st.container(key="question").columns(2)
with event, widgets.card("How often is…", f"The event. {PAIRS}"):
    probability.builder(evaluation, "event")
with given, widgets.card("…given that", "The condition: only pairs that meet it are counted."):
    probability.builder(evaluation, "given")
probability.answer(evaluation)

with widgets.card(
    "One variable against another", "Follows the filters, not the question above. Click a cell to see it."
):
    probability.table(evaluation)
