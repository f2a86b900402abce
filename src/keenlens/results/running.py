"""What serving and the cache give."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Served:
    answered: int

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class CacheUse:
    """`size` and `limit` are in bytes."""

    folder: Path
    entries: int
    size: int
    limit: int

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"folder": str(self.folder)}
