"""Let in only the owner's own page, and keep whatever is served from running in its origin."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; sandbox",  # The page has a policy of its own.
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    """The token is the first part of every path. A cookie would also go to any other user's server
    on this machine, since cookies know no ports."""

    def __init__(self, app: ASGIApp, token: str, host: str) -> None:
        self._app, self._token = app, token
        self._hosts = {host, f"localhost:{host.rpartition(':')[2]}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = scope["type"] != "lifespan" and self._refusal(scope)
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        headers, first = Headers(scope=scope), f"{scope['path']}//".split("/")[1]
        if headers.get("host") not in self._hosts:
            return "This server answers only to its own address."
        if headers.get("origin") not in (None, f"http://{headers['host']}"):
            return "This server answers only to its own page."
        if not secrets.compare_digest(first.encode(errors="replace"), self._token.encode()):
            return (
                "Open the whole address that `topicgrove open` printed. It changes at each start."
            )
        return None
