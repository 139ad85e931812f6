"""One place to bring something: dropped files, a chosen folder, or a path on the server."""

from dataclasses import dataclass

import streamlit as st
from streamlit.typing import UploadedFile

from unieval.core.words import examples
from unieval.dashboard import widgets
from unieval.dashboard.sections.data import server_files
from unieval.dashboard.sections.data.submission import Submission
from unieval.store.home import roots

_FILES, _FOLDER, _SERVER = "Files", "Folder", "Server"


@dataclass(frozen=True)
class Slot:
    """Its heading goes above a form, since it changes the form, and its field inside."""

    key: str
    title: str
    hint: str

    def heading(self) -> None:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xxsmall"):
            st.markdown(f"**{self.title}**", width="stretch")
            st.segmented_control(
                f"{self.title}: where from",
                [_FILES, _FOLDER, *([_SERVER] if roots() else [])],
                default=_FILES,
                required=True,
                key=f"{self.key}-from",
                size="small",
                label_visibility="collapsed",
            )

    def field(self, attempt: str, several: bool = False) -> Submission:
        """A new `attempt` empties the field."""
        with st.container(key=f"slot-{self.key}", gap="xxsmall"):
            submitted = self._input(attempt, several)
            st.caption(self.hint)
        return submitted

    def _input(self, attempt: str, several: bool) -> Submission:
        way = st.session_state[f"{self.key}-from"]
        key = f"{self.key}-{way}-{attempt}"
        if way == _SERVER:
            paths = st.multiselect(
                self.title,
                server_files.suggestions(),
                key=key,
                max_selections=None if several else 1,
                accept_new_options=True,
                select_all=False,
                placeholder="Choose, or type a path",
            )
            return Submission(paths=paths)
        uploads = st.file_uploader(
            self.title,
            accept_multiple_files="directory" if way == _FOLDER else True,
            key=key,
        )
        newest = _newest(uploads, st.session_state.setdefault(f"{key}-arrivals", {}))
        replaced = tuple(dict.fromkeys(file.name for file in uploads if file.file_id not in newest))
        submitted = Submission(
            [(file.name, file.getvalue()) for file in uploads if file.file_id in newest],
            is_folder=way == _FOLDER,
            note=f"The newer {examples(replaced)} took the place of the older." if replaced else None,
        )
        if submitted.note:
            st.caption(widgets.literal(submitted.note))
        return submitted


def _newest(uploads: list[UploadedFile], arrivals: dict[str, int]) -> set[str]:
    """A file that comes after a try corrects those of its name. Namesakes that come together all count."""
    now = len(arrivals)
    latest: dict[str, int] = {}
    for file in uploads:
        latest[file.name] = max(arrivals.setdefault(file.file_id, now), latest.get(file.name, 0))
    return {file.file_id for file in uploads if arrivals[file.file_id] == latest[file.name]}
