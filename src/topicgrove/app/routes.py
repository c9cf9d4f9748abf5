"""The server's routes. They are private to its own page, and may change in any release."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from topicgrove.app import content, media
from topicgrove.app.editing import fit_key, known_ids, make_edit
from topicgrove.app.guard import Guard
from topicgrove.app.listing import Listing, Rows, count_facets
from topicgrove.app.reviews import Reviews
from topicgrove.app.session import Session
from topicgrove.app.updates import Updates
from topicgrove.data.collection import Collection
from topicgrove.errors import InputError
from topicgrove.explorer.frame import app_files, script_json
from topicgrove.queries.index import Index

Given = Mapping[str, Any]

_MOST_BYTES = {"example": 100_000_000}  # Of a request's body, by its route.
_MOST_JSON_BYTES, _MOST_ITEMS, _QUEUE_PAGE, _MOST_EXAMPLES = 16_000_000, 500, 24, 20
_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'"
)


class Api:
    """Each method answers the route of its name, on a thread of its own."""

    READS = (
        "status",
        "overview",
        "portraits",
        "items",
        "ids",
        "facets",
        "item",
        "queue",
        "accepted",
    )
    MEDIA = ("thumbnail", "picture", "video")
    WRITES = ("edit", "decide", "files", "sync", "example")

    def __init__(self, session: Session, updates: Updates) -> None:
        self._session, self._updates, self._reviews = session, updates, Reviews(session)
        self._examples: dict[str, Collection] = {}

    def status(self, _: Given) -> Any:
        return {"version": self._session.version, **self._updates.status}

    def overview(self, _: Given) -> Any:
        version = self._session.version
        with self._session.reading() as index:
            return {
                "version": version,
                "fit": fit_key(index),
                "syncs": self._updates.applies_to(index),
                **self._session.recent("overview", lambda: content.overview(index)),
            }

    def portraits(self, _: Given) -> Any:
        return self._session.result("portraits", content.topic_portraits)

    def items(self, given: Given) -> Any:
        start = _number(given, "start")
        with self._session.reading() as index:
            rows = self._rows(index, Listing.of(given))
            page = rows[start : start + min(_number(given, "count"), _MOST_ITEMS)]
            return {"total": len(rows), **content.page_of_items(index, page)}

    def ids(self, given: Given) -> Any:
        with self._session.reading() as index:
            rows = self._rows(index, Listing.of(given))[_number(given, "start") :]
            return [index.items.ids[row] for row in rows[: _number(given, "count")].tolist()]

    def facets(self, given: Given) -> Any:
        listing = Listing.of(given)
        with self._session.reading() as index:
            rows, at_any_time = (
                self._rows(index, each) for each in (listing, listing.without_time())
            )
        return count_facets(index.items, index.facets, rows, at_any_time)

    def item(self, given: Given) -> Any:
        with self._session.reading() as index:
            row = _row(index, given)
            return (
                content.one_item(index, row)
                if given.get("details")
                else content.page_of_items(index, np.array([row]))
            )

    def thumbnail(self, given: Given) -> Any:
        return media.thumbnail((index := self._session.index()).items, _row(index, given))

    def picture(self, given: Given) -> Any:
        return media.picture((index := self._session.index()).items, _row(index, given))

    def video(self, given: Given) -> Any:
        return media.video((index := self._session.index()).items, _row(index, given))

    def queue(self, given: Given) -> Any:
        waiting, kinds = self._reviews.listed(given)
        shown, decided = waiting[:_QUEUE_PAGE], self._reviews.decisions()[given["queue"]]
        with self._session.reading() as index:
            known = index.rows
            rows = np.unique(
                [known[id] for each in shown for id in each.ids if id in known]
            ).astype(np.intp)
            return {
                "total": len(waiting),
                "kinds": kinds,
                "accepted": self._reviews.count_pending(given["queue"]),
                "entries": [
                    {"key": each.key, "decision": decided.get(each.key), **each._asdict()}
                    for each in shown
                ],
                "sizes": content.picture_sizes(index, rows)
                if given["queue"] == "duplicates"
                else [],
                **content.page_of_items(index, rows),
            }

    def accepted(self, given: Given) -> Any:
        return [each._asdict() for each, _ in self._reviews.accepted("audit")]

    def edit(self, given: Given) -> Any:
        return make_edit(self._session, given)

    def decide(self, given: Given) -> Any:
        return self._reviews.decide(given)

    def files(self, given: Given) -> Any:
        from topicgrove.app.file_steps import run_step  # It loads the readers and XMP.

        return run_step(self._session, self._reviews, given)

    def sync(self, _: Given) -> Any:
        self._updates.start(self._session.index_if_any())
        return self.status({})

    def example(self, given: Given) -> Any:
        key, self._examples[key] = media.example(self._session.index(), given["content"])
        if len(self._examples) > _MOST_EXAMPLES:
            del self._examples[next(iter(self._examples))]
        return key

    def _rows(self, index: Index, listing: Listing) -> Rows:
        return self._session.recent(listing, lambda: listing.rows(index, self._examples))


def application(session: Session, updates: Updates, token: str, host: str) -> ASGIApp:
    api, served = Api(session, updates), app_files()

    async def asset(request: Request) -> Response:
        name = request.path_params["name"] or "index.html"
        if name not in served:
            raise HTTPException(404)
        policy = {"Content-Security-Policy": _POLICY}
        return Response(served[name], media_type=_TYPES[name.rpartition(".")[2]], headers=policy)

    routes = [
        Route(f"/api/{name}", _endpoint(name, getattr(api, name)), methods=[method])
        for method, names in {"GET": (*api.READS, *api.MEDIA), "POST": api.WRITES}.items()
        for name in names
    ]
    mounted = Mount(f"/{token}", routes=[*routes, Route("/{name:path}", asset)])
    return Guard(Starlette(routes=[mounted]), token, host)


def single_page(page: bytes, token: str, host: str) -> ASGIApp:
    """Serve an offline page, which holds its own policy."""
    response = HTMLResponse(page, headers={"Content-Security-Policy": "frame-ancestors 'none'"})
    return Guard(Starlette(routes=[Route(f"/{token}/", lambda _: response)]), token, host)


def _endpoint(name: str, method: Callable[[Given], Any]) -> Callable[[Request], Any]:
    def answer(given: Given) -> Response:
        try:
            found = method(given)
        except InputError as error:
            return _failure(str(error), 400)
        except OSError as error:  # Such as a full disk.
            return _failure(f"{error.filename or 'A file'}: {error.strerror}.", 500)
        return (
            found
            if isinstance(found, Response)
            else Response(script_json(found), media_type="application/json")
        )

    async def endpoint(request: Request) -> Response:
        given: Any = request.query_params
        if request.method == "POST":
            body = await _body(request, _MOST_BYTES.get(name, _MOST_JSON_BYTES))
            given = {"content": body} if name in _MOST_BYTES else _parsed(body)
        return await run_in_threadpool(answer, given)

    return endpoint


async def _body(request: Request, most: int) -> bytes:
    too_large, body = HTTPException(413, f"A request may have {most // 10**6} MB."), bytearray()
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)


def _parsed(body: bytes) -> Given:
    try:
        return {**json.loads(body)}
    except (ValueError, TypeError, RecursionError):
        raise HTTPException(400, "The request is no JSON object.") from None


def _failure(message: str, status: int) -> Response:
    return PlainTextResponse(message.encode(errors="backslashreplace"), status)


def _number(given: Given, name: str) -> int:
    if not ((text := given.get(name, "0")).isdecimal() and len(text) < 12):
        raise InputError(f"`{name}` is {text!r:.60}. Give a whole number.")
    return int(text)


def _row(index: Index, given: Given) -> int:
    try:
        return index.rows[known_ids(index, [given.get("id")])[0]]
    except InputError as error:
        raise HTTPException(404, str(error)) from None
