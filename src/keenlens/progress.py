"""Running work on every core, and showing how far it has come."""

import logging
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

log = logging.getLogger("keenlens")

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def progress_bar(title: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the amount done. Off a terminal, one line is logged instead."""
    if not sys.stderr.isatty():
        log.info(title)
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.update(task, completed=done)


@contextmanager
def catching_interrupt() -> Iterator[Callable[[], bool]]:
    """Yield a function that tells whether Ctrl-C was pressed. Only a second press raises."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed.is_set
        return

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, earlier)

    earlier = signal.signal(signal.SIGINT, note)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, earlier)


def map_on_cores(work: Callable[[Item], Result], items: Sequence[Item], title: str) -> Iterator[Result]:
    """`map` in order, on one thread a core, never far ahead of the consumer."""
    if len(items) <= 1:
        yield from map(work, items)
        return
    threads = core_count()
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    try:
        with progress_bar(title, len(items)) as show:
            for done in range(len(items)):
                ahead = items[done + len(running) : done + 16 * threads]
                running.extend(pool.submit(work, item) for item in ahead)
                yield running.popleft().result()
                show(done + 1)
    finally:
        pool.shutdown(cancel_futures=True)
