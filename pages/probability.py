"""Any question of the form "how often does this happen, given that?"."""

import streamlit as st

from unieval.dashboard import probability, session, widgets

evaluation = session.current().focused
PAIRS = (
    "Probabilities are shares of pairs: one for each prediction, and one for each missed object. "
    "To count each object just once, add the condition “Stands for its object: yes”."
)

event, given = st.columns(2)
with event, widgets.card("How often is…", f"The event. {PAIRS}"):
    probability.builder(evaluation, "event")
with given, widgets.card("…given that", "The condition: only pairs that meet it are counted."):
    probability.builder(evaluation, "given")
probability.answer(evaluation)

with widgets.card(
    "One variable against another", "Follows the filters, not the question above. Click a cell to see it."
):
    probability.table(evaluation)
