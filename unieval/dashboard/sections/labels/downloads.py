"""The corrected truth, the list of changes and the flagged images, as downloads."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import streamlit as st

from unieval.core.errors import InputError
from unieval.core.words import counted
from unieval.dashboard import widgets
from unieval.dashboard.server import hosting
from unieval.dashboard.state.session import Session
from unieval.dashboard.widgets import labelling
from unieval.evaluation.labels import CorrectedTruth
from unieval.export.saving import zipped
from unieval.export.spreadsheet import to_csv
from unieval.readers.io.files import Files, base

Kind = Literal["primary", "secondary"]
_MENU_WIDTH = 340
_MOST_BYTES = 2**30  # a download is made in memory


def controls(session: Session, accepted: tuple[str, ...], boxes_as_masks: bool) -> None:
    """`accepted` holds the keys of accepted suggestions, edits and flags, in the order they were made."""
    corrected = session.whole.corrected(accepted, boxes_as_masks=boxes_as_masks)
    # A menu's files are only made while it is open.
    menu = partial(st.popover, on_change="rerun")
    truth = menu(
        "Corrected truth", icon=":material/download:", key="label-truth", disabled=not corrected.has_fixes
    )
    if truth.open and corrected.has_fixes:
        with truth, st.container(width=_MENU_WIDTH, gap="xsmall"):
            _truth(corrected, session.whole.dataset.reading.truth_format)
    if corrected.flags:
        flags = menu("Flagged images", icon=":material/flag:", key="label-flagged")
        if flags.open:
            with flags, st.container(width=_MENU_WIDTH, gap="xsmall"):
                said = counted(len(corrected.flags), "task")
                st.caption(f"{said}, each with its comment, and the predictions as pre-annotations.")
                labelling.downloads(corrected.flagged(), "label-tasks")
    lasting = (
        "Decisions on a sample last for this visit."
        if session.run.kind == "sample"
        else "Decisions are not saved: in Python, the dashboard's `fixes()` returns them."
        if hosting.is_temporary()
        else "Decisions are saved."
    )
    st.caption(f"Your files are never changed. {lasting}")


def _truth(corrected: CorrectedTruth, own_format: str) -> None:
    try:
        with st.spinner("Writing and checking the files…"):
            whole, changed = corrected.files(only_labels=True), corrected.files(only_changed=True)
    except InputError as error:
        widgets.message(str(error))
        return
    if corrected.is_in_own_format:
        st.caption(f"In its own format: {widgets.literal(own_format)}.")
        if len(whole.entries) == 1:
            (name,) = whole.entries
            _download("Your file, corrected", partial(whole.read, name), base(name), "primary")
        else:
            _zip(f"All {len(whole.entries):,} files", whole, "corrected.zip", "primary")
        if 0 < len(changed.entries) < len(whole.entries):
            _zip(f"Only the {counted(len(changed.entries), 'changed file')}", changed, "changed.zip")
    for note in corrected.notes:
        st.caption(widgets.literal(note))
    converted = "As COCO JSON" if corrected.suffix == ".json" else "As a CSV table"
    _download(converted, corrected.to_bytes, f"corrected{corrected.suffix}")
    _download("List of changes", lambda: to_csv(corrected.changes), "changes.csv")


def _zip(label: str, files: Files, name: str, kind: Kind = "secondary") -> None:
    # Only in a folder a class are the labels this large.
    if sum(map(files.size, files.entries)) > _MOST_BYTES:
        st.caption(f"{label} would be too large a download. In Python, `save` writes them.")
    else:
        _download(f"{label} (ZIP)", partial(zipped, files), name, kind)


def _download(label: str, make: Callable[[], bytes], name: str, kind: Kind = "secondary") -> None:
    st.download_button(label, make, name, type=kind, on_click="ignore", width="stretch")
