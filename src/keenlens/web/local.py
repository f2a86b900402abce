"""A server that only this user's own page, on this machine, can talk to."""

import asyncio
import secrets
import socket
from collections.abc import Callable

from aiohttp import web
from aiohttp.typedefs import Handler

from keenlens.errors import KeenlensError, UsageError

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_MOST_REQUEST_BYTES = 2**20


async def serve_locally(
    pages: web.Application, port: int, announce: Callable[[str], None], done: asyncio.Event
) -> None:
    """Serve `pages` on loopback until `done`, under a secret path that keeps the machine's other users out."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise KeenlensError(
            f"Port {port} cannot be used ({error.strerror}). Choose another, or leave it out."
        ) from error
    port, secret = listener.getsockname()[1], secrets.token_urlsafe(12)
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host")
        if host not in hosts or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="Only keenlens's own page may ask.")
        if not secrets.compare_digest(request.raw_path.split("/")[1].encode(errors="replace"), secret.encode()):
            raise web.HTTPForbidden(text="Open the whole address that keenlens printed.")
        try:
            response = await handler(request)
        except KeenlensError as error:
            response = web.json_response({"error": str(error)}, status=400 if isinstance(error, UsageError) else 500)
        response.headers.update(_HEADERS)
        return response

    site = web.Application(middlewares=[guard], client_max_size=_MOST_REQUEST_BYTES)
    site.add_subapp(f"/{secret}/", pages)
    runner = web.AppRunner(site, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        announce(f"http://127.0.0.1:{port}/{secret}/")
        await done.wait()
    finally:
        await runner.cleanup()
        listener.close()
