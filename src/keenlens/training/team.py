"""Training across the processes that `torchrun` starts.

The first process leads: it alone reads the data set, decides and writes. The others wait for work from it.
"""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from keenlens.errors import KeenlensError


def size() -> int:
    return int(os.environ.get("WORLD_SIZE", "1")) if "TORCHELASTIC_RUN_ID" in os.environ else 1


def rank() -> int:
    return int(os.environ["RANK"]) if size() > 1 else 0


def lead[Result](job: Callable[[], Result]) -> Result:
    """Run `job` in the leader while the others follow. Every process gets its result."""
    if size() == 1:
        return job()
    with _process_group():
        if rank() == 0:
            result = job()
            _share((None, result))
            return result
        try:
            while (order := _share(None))[0]:
                order[0]()
        except RuntimeError as error:
            raise KeenlensError(f"Process {rank()} stopped, most likely because the first did: {error}") from error
        return order[1]


def together[Result](work: Callable[[], Result]) -> Result:
    """Called by the leader: every process runs `work`, which must be picklable."""
    if size() > 1:
        _share((work, None))
    return work()


def from_leader[Result](value: Result) -> Result:
    """Called by every process: the leader's `value`."""
    return _share(value) if size() > 1 else value


def seconds_until(deadline: float) -> float | None:
    """Called by every process: a loop's budget by the leader's monotonic clock, or None if there is no deadline."""
    return from_leader(max(deadline - time.monotonic(), 1.0)) if deadline < math.inf else None


def total(numbers: list[float]) -> list[float]:
    """Called by every process: the sums of their `numbers`."""
    if size() == 1:
        return numbers
    import torch

    summed = torch.tensor(numbers, dtype=torch.float64)
    torch.distributed.all_reduce(summed)
    return summed.tolist()


@contextmanager
def _process_group() -> Iterator[None]:
    # Imported later, this module would hold on to the group, whose threads would then abort Python as it exits.
    import torch.distributed.nn

    if torch.distributed.is_initialized():
        yield
        return
    # NCCL refuses two processes on one GPU.
    a_gpu_each = torch.cuda.is_available() and torch.cuda.device_count() >= int(os.environ["LOCAL_WORLD_SIZE"])
    backend = "cpu:gloo,cuda:nccl" if a_gpu_each and torch.distributed.is_nccl_available() else "gloo"
    # The others wait while the leader looks at every picture, which can take hours.
    torch.distributed.init_process_group(backend, timeout=timedelta(days=1))
    try:
        yield
    finally:
        torch.distributed.destroy_process_group()


def _share(value: Any) -> Any:
    import torch

    box = [value]
    torch.distributed.broadcast_object_list(box, src=0, device=torch.device("cpu"))
    return box[0]
