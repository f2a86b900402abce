"""Running an event loop beside the caller, who may have one already, as a notebook does."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any


def start_daemon[Result](work: Callable[[], Result]) -> Future[Result]:
    """Run `work` on a thread that Python does not wait for when it exits."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="keenlens", daemon=True).start()
    return future


def run_in_own_loop(work: Coroutine[Any, Any, None]) -> None:
    """Wait for `work`. Ctrl-C cancels it, and is raised once it has cleaned up."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    async def finish() -> None:
        await task

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(finish())

    done = start_daemon(run)
    try:
        # On Windows, Ctrl-C does not interrupt a wait that has no timeout.
        while not done.done():
            wait([done], timeout=0.2)
    except BaseException:
        with suppress(RuntimeError):  # The loop has just finished and closed.
            loop.call_soon_threadsafe(task.cancel)
        wait([done])
        raise
    done.result()
