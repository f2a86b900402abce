"""The `fetch` job, from the lists to the counts."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keenlens.downloads.limits import Limits
from keenlens.progress import progress_bar
from keenlens.storage import StrPath, lock_folder


@dataclass(frozen=True)
class Fetched:
    """Every listed row is counted once. `saved` includes pictures that an earlier run saved.

    `reasons` counts each kind of skip, most frequent first; `record` explains each row.
    """

    saved: int
    skipped: int
    folder: Path
    record: Path
    reasons: dict[str, int]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"folder": str(self.folder), "record": str(self.record)}


def fetch(
    lists: StrPath | Sequence[StrPath],
    *,
    out: StrPath,
    allow_private: bool = Limits.allow_private,
    timeout: float = Limits.timeout,
    max_megabytes: float = Limits.max_megabytes,
    per_host: int = Limits.per_host,
    retries: int = Limits.retries,
) -> Fetched:
    """Download the pictures that `lists` name into one folder a class under `out`. A second call resumes.

    Each of `lists` is a file of URLs named after its class, a table of URLs and labels, or a folder of
    such files. `timeout` is the seconds that one whole download may take.
    """
    from keenlens.downloads.ledger import Ledger
    from keenlens.downloads.lists import read_lists
    from keenlens.downloads.record import LOCK_NAME
    from keenlens.downloads.schedule import Schedule
    from keenlens.threads import run_in_own_loop

    limits = Limits(allow_private, timeout, max_megabytes, per_host, retries)
    listed = read_lists([Path(path) for path in ([lists] if isinstance(lists, str | os.PathLike) else lists)])
    folder = Path(out)
    with lock_folder(folder, LOCK_NAME, "fetching into it"):
        ledger = Ledger(folder, listed)
        ledger.write()
        try:
            with progress_bar(f"Fetching {len(ledger.waiting):,} URLs", len(ledger.waiting)) as show:
                run_in_own_loop(Schedule(ledger, limits, show).run())
        finally:
            ledger.write()
    outcomes = Counter[str](entry.outcome for entry in ledger.entries)
    saved = outcomes.pop("saved", 0)
    return Fetched(saved, outcomes.total(), folder, ledger.path, dict(outcomes.most_common()))
