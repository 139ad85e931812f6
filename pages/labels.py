"""Labels that look wrong, to accept, reject or edit beside their pictures, one by one or a page at a time."""

from pathlib import Path

import streamlit as st

from unieval.analysis.label_issues.evidence import no_evidence
from unieval.dashboard import widgets
from unieval.dashboard.sections.labels import choices, effect, lists, queue, review
from unieval.dashboard.state import on_screen, session
from unieval.dashboard.widgets import editor

if (task := session.current().whole.dataset.task).label_evidence is None:
    widgets.message(no_evidence(task), "info")
    st.stop()

st.html(Path(review.__file__).with_name("page.css"))
current = review.current(session.current())
on_screen.offer(current.offer)

with st.container(gap="xsmall"):
    choices.draw(current)
    left, right = st.container(key="label-cards").columns(2)
with left, st.container(border=True, height="stretch", gap="xsmall"):
    queue.draw(current)
lists.draw(current)
editor.show(current.session.whole, review.EDITOR)

# Last, so that nobody waits for the new metrics before judging the next picture.
with right, widgets.card("Your fixes"):
    effect.draw(current)
