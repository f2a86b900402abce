"""Downloading everything that waits: the network on one event loop, decoding on one thread a core."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from keenlens.downloads.client import Client, open_client
from keenlens.downloads.ledger import Ledger
from keenlens.downloads.limits import Limits
from keenlens.downloads.outcomes import SkipError
from keenlens.downloads.urls import is_data_url, parse_url, read_data_url
from keenlens.progress import core_count

# URLs under way at once. More cost memory; with fewer, one slow host's queue could shut out the others.
WINDOW = 10_000
# How far the network may run ahead of the decoders, who then have work while the last stalls time out.
BACKLOG_BYTES = 256 * 2**20


class Schedule:
    def __init__(self, ledger: Ledger, limits: Limits, show: Callable[[float], None]) -> None:
        self._ledger = ledger
        self._limits = limits
        self._show = show
        self._tasks = asyncio.TaskGroup()
        self._window = asyncio.Semaphore(WINDOW)
        self._decoders = ThreadPoolExecutor(core_count())
        self._backlog = 0
        self._finished = 0

    async def run(self) -> None:
        try:
            async with open_client(self._limits) as client, self._tasks:
                for url in _by_turns(self._ledger.waiting):
                    await self._window.acquire()
                    self._tasks.create_task(self._obtain(client, url))
        except ExceptionGroup as errors:
            # A full disk fails every download in the same way, and callers expect one plain error.
            raise errors.exceptions[0] from errors.exceptions[0].__cause__
        finally:
            self._decoders.shutdown(cancel_futures=True)

    async def _obtain(self, client: Client, url: str) -> None:
        try:
            if is_data_url(url):
                content = read_data_url(url)
                self._limits.check_size(len(content))
                await self._hand_over(url, content)
            else:
                await client.download(parse_url(url), partial(self._hand_over, url))
        except SkipError as skip:
            self._ledger.skip(url, skip)
            self._finish_one()

    async def _hand_over(self, url: str, content: bytes) -> None:
        self._backlog += len(content)
        keeping = self._tasks.create_task(self._keep(url, content))
        if self._backlog > BACKLOG_BYTES:
            await keeping

    async def _keep(self, url: str, content: bytes) -> None:
        try:
            await asyncio.wrap_future(self._decoders.submit(self._ledger.keep, url, content))
        except SkipError as skip:
            self._ledger.skip(url, skip)
        self._backlog -= len(content)
        self._finish_one()

    def _finish_one(self) -> None:
        self._finished += 1
        self._show(self._finished)
        self._window.release()


def _by_turns(urls: Iterable[str]) -> list[str]:
    """The first URL of every host, then the second of every host, and so on."""
    turns: dict[tuple[str, ...], itertools.count[int]] = defaultdict(itertools.count)
    return sorted(urls, key=lambda url: next(turns[tuple(url.split("/", 3)[:3])]))
