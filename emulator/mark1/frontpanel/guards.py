"""Only the panel's own page, opened at a loopback address, may talk to the server."""

import re

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# Any port, so that the panel still works through a forwarded one.
LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def is_own(headers: Headers) -> bool:
    """Another site gives itself away by its Origin, or by the Host if it borrows our address."""
    host = headers.get("host", "").lower()
    own = f"http://{host}"
    return bool(LOOPBACK_HOST.fullmatch(host)) and headers.get("origin", own) == own


class OwnPageOnly:
    """ASGI middleware that refuses every other request, and every other WebSocket."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] != "lifespan" and not is_own(Headers(scope=scope)):
            refusal = PlainTextResponse("The panel answers only its own page, on 127.0.0.1.", 403)
            app = refusal if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send)
