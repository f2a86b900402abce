"""One URL to its bytes: checked at every redirect, within a deadline and a size cap, with retries."""

import asyncio
import itertools
import random
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import aiohttp
from aiohttp.http import HttpProcessingError
from yarl import URL

from keenlens._version import __version__
from keenlens.downloads.addresses import Resolver, is_address, require_public
from keenlens.downloads.failures import explain_error, explain_status
from keenlens.downloads.limits import Limits
from keenlens.downloads.outcomes import SkipError
from keenlens.downloads.proxies import Proxies
from keenlens.downloads.slots import Host, Slots
from keenlens.downloads.urls import parse_url

Keep = Callable[[bytes], Awaitable[None]]

MAX_REDIRECTS = 10
# Seconds before each retry, on average. The last is repeated.
BACKOFF = (0.5, 1.0, 2.0, 4.0, 8.0)

_REDIRECT_STATUSES = {301, 302, 303, 307, 308}
# A list of many hosts would run out of file descriptors if idle connections stayed long.
_IDLE_SECONDS = 2.0
_HEADERS = {"User-Agent": f"keenlens/{__version__}", "Accept": "image/*,*/*;q=0.5"}


class Client:
    def __init__(self, limits: Limits, direct: aiohttp.ClientSession, proxied: aiohttp.ClientSession) -> None:
        self._limits = limits
        self._direct = direct
        self._proxied = proxied
        self._proxies = Proxies()
        self._slots = Slots(limits.per_host)
        self._public_names: set[str] = set()

    async def download(self, url: URL, keep: Keep) -> None:
        """Hand the body to `keep`, or raise SkipError."""
        for tries in itertools.count():
            try:
                await self._follow(url, keep)
                break
            except SkipError as skip:
                if skip.retry_after is None or tries == self._limits.retries:
                    raise
                backoff = BACKOFF[min(tries, len(BACKOFF) - 1)] * random.uniform(0.5, 1.5)
                wait = max(skip.retry_after, backoff)
            await asyncio.sleep(wait)

    async def _follow(self, url: URL, keep: Keep) -> None:
        """Each redirect queues at its own host, and the deadline's clock stops while it does."""
        seconds_left = self._limits.timeout
        for hop in range(MAX_REDIRECTS + 1):
            async with self._slots.take(url.raw_host or "") as host:
                start = time.monotonic()
                answer = await self._ask(url, host, seconds_left, reuse=bool(host.queued or hop))
                if isinstance(answer, bytes):
                    # The slot is held meanwhile, so `keep` can hold the network back when memory fills.
                    await keep(answer)
                    return
                url = answer
                seconds_left -= time.monotonic() - start
        raise SkipError("redirects", f"redirected more than {MAX_REDIRECTS} times")

    async def _ask(self, url: URL, host: Host, seconds: float, *, reuse: bool) -> bytes | URL:
        """The body, or where to look for it instead."""
        proxy = self._proxies.choose(url)
        session = self._proxied if proxy else self._direct
        headers = None if reuse or proxy else {"Connection": "close"}
        try:
            async with asyncio.timeout(seconds):
                await self._check_address(url.raw_host or "", proxied=proxy is not None)
                async with session.get(url, proxy=proxy, headers=headers, allow_redirects=False) as response:
                    return await self._read(response, url, host)
        except TimeoutError as error:
            reason = f"not finished after {self._limits.timeout:g} s. Run again, or raise --timeout."
            raise SkipError("timeout", reason) from error
        except (aiohttp.ClientError, HttpProcessingError, OSError, ValueError) as error:
            raise explain_error(error) from error

    async def _check_address(self, name: str, *, proxied: bool) -> None:
        """Cover what the connection's resolver never sees: bare addresses, and names sent to a proxy."""
        if self._limits.allow_private or name in self._public_names:
            return
        if is_address(name):
            require_public(name)
        elif proxied:
            try:
                await Resolver(allow_private=False).resolve(name)
            except OSError as error:
                raise SkipError(
                    "unknown_host",
                    f"{name} was not found, so its address cannot be checked. "
                    "If only your proxy can look names up, pass --allow-private.",
                ) from error
            self._public_names.add(name)

    async def _read(self, response: aiohttp.ClientResponse, url: URL, host: Host) -> bytes | URL:
        if response.status in _REDIRECT_STATUSES and (location := response.headers.get("Location")):
            return parse_url(location, url)
        if response.status not in (200, 203):
            skip = explain_status(response)
            if skip.outcome == "busy" and skip.retry_after:
                host.pause(skip.retry_after)
            raise skip
        host.note_answer()
        self._limits.check_size(response.content_length or 0)
        body = bytearray()
        async for chunk in response.content.iter_any():
            body += chunk
            self._limits.check_size(len(body))
        return bytes(body)


@asynccontextmanager
async def open_client(limits: Limits) -> AsyncIterator[Client]:
    authorities = ssl.create_default_context()

    def open_session(*, allow_private: bool) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(
            limit=0,
            ssl=authorities,
            resolver=Resolver(allow_private=allow_private),
            keepalive_timeout=_IDLE_SECONDS,
        )
        return aiohttp.ClientSession(
            connector=connector,
            headers=_HEADERS,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            max_field_size=2**16,  # Some sites send a Content-Security-Policy beyond the default 8 kB.
        )

    # The proxy is the user's own choice, and usually has a private address.
    async with (
        open_session(allow_private=limits.allow_private) as direct,
        open_session(allow_private=True) as proxied,
    ):
        yield Client(limits, direct, proxied)
