"""Bring files, open a run, and see how it was read."""

import contextlib

import streamlit as st

from unieval.dashboard import widgets
from unieval.dashboard.sections.data import catalogue, summary, tabs, upload
from unieval.dashboard.server import hosting
from unieval.dashboard.state import session
from unieval.store import StoreError

run = None
with contextlib.suppress(StoreError):  # It is shown at the top of the page.
    run = session.current_run()

opening, this_run = tabs.draw(tabs.THIS_RUN if run and run.kind != "sample" else tabs.OPEN)

# Drawn even while hidden, or a look at the other tab would empty the form.
with opening:
    if hosting.is_temporary():
        widgets.message("This dashboard ends with the program that shows it, so it takes no uploads.", "info")
    elif hosting.read_only():
        widgets.message("This server is read-only: it takes no uploads and no changes.", "info")
    else:
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center", key="title-upload"):
                widgets.section("Evaluate your own files")
                upload.templates()
            upload.new_run()
    widgets.section("Runs" if hosting.read_only() or hosting.is_temporary() else "Or open a run")
    catalogue.draw(run)

if run and this_run.open:
    with this_run:
        summary.draw(run)
