"""How a synthetic set was made, kept in its folder so that training can draw more of the same."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from keenlens.datasets.delimited import read_text
from keenlens.datasets.journal import base_folder
from keenlens.datasets.text.records import MOST_CHARACTERS
from keenlens.errors import DataError, UsageError
from keenlens.media.files import require_path
from keenlens.storage import check_format, write_json

PLAN_NAME = "keenlens-synth.json"
PLAN_FORMAT = 1
_RANGES = {"height": (8, 256), "blur": (0, 20), "noise": (0, 1), "distort": (0, 1)}


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The arguments of `keenlens.synth`. A line has `shortest` to `longest` characters, or `words` if there are any."""

    source: str
    shortest: int
    longest: int
    words: list[str]
    alphabet: str
    height: int | None
    blur: float
    noise: float
    distort: float

    def __post_init__(self) -> None:
        most = max(1, MOST_CHARACTERS // 4 // max((len(word) + 1 for word in self.words), default=1))
        if not 1 <= self.shortest <= self.longest <= most:
            raise UsageError(f"A length of {self.shortest} to {self.longest} is impossible. Give 1 to {most}.")
        for name, (least, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise UsageError(f"The {name} cannot be {value:g}. Give {least} to {most}.")

    def write(self, folder: Path) -> None:
        write_json(folder / PLAN_NAME, {"format": PLAN_FORMAT, **asdict(self)})


def find_plan(source: Path) -> Plan | None:
    """That of the set `source`, or of the set whose training split it is."""
    folder = base_folder(source).resolve()
    if not (path := (folder.parent if folder.name == "train" else folder) / PLAN_NAME).is_file():
        return None
    try:
        stored = json.loads(path.read_bytes())
        check_format(path, stored.pop("format"), PLAN_FORMAT, DataError)
        return Plan(**stored)
    except (AttributeError, KeyError, OSError, RecursionError, TypeError, ValueError) as error:
        raise DataError(f"{path}: is damaged ({error}). Delete it, or run synth again.") from error


def held_out_beside(training: Path) -> Path | None:
    """If this is a synthetic set's training split."""
    parent = base_folder(training).resolve().parent
    splits = (parent / name for name in ("test", "val") if (parent / PLAN_NAME).is_file())
    return next(filter(Path.is_dir, splits), None)


def parse_length(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,9})(?:[-–:](\d{1,9}))?", text.strip())):
        raise UsageError(f'The length "{text}" is unknown. Give a number such as 9, or a range such as 4-12.')
    return int(match[1]), int(match[2] or match[1])


def read_words(path: Path) -> list[str]:
    """One a row."""
    require_path(path)
    if not (words := [" ".join(row.split()) for row in read_text(path).split("\n") if row.strip()]):
        raise DataError(f"{path}: has no words. List one word or phrase a row.")
    return words
