"""Some images as tasks for a labelling tool: the choices, and a download for each tool."""

from dataclasses import replace
from functools import partial

import streamlit as st

from unieval.dashboard.widgets import download, literal
from unieval.export.labelling import TOOLS, obstacle, task_files
from unieval.export.labelling.batch import TaskBatch
from unieval.export.saving import zipped

_MOST_PICTURES = 2000  # a download is made in memory


def downloads(batch: TaskBatch, key: str) -> None:
    reasons = {tool: obstacle(batch, tool) for tool in TOOLS}
    has_pictures = batch.dataset.pictures is not None
    is_small = len(batch.images) <= _MOST_PICTURES
    if not all(reasons.values()):
        batch = replace(batch, with_labels=st.checkbox("With the current labels too", key=f"{key}-labels"))
    with st.container(horizontal=True, gap="xsmall"):
        for name, tool in TOOLS.items():
            download.button(
                tool.title,
                partial(_zipped, batch, name, is_small),
                f"{name}_tasks.zip",
                key=f"{key}-{name}",
                disabled=reasons[name] is not None,
                width="stretch",
            )
    for reason in dict.fromkeys(filter(None, reasons.values())):
        st.caption(literal(reason))
    if has_pictures and not is_small:
        st.caption(f"With over {_MOST_PICTURES:,} images, the pictures are left out.")


def _zipped(batch: TaskBatch, tool: str, pictures: bool) -> bytes:
    return zipped(task_files(batch, tool, pictures))
