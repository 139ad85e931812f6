"""The dashboard in a notebook's cell, and what stands there when the browser cannot reach it."""

import secrets
import socket
from pathlib import Path
from urllib.parse import urlsplit

from unieval.views.common.markup import script, standalone, tag

_SCRIPT = Path(__file__).with_name("frame.js")


def live(source: str, link: str, height: int) -> str:
    """`source` is for the frame, and `link` for a tab."""
    port, name = urlsplit(link).port, f"unieval-{secrets.token_hex(8)}"
    frame = tag(
        "iframe",
        src=source,
        title="unieval",
        width="100%",
        height=height,
        referrerpolicy="origin",  # The server allows the one page that it names to frame it.
        allow="clipboard-write; fullscreen",
    )
    onward = tag("a", "Open it in a tab", href=link, target="_blank", rel="noopener noreferrer")
    unreachable = (
        tag("p", tag("b", "This browser cannot reach the dashboard.")),
        tag("p", "If it was closed, or the kernel has restarted, run the cell again."),
        tag(
            "p",
            "If Jupyter runs on another machine, run this on yours, and the dashboard appears here: ",
            tag("code", f"ssh -N -L {port}:127.0.0.1:{port} {socket.gethostname()}"),
        ),
        tag(
            "p",
            "Where you cannot, as on most hosted notebooks, use ",
            tag("code", 'ev.report("report.html")'),
            ".",
        ),
    )
    parts = tag("div.reached", frame, tag("p", onward)), tag("div.unreached", unreachable, hidden=True)
    return standalone(tag("div.dashboard", parts, id=name)) + str(script(_SCRIPT, name))


def closed() -> str:
    return standalone(tag("span.muted", "The dashboard is closed. Run the cell again to open it."))
