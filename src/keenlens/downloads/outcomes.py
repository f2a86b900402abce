"""What can become of a listed URL."""

from typing import Literal

from keenlens.errors import KeenlensError

Outcome = Literal[
    "saved",
    "waiting",
    "removed",
    "duplicate",
    "two_labels",
    "no_label",
    "invalid_url",
    "scheme",
    "private_address",
    "unknown_host",
    "connection",
    "proxy",
    "tls",
    "redirects",
    "http_error",
    "busy",
    "timeout",
    "too_large",
    "not_a_picture",
]


class SkipError(KeenlensError):
    """One URL gave no picture. The message is the reason, without the URL.

    `retry_after` is the least wait in seconds before another try, or None where another try is pointless.
    """

    def __init__(self, outcome: Outcome, reason: str, *, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.retry_after = retry_after
