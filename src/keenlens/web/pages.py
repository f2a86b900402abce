"""What every review page has: its own files, steps that it posts, and a Finish button."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aiohttp import web

from keenlens.errors import UsageError
from keenlens.web.local import serve_locally

_STATIC = Path(__file__).parent / "static"
_THEME = _STATIC.parent.parent / "report/templates/theme.css"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}

Step = Callable[[dict[str, Any]], dict[str, Any]]


async def serve_page(
    name: str, step: Step, picture: Callable[[str, int], bytes], port: int, announce: Callable[[str], None]
) -> None:
    """Serve `static/NAME.html`. A `picture` is asked for by its size and number, so no request can name a file."""
    routes, done = web.RouteTableDef(), asyncio.Event()
    files = {path.name: path for path in (*_STATIC.glob("*.css"), *_STATIC.glob("*.js"), _THEME)}
    files[""] = _STATIC / f"{name}.html"

    @routes.get(r"/{size:small|large}/{row:\d{1,9}}")
    async def show(request: web.Request) -> web.Response:
        try:
            content = await asyncio.to_thread(picture, request.match_info["size"], int(request.match_info["row"]))
        except IndexError as error:
            raise web.HTTPNotFound from error
        return web.Response(body=content, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})

    @routes.post("/step")
    async def take_step(request: web.Request) -> web.Response:
        try:
            return web.json_response(step(await request.json()))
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
        if (path := files.get(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        return web.Response(text=path.read_text(encoding="utf-8"), content_type=_TYPES[path.suffix])

    pages = web.Application()
    pages.add_routes(routes)
    await serve_locally(pages, port, announce, done)
