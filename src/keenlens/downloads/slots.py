"""Whose turn it is: a limit for each host, one for all hosts, and the pauses that hosts ask for."""

import asyncio
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from keenlens.downloads.outcomes import SkipError

# More connections ride out more stalled servers, but each gets less of a slow line before its deadline.
MAX_CONNECTIONS = 256
# Seconds of pauses, with no picture between them, after which a host is left for the next run.
PATIENCE = 120.0


class Host:
    def __init__(self, limit: int) -> None:
        self.slots = asyncio.Semaphore(limit)
        self.queued = 0
        self._resumes = 0.0
        self._paused_in_vain = 0.0

    def pause(self, seconds: float) -> None:
        now = time.monotonic()
        self._paused_in_vain += max(now + seconds - max(self._resumes, now), 0)
        self._resumes = max(self._resumes, now + seconds)

    def note_answer(self) -> None:
        self._paused_in_vain = 0.0

    def pause_left(self) -> float:
        if self._paused_in_vain > PATIENCE:
            raise SkipError("busy", "the host keeps asking for a pause. Lower --per-host and run again later.")
        return self._resumes - time.monotonic()


class Slots:
    def __init__(self, per_host: int) -> None:
        self._hosts: dict[str, Host] = defaultdict(lambda: Host(per_host))
        self._connections = asyncio.Semaphore(_connection_limit())

    @asynccontextmanager
    async def take(self, name: str) -> AsyncIterator[Host]:
        """The host's slot is taken first, so that a crowded or paused host keeps no other waiting."""
        host = self._hosts[name]
        host.queued += 1
        await asyncio.sleep(0)  # Downloads that start together are all counted before the first goes on.
        async with host.slots:
            while True:
                await asyncio.sleep(host.pause_left())
                async with self._connections:
                    if host.pause_left() <= 0:
                        host.queued -= 1
                        yield host
                        return


def _connection_limit() -> int:
    """Half of the files that may be open is left for idle connections and pictures. macOS allows 256."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    allowed = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return MAX_CONNECTIONS if allowed == resource.RLIM_INFINITY else min(MAX_CONNECTIONS, allowed // 2)
