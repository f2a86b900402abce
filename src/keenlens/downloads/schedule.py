"""Downloading everything that waits: the network on one event loop, decoding on one thread a core."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from keenlens.downloads.client import Client, Keep, open_client
from keenlens.downloads.ledger import Ledger
from keenlens.downloads.limits import Limits
from keenlens.downloads.outcomes import SkipError
from keenlens.downloads.urls import is_data_url, parse_url, read_data_url
from keenlens.progress import core_count

# URLs that queue at once. More cost memory; with fewer, one slow host's queue could shut out the others.
WINDOW = 10_000


async def download_waiting(ledger: Ledger, limits: Limits, show: Callable[[float], None]) -> None:
    loop = asyncio.get_running_loop()
    window = asyncio.Semaphore(WINDOW)
    finished = itertools.count(1)
    decoders = ThreadPoolExecutor(core_count())

    async def settle(client: Client, url: str) -> None:
        async def keep(content: bytes) -> None:
            await loop.run_in_executor(decoders, ledger.keep, url, content)

        try:
            await _obtain(client, url, limits, keep)
        except SkipError as skip:
            ledger.skip(url, skip)
        show(next(finished))
        window.release()

    try:
        async with open_client(limits) as client, asyncio.TaskGroup() as tasks:
            for url in _by_turns(ledger.waiting):
                await window.acquire()
                tasks.create_task(settle(client, url))
    except ExceptionGroup as errors:
        # A full disk fails every download in the same way, and callers expect one plain error.
        raise errors.exceptions[0] from errors.exceptions[0].__cause__
    finally:
        decoders.shutdown(cancel_futures=True)


async def _obtain(client: Client, url: str, limits: Limits, keep: Keep) -> None:
    if is_data_url(url):
        content = read_data_url(url)
        limits.check_size(len(content))
        await keep(content)
    else:
        await client.download(parse_url(url), keep)


def _by_turns(urls: Iterable[str]) -> list[str]:
    """The first URL of every host, then the second of every host, and so on."""
    turns: dict[tuple[str, ...], itertools.count[int]] = defaultdict(itertools.count)
    return sorted(urls, key=lambda url: next(turns[tuple(url.split("/", 3)[:3])]))
