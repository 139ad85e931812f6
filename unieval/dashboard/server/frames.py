"""Which pages may show the dashboard in a frame: its own, and a notebook that was given the key."""

import hmac
import re
import secrets

from starlette.requests import Request

KEY = secrets.token_urlsafe(16)
PARAMETER = "frame"
_ORIGIN = re.compile(r"https?://[a-z0-9.-]+(:\d+)?(?=/|$)", re.ASCII)
# An editor's own pages, which no site can be, and which name no referrer.
_EDITORS = "vscode-webview: vscode-file:"
_notebooks: set[str] = set()


def ancestors(request: Request) -> str:
    """For `frame-ancestors`. A kernel does not know its notebook's address, so the cell's frame tells it.

    It is remembered, since the frame's address soon becomes that of a view.
    """
    if hmac.compare_digest(request.query_params.get(PARAMETER, "").encode(), KEY.encode()):
        origin = _ORIGIN.match(request.headers.get("referer", ""))
        _notebooks.add(origin[0] if origin else _EDITORS)
    return " ".join(["'self'", *sorted(_notebooks)])
