"""Starting the server: its guards, the link that it prints, and what it says when a page fails."""

import asyncio
import gc
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from importlib import import_module

import click
import streamlit as st
from starlette.middleware import Middleware

from unieval.cache import folder as disk_cache
from unieval.core.errors import InputError
from unieval.dashboard.server.access import AccessGuard
from unieval.dashboard.server.hosting import SITE
from unieval.dashboard.server.options import cache_bytes, no_auth, read_only, stated_token, upload_bytes
from unieval.dashboard.server.peers import can_tell_accounts
from unieval.dashboard.server.policy import Policy, base_path, listening_addresses, policy
from unieval.dashboard.streamlit_internals import run_app, set_hidden_options
from unieval.store.blobs import quota
from unieval.store.home import StoreError, home, locked, write_atomically
from unieval.views.common.markup import tag

MIDDLEWARE = [Middleware(AccessGuard)]
_FIRST_SCREEN = (
    "unieval.dashboard.main",
    "unieval.dashboard.sections.overview.details",
    "unieval.dashboard.sections.overview.slides",
    "mlxtend.frequent_patterns",
)
_open_browser = True
_tell: Callable[[str, str], None] | None = None


def launch(
    settings: Mapping[str, object], *, browser: bool, tell: Callable[[str, str], None] | None = None
) -> None:
    """Do what `streamlit run app.py` does, in this process, so that runs already read stay cached.

    `tell` gets the link, and the query that signs in, in the place of the terminal.
    """
    global _open_browser, _tell
    _open_browser, _tell = browser, tell
    _check_settings()
    try:
        run_app(SITE / "app.py", {name: value for name, value in settings.items() if value is not None})
    except SystemExit as stop:
        if stop.code:  # Streamlit has logged why
            raise InputError("The server could not start. Try another --port or --host.") from stop


def _check_settings() -> None:
    """A mistyped setting must stop the start, not the first visitor."""
    read_only(), no_auth(), quota(), cache_bytes(), upload_bytes(1), disk_cache.limit()


@asynccontextmanager
async def lifespan(app: st.App, *, warm_up: Callable[[], object]) -> AsyncIterator[None]:
    _check_settings()
    set_hidden_options()
    threading.Thread(target=warm_up, daemon=True).start()
    announcing = asyncio.create_task(_announce())
    yield
    announcing.cancel()


def import_first_screen() -> None:
    """With no garbage collection meanwhile, which saves a fifth of the time. Modules are no garbage."""
    gc.disable()
    try:
        for name in _FIRST_SCREEN:
            import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def apologise(error: Exception) -> bool:
    """Streamlit has logged the error. Its text may hold paths or another visitor's data."""
    st.error(
        "Sorry, something went wrong. The details are in the server's log. Try reloading the page.",
        icon=":material/error:",
    )
    return True


async def _announce() -> None:
    # uvicorn binds its socket only after start-up.
    while not (bound := listening_addresses()):
        await asyncio.sleep(0.2)
    address, port = bound[0]
    rules = policy()
    everywhere = address in ("0.0.0.0", "::")
    query, advice = _way_in(rules)
    if _tell:
        _tell(_link(address, port), query)
        return
    link = _link("localhost" if everywhere or address == "127.0.0.1" else address, port)
    lines = [f"unieval is running at {link}{query}"]
    if everywhere:
        lines.append(f"From other machines: {_link(socket.gethostname(), port)}{query}")
    click.echo("\n".join([*lines, advice]))
    if _open_browser and not st.get_option("server.headless"):
        threading.Thread(target=lambda: webbrowser.open(for_browser(link, query)), daemon=True).start()


def _way_in(rules: Policy | None) -> tuple[str, str]:
    """The end of the printed link, and a line about it. The token is printed only where it is needed."""
    if rules is None:
        return "", "There is no sign-in: whoever reaches this address is let in."
    if stated_token():
        return "", "Visitors sign in with the token in UNIEVAL_TOKEN."
    if rules.is_local and rules.file and can_tell_accounts():
        return "", f"Your account needs no sign-in. Others on this machine need the token in {rules.file}"
    return f"?token={rules.token}", "The link holds the access token. Give it only to people who may sign in."


def for_browser(link: str, query: str) -> str:
    """Every account can read a browser's command line, so a token gets there through a private file."""
    if query:
        page = home() / "open.html"
        with suppress(StoreError), locked():
            onward = tag("meta", http_equiv="refresh", content=f"0; url={link}{query}")
            write_atomically(page, onward.encode())
            return page.as_uri()
    return link


def _link(host: str, port: int) -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}{base_path()}/"
