"""Running a site on this machine, and keeping other sites' pages away from it."""

import asyncio
import socket
from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from keenlens.errors import KeenlensError, UsageError

_STATIC = Path(__file__).parent / "static"
_THEME = _STATIC.parent.parent / "report/templates/theme.css"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; media-src blob:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_IDLE_SECONDS = 30


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", error)
        raise KeenlensError(f"Port {port} of {host} cannot be used ({cause}). Choose another with --port.") from error


def on_loopback(listener: socket.socket) -> bool:
    return ip_address(listener.getsockname()[0]).is_loopback


def guarded_site(listener: socket.socket, most_bytes: int) -> web.Application:
    """It answers every refusal as JSON. On loopback it knows only loopback's names, against DNS rebinding."""
    names = (*_LOOPBACK_NAMES, listener.getsockname()[0]) if on_loopback(listener) else None

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            host = request.headers.get("Host", "")
            name = (host if host.endswith("]") else host.rsplit(":", 1)[0]).strip("[]").lower()
            if (names and name not in names) or request.headers.get("Origin", f"//{host}").partition("//")[2] != host:
                raise web.HTTPForbidden(text="Only keenlens's own page may ask from a browser.")
            response = await handler(request)
        except KeenlensError as error:
            response = web.json_response({"error": str(error)}, status=400 if isinstance(error, UsageError) else 500)
        except web.HTTPClientError as error:
            kept = {name: error.headers[name] for name in ("Allow", "Retry-After") if name in error.headers}
            response = web.json_response({"error": error.text}, status=error.status, headers=kept)
        response.headers.update(_HEADERS)
        return response

    return web.Application(middlewares=[guard], client_max_size=most_bytes)


def add_page(site: web.Application, name: str) -> None:
    """Serve `static/NAME.html` at the root, beside the styles and scripts."""
    files = {path.name: path for path in (*_STATIC.glob("*.css"), *_STATIC.glob("*.js"), _THEME)}

    def sending(path: Path) -> Handler:
        async def send(_: web.Request) -> web.Response:
            return web.Response(text=path.read_text(encoding="utf-8"), content_type=_TYPES[path.suffix])

        return send

    for address, path in (files | {"": _STATIC / f"{name}.html"}).items():
        site.router.add_get(f"/{address}", sending(path))


async def run_site(
    site: web.Application, listener: socket.socket, announce: Callable[[str], None], done: asyncio.Event
) -> None:
    """Until `done`. `announce` is given the address."""
    # A compressed body could expand without end, so none is ever expanded.
    options = {"access_log": None, "auto_decompress": False, "keepalive_timeout": _IDLE_SECONDS}
    runner = web.AppRunner(site, shutdown_timeout=1, **options)  # type: ignore[arg-type]
    await runner.setup()
    try:
        await web.SockSite(runner, listener, backlog=1024).start()
        host, port = listener.getsockname()[:2]
        announce(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        await done.wait()
    finally:
        await runner.cleanup()
