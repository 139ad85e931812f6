"""The one gate in front of every page, file, upload and WebSocket."""

import asyncio
import hmac
import secrets
from http.cookies import SimpleCookie
from urllib.parse import parse_qs, quote, urlencode, urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from unieval.dashboard.server import frames, sign_in
from unieval.dashboard.server.guesses import Guesses
from unieval.dashboard.server.options import VISITOR_COOKIE
from unieval.dashboard.server.peers import is_own_account
from unieval.dashboard.server.policy import Policy, base_path, is_loopback, policy
from unieval.dashboard.server.uploads import UploadLimit
from unieval.dashboard.streamlit_internals import HEALTH_ROUTE

_DAY = 24 * 3600
_LONGEST_FORM = 4096
_PROXIES = ("x-forwarded-", "forwarded", "via", "x-real-ip")
# The browser may fetch nothing from elsewhere, whatever a setting or a user's text asks for.
_CONTENT_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors {}; form-action 'self'"
)
_HEADERS = {
    # A run's link is its key, so other sites must not learn it.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class AccessGuard:
    """ASGI middleware: refuses other sites, asks for the token, and tells browsers apart."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = UploadLimit(app)
        self._guesses = Guesses()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_health_check(scope):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            refusal = await self._intercept(HTTPConnection(scope))
            await (WebSocketClose(1008) if refusal else self._app)(scope, receive, send)
        else:
            request = Request(scope, receive)
            answer = await self._intercept(request) or self._app
            await answer(scope, receive, _with_headers(request, send))

    async def _intercept(self, connection: HTTPConnection) -> Response | None:
        """The gate's own answer, or None to let the request through."""
        rules = policy()
        if objection := _objection(connection, rules):
            return PlainTextResponse(objection, 403)
        if rules is None:
            return None
        cookie = connection.cookies.get(_access_cookie_name())
        is_known = _same(cookie or "", rules.proof) or (rules.is_local and await _is_from_owner(connection))
        typed = await _typed_token(connection)
        offered = _bearer_token(connection) if typed is None else typed
        if offered is None or (is_known and typed is None):
            return None if is_known else _ask(rules, sign_in.EXPIRED if cookie else "")

        # Nothing is awaited from here on, so guesses made at once are counted one by one.
        address = connection.client.host if connection.client else ""
        wait = self._guesses.seconds_to_wait(address)
        is_right = not wait and _same(offered.strip(), rules.token)
        if not wait and not is_right:
            self._guesses.count_wrong(address)
        if not is_right and not is_known:
            return _ask(rules, sign_in.too_many(wait) if wait else sign_in.WRONG, wait)
        if typed is None:
            return None
        onward = RedirectResponse(_address_without_token(connection), 303, {"Cache-Control": "no-store"})
        if is_right:
            onward.headers.append(
                "Set-Cookie", _cookie(connection, _access_cookie_name(), rules.proof, days=30)
            )
        return onward


def _ask(rules: Policy, verdict: str, wait: int = 0) -> Response:
    page = sign_in.sign_in_page(verdict, is_local=rules.is_local)
    status, header = (429, {"Retry-After": str(wait)}) if wait else (401, {"WWW-Authenticate": "Bearer"})
    return HTMLResponse(page, status, header | {"Cache-Control": "no-store"})


def _is_health_check(scope: Scope) -> bool:
    return scope["type"] == "http" and scope["path"] == f"{base_path()}{HEALTH_ROUTE}"


def _objection(connection: HTTPConnection, rules: Policy | None) -> str | None:
    """Why this may be another site's page, using the visitor's browser to reach us."""
    host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
    # Streamlit would also look up the machine's public address to judge a foreign origin.
    if origin is not None and origin.partition("://")[2].lower() != host.lower():
        return "Requests from other sites are refused. A proxy must pass on the Host header, with its port."
    if rules and rules.is_local and not _names_this_machine(host):
        return "This server answers only to localhost. Behind a proxy, set UNIEVAL_TOKEN or use --no-auth."
    return None


def _names_this_machine(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


async def _is_from_owner(connection: HTTPConnection) -> bool:
    """A proxy speaks for anybody, whichever account runs it."""
    scope = connection.scope
    has_proxy_header = any(name.startswith(_PROXIES) for name in connection.headers)
    is_bare_nginx = scope.get("http_version") == "1.0"  # by default it adds no header
    if has_proxy_header or is_bare_nginx or not scope.get("client") or not scope.get("server"):
        return False
    return await asyncio.to_thread(is_own_account, tuple(scope["client"]), tuple(scope["server"]))


def _same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(), secret.encode())


def _access_cookie_name() -> str:
    """It has the port, since servers on one machine share their cookies."""
    return f"unieval_access_{st.get_option('server.port')}"


def _bearer_token(connection: HTTPConnection) -> str | None:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    return token if scheme == "Bearer" else None


async def _typed_token(request: HTTPConnection) -> str | None:
    """The token in the sign-in form, or else in the link."""
    is_form = request.headers.get("content-type") == "application/x-www-form-urlencoded"
    if not (isinstance(request, Request) and request.method == "POST" and is_form):
        return request.query_params.get("token")
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LONGEST_FORM:
            return ""
    return parse_qs(body.decode(errors="replace")).get("token", [""])[0]


def _address_without_token(request: HTTPConnection) -> str:
    # One leading slash only: two would name another site.
    path = "/" + quote(request.scope["path"]).lstrip("/")
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    return f"{path}?{query}" if query else path


def _cookie(request: HTTPConnection, name: str, value: str, *, days: int) -> str:
    cookie = SimpleCookie({name: value})[name]
    cookie["path"] = base_path() or "/"
    cookie["max-age"] = days * _DAY
    cookie["httponly"] = True
    cookie["samesite"] = "lax"  # Strict would sign out whoever follows a link from chat.
    cookie["secure"] = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    return cookie.OutputString()


def _with_headers(request: Request, send: Send) -> Send:
    ancestors = frames.ancestors(request)

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(_HEADERS | {"Content-Security-Policy": _CONTENT_POLICY.format(ancestors)})
            is_page = headers.get("content-type", "").startswith("text/html")
            if is_page or (message["status"] == 304 and "text/html" in request.headers.get("accept", "")):
                visitor = request.cookies.get(VISITOR_COOKIE) or secrets.token_hex(16)
                headers.append("Set-Cookie", _cookie(request, VISITOR_COOKIE, visitor, days=400))
        await send(message)

    return sending
