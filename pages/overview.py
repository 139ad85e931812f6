"""The landing page: how good the model is, why it fails and what to do. The details follow."""

import streamlit as st

from unieval.dashboard.sections.overview import details, findings, headline, remedies, slides
from unieval.dashboard.state import session

current = session.current()

if current.view.present:
    slides.draw(current)
else:
    headline.draw(current)
    findings.draw(current.focused)
    next_steps = st.container(gap="xsmall")
    details.draw()
    with next_steps:  # last, so that nothing else waits for it
        remedies.draw(current.focused, findings.attributes_shown(current.focused))
