"""Random numbers that follow from a job's seed, and leave the calling program's alone."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    # Seeding reaches every GPU, so each one's state is put back too.
    gpus = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    with torch.random.fork_rng(gpus, device_type="cuda"):
        torch.manual_seed(seed)
        yield
