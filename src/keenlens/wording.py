"""Numbers and names inside sentences."""

import shlex
from collections.abc import Sequence

_MOST_LISTED = 6


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def listing(names: Sequence[str]) -> str:
    quoted = [f'"{name}"' for name in names[:_MOST_LISTED]]
    if len(names) > _MOST_LISTED:
        quoted.append(f"{len(names) - _MOST_LISTED} more")
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def percent(fraction: float, decimals: int = 0) -> str:
    """With a decimal where whole percent would claim all or none."""
    rounded = f"{fraction:.{decimals}%}"
    return f"{min(max(fraction, 0.001), 0.999):.1%}" if rounded in ("0%", "100%") and 0 < fraction < 1 else rounded


def command_line(arguments: Sequence[object]) -> str:
    """A keenlens command that can be pasted into a shell, whatever the arguments hold."""
    return shlex.join(["keenlens", *map(str, arguments)])
