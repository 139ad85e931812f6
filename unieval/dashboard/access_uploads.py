"""Uploads wait in memory until they are saved, and Streamlit limits them only file by file."""

from collections import Counter
from typing import cast

import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.runtime import Runtime
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from unieval.dashboard.hosting_options import read_only

_ROUTE = "/_stcore/upload_file/"
# What one browser tab may have waiting, as a multiple of the largest file (server.maxUploadSize).
_FILES_WORTH = 2


class UploadLimit:
    """ASGI middleware: refuses an upload before its bytes arrive."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._arriving: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "PUT" or _ROUTE not in scope["path"]:
            await self._app(scope, receive, send)
            return
        session = scope["path"].partition(_ROUTE)[2].partition("/")[0]
        length = Headers(scope=scope).get("content-length", "")
        if refusal := self._refusal(session, length):
            await refusal(scope, receive, send)
            return
        upload = Counter({session: int(length)})
        self._arriving += upload
        try:
            await self._app(scope, receive, send)
        finally:
            self._arriving -= upload

    def _refusal(self, session: str, length: str) -> PlainTextResponse | None:
        if read_only():
            return PlainTextResponse("This server is read-only.", 403)
        if not length.isdecimal():
            return PlainTextResponse("An upload must state its length.", 411)
        waiting = sum(len(file.data) for file in list(_uploads().file_storage.get(session, {}).values()))
        megabytes = _FILES_WORTH * st.get_option("server.maxUploadSize")
        if waiting + self._arriving[session] + int(length) > megabytes * 2**20:
            return PlainTextResponse(f"At most {megabytes:,} MB can wait to be saved.", 413)
        return None


def release_uploads() -> None:
    """Free this visitor's uploads, which Streamlit would hold until the tab closes."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


def _uploads() -> MemoryUploadedFileManager:
    return cast(MemoryUploadedFileManager, Runtime.instance().uploaded_file_mgr)
