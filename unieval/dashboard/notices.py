"""Words and progress for the visitor that need nothing of their state."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from unieval.core.progress import Progress
from unieval.core.words import code_span

_PATIENCE = 0.3  # seconds before a progress bar is worth showing


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shows only if the work takes long enough to notice."""
    place, start = st.empty(), time.monotonic()

    def report(step: str, done: float) -> None:
        if time.monotonic() - start > _PATIENCE:
            place.progress(min(max(done, 0.0), 1.0), code_span(step))

    try:
        yield report
    finally:
        place.empty()


@contextmanager
def reading_files() -> Iterator[Progress]:
    with st.spinner("Reading the files…"), progress_bar() as progress:
        yield progress
