"""A queue of labels that look wrong, each to accept or reject beside its picture."""

import streamlit as st

from unieval.analysis.label_issues.evidence import no_evidence
from unieval.dashboard import widgets
from unieval.dashboard.sections.labels import review as labels
from unieval.dashboard.state import on_screen, session

if (task := session.current().whole.dataset.task).label_evidence is None:
    widgets.message(no_evidence(task), "info")
    st.stop()

review = labels.review(session.current())
labels.choices(review)
on_screen.offer(review.offer)

left, right = st.columns([5, 2])
with left, st.container(border=True, height="stretch", gap="xsmall"):
    labels.suggestion(review)

up_next, decided = st.tabs(["Up next", "Decided"])
with up_next:
    labels.up_next(review)
with decided:
    labels.decided(review)

# Last, so that nobody waits for the new metrics before judging the next picture.
with right, widgets.card("Your fixes"):
    labels.effect(review)
