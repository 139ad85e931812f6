"""The corrected truth and the list of changes, as downloads."""

from functools import partial

import streamlit as st

from unieval.dashboard.server import hosting
from unieval.dashboard.state.session import Session
from unieval.export.spreadsheet import to_csv


def controls(session: Session, accepted: tuple[str, ...], boxes_as_masks: bool) -> None:
    """`accepted` holds the keys of accepted suggestions, edits and flags, in the order they were made."""
    corrected = session.whole.corrected(accepted, boxes_as_masks=boxes_as_masks)
    download = partial(st.download_button, disabled=not accepted, on_click="ignore", width="stretch")
    download(
        "Corrected truth", corrected.to_bytes, f"corrected{corrected.suffix}", icon=":material/download:"
    )
    download("List of changes", lambda: to_csv(corrected.changes), "changes.csv", icon=":material/list:")
    lasting = (
        "Decisions on a sample last for this visit."
        if session.run.kind == "sample"
        else "Decisions are not saved: in Python, the dashboard's `fixes()` returns them."
        if hosting.is_temporary()
        else "Decisions are saved."
    )
    st.caption(f"Your files are never changed. {lasting}")
