"""The review page's routes. Pictures are asked for by number, so no request can name a file."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from aiohttp import web

from keenlens.datasets.samples import Action
from keenlens.errors import UsageError
from keenlens.features.library import Library
from keenlens.media.decode import load_picture
from keenlens.media.thumbnails import make_thumbnail
from keenlens.tasks.classify.review import Choice, Desk
from keenlens.web.local import serve_locally

_STATIC = Path(__file__).parent / "static"
_FILES = {
    "": _STATIC / "review.html",
    "review.css": _STATIC / "review.css",
    "review.js": _STATIC / "review.js",
    "theme.css": _STATIC.parent.parent / "report/templates/theme.css",
}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_LARGE_SIDE = 1000


async def serve_review(desk: Desk, library: Library, port: int, announce: Callable[[str], None]) -> None:
    routes, done = web.RouteTableDef(), asyncio.Event()

    @routes.get(r"/{size:small|large}/{row:\d{1,9}}")
    async def picture(request: web.Request) -> web.Response:
        if (row := int(request.match_info["row"])) >= len(desk.samples):
            raise web.HTTPNotFound
        make = library.thumbnail if request.match_info["size"] == "small" else _enlarge
        content = await asyncio.to_thread(make, desk.samples[row].path)
        return web.Response(body=content, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})

    @routes.post("/step")
    async def step(request: web.Request) -> web.Response:
        try:
            return web.json_response(_step(desk, await request.json()))
        except UsageError:
            raise
        except (AttributeError, IndexError, KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
            raise UsageError("The request is malformed. Reload the page.") from error

    @routes.post("/finish")
    async def finish(_: web.Request) -> web.Response:
        done.set()
        return web.json_response({})

    @routes.get("/{name:[a-z.]*}")
    async def page(request: web.Request) -> web.Response:
        if (path := _FILES.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        return web.Response(text=path.read_text(encoding="utf-8"), content_type=_TYPES[path.suffix])

    pages = web.Application()
    pages.add_routes(routes)
    await serve_locally(pages, port, announce, done)


def _step(desk: Desk, asked: dict[str, Any]) -> dict[str, Any]:
    """Carry out what the page asks, and answer with the card of the `queue` and `place` that it wants next."""
    named = [desk.name_class(name) for name in asked.get("classes", ())]
    if asked.get("undo"):
        desk.undo()
    if choices := [_read_choice(choice) for choice in asked.get("choices", ())]:
        desk.choose(choices)
    queue, passed = asked["queue"], [int(row) for row in asked.get("passed", ())]
    if queue == "question":
        card = desk.question(passed)
    elif queue == "grid":
        card = desk.grid(passed)
    else:
        card = desk.card(queue, int(asked.get("place", 0)))
    shown = card and vars(card) | {"pictures": [desk.describe(row) for row in card.rows]}
    return desk.summary() | {"card": shown, "named": named}


def _read_choice(choice: dict[str, Any]) -> Choice:
    if choice["action"] not in (None, *get_args(Action)):
        raise UsageError("That decision is unknown. Reload the page.")
    return Choice(
        int(choice["row"]), choice["action"], None if choice.get("labels") is None else tuple(choice["labels"])
    )


def _enlarge(path: Path) -> bytes:
    return make_thumbnail(load_picture(path, _LARGE_SIDE // 2).image, _LARGE_SIDE)
