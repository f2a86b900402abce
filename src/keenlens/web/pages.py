"""What every review page has: its own files, steps that it posts, and a Finish button."""

import asyncio
import secrets
from collections.abc import Callable
from typing import Any

from aiohttp import web

from keenlens.errors import UsageError
from keenlens.web.local import add_page, guarded_site, listen, run_site

_MOST_REQUEST_BYTES = 2**20

Step = Callable[[dict[str, Any]], dict[str, Any]]


async def serve_page(
    name: str, step: Step, picture: Callable[[str, int], bytes], port: int, announce: Callable[[str], None]
) -> None:
    """Serve `static/NAME.html`. A `picture` is asked for by its size and number, so no request can name a file."""
    routes, done = web.RouteTableDef(), asyncio.Event()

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

    async def refuse(_: web.Request) -> web.Response:
        raise web.HTTPForbidden(text="Open the whole address that keenlens printed.")

    pages, secret = web.Application(), secrets.token_urlsafe(12)
    pages.add_routes(routes)
    add_page(pages, name)
    with listen("127.0.0.1", port) as listener:
        site = guarded_site(listener, _MOST_REQUEST_BYTES)
        # The secret path keeps the machine's other users out.
        site.add_subapp(f"/{secret}/", pages)
        site.router.add_route("*", "/{other:.*}", refuse)
        await run_site(site, listener, lambda address: announce(f"{address}/{secret}/"), done)
