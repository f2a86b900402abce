"""Running work on every core, and showing how far it has come."""

import logging
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from itertools import count, islice

log = logging.getLogger("keenlens")
_thread = threading.local()
_NOTEBOOK_BLOCKS, _NOTEBOOK_SECONDS = 20, 0.3


def core_count() -> int:
    return os.process_cpu_count() or 1


def core_pool() -> ThreadPoolExecutor:
    """One thread a core. As they keep every core busy, `map_on_cores` stays on the calling one there."""
    return ThreadPoolExecutor(core_count(), "keenlens", initializer=lambda: setattr(_thread, "pooled", True))


@contextmanager
def progress_bar(title: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the amount done. Outside terminals and notebooks, one line is logged."""
    if "ipykernel" in sys.modules and getattr(sys.modules["IPython"].get_ipython(), "kernel", None):
        yield from _notebook_bar(title, total)
        return
    if not sys.stderr.isatty():
        log.info(title)
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.update(task, completed=done)


def _notebook_bar(title: str, total: float) -> Iterator[Callable[[float], None]]:
    """Plain text that replaces itself, so it needs no widgets."""
    handle = import_module("IPython.display").display({"text/plain": title}, raw=True, display_id=True)
    started = shown = time.monotonic()

    def show(done: float) -> None:
        nonlocal shown
        if done and (now := time.monotonic()) - shown > _NOTEBOOK_SECONDS:
            share, shown = min(done / max(total, 1e-9), 1), now
            bar, left = "█" * round(_NOTEBOOK_BLOCKS * share), (now - started) * (1 / share - 1)
            handle.update(
                {"text/plain": f"{title} {bar:░<{_NOTEBOOK_BLOCKS}} {share:.0%}, {left:.0f} s left"}, raw=True
            )

    try:
        yield show
    finally:
        handle.update({"text/plain": f"{title}: {time.monotonic() - started:.1f} s"}, raw=True)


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


def map_on_cores[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], title: str, total: int | None = None
) -> Iterator[Result]:
    """`map` in order, on one thread a core. A stream, of about `total` items, is read only a little ahead."""
    threads = core_count()
    total, ahead = (len(items), 16 * threads) if isinstance(items, Sized) else (total or 2, 2 * threads)
    if (isinstance(items, Sized) and total <= 1) or getattr(_thread, "pooled", False):
        yield from map(work, items)
        return
    pool, waiting = core_pool(), iter(items)
    running: deque[Future[Result]] = deque()
    try:
        with progress_bar(title, total) as show:
            for done in count(1):
                running.extend(pool.submit(work, item) for item in islice(waiting, ahead - len(running)))
                if not running:
                    break
                yield running.popleft().result()
                show(done)
    finally:
        pool.shutdown(cancel_futures=True)
