"""What a download may cost and where it may go. The defaults are those of `fetch`."""

import math
from dataclasses import dataclass

from keenlens.downloads.outcomes import SkipError
from keenlens.errors import UsageError


@dataclass(frozen=True)
class Limits:
    """`timeout` is in seconds. A megabyte is a million bytes."""

    allow_private: bool = False
    timeout: float = 30.0
    max_megabytes: float = 50.0
    per_host: int = 16
    retries: int = 2

    def __post_init__(self) -> None:
        for option, amount in (("--timeout", self.timeout), ("--max-megabytes", self.max_megabytes)):
            if not 0 < amount < math.inf:
                raise UsageError(f"{option} cannot be {amount}. Give a number above 0.")
        for option, count, least in (("--per-host", self.per_host, 1), ("--retries", self.retries, 0)):
            if not isinstance(count, int) or count < least:
                raise UsageError(f"{option} cannot be {count}. Give a whole number, at least {least}.")

    def check_size(self, size: int) -> None:
        if size > self.max_megabytes * 10**6:
            raise SkipError("too_large", f"over {self.max_megabytes:g} MB. Raise --max-megabytes to keep it.")
