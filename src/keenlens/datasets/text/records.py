"""What every format of transcriptions is read into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from keenlens.datasets.samples import Action, Split, hold_out, split_to_score
from keenlens.results import Skipped

# Corners in pixels of the upright page, with (0, 0) its top-left corner.
Outline = tuple[tuple[float, float], ...]

MOST_CHARACTERS = 2000
_MOST_CORNERS, _FURTHEST = 20_000, 1e7


@dataclass(frozen=True)
class Place:
    """Where a line is on its page. `size` is the page's in the outline's units, if the labels say."""

    id: str
    outline: Outline
    page: int | None = None
    size: tuple[float, float] | None = None


@dataclass(frozen=True)
class Line:
    """The whole picture at `path`, or a `place` on it. `text` is None if it is not transcribed yet.

    `action` is what review decided, and `was` the text that the labels' own file has.
    """

    path: Path
    text: str | None = None
    split: Split = "train"
    group: str | None = None
    place: Place | None = None
    action: Action | None = None
    was: str | None = None

    @property
    def name(self) -> str:
        return f"{self.path}#{self.place.id}" if self.place else str(self.path)

    @property
    def usable(self) -> bool:
        return self.text is not None and self.action != "drop"


@dataclass(frozen=True)
class Entry:
    """A line as a label file has it. `names` are the ways in which it names the picture, the surest first."""

    names: Sequence[str]
    text: str
    place: Place | None = None
    split: Split | None = None
    group: str | None = None
    fault: str = ""


@dataclass(frozen=True)
class LineSet:
    source: Path
    lines: tuple[Line, ...]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    test_source: Path | None = None

    def source_of(self, line: Line) -> Path:
        return self.test_source if self.test_source and line.split == "test" else self.source

    def with_test(self, test: LineSet) -> LineSet:
        """That is the held-out part (its own test split, if it has one), and all else trains."""
        lines = hold_out(self.lines, test.lines, test.held_out_split)
        return LineSet(self.source, lines, self.skipped + test.skipped, self.notes + test.notes, test.source)

    @property
    def held_out_split(self) -> Split | None:
        return split_to_score({line.split for line in self.lines if line.usable})

    @property
    def unusable(self) -> list[Skipped]:
        begun = {str(line.path) for line in self.lines if line.place and line.usable}
        return [
            Skipped(line.name, "dropped in review" if line.action == "drop" else "has no transcription")
            for line in self.lines
            if not line.usable and line.name not in begun
        ]


def outline_of(numbers: Iterable[str | float]) -> Outline:
    """From x, y, x, y... Raises a ValueError unless they are three corners or more."""
    values = [float(number) for number in numbers]
    if not 6 <= len(values) <= 2 * _MOST_CORNERS or not all(abs(value) < _FURTHEST for value in values):
        raise ValueError("has no outline")
    return tuple(zip(values[::2], values[1::2], strict=True))


def whole_outline(size: tuple[int, int]) -> Outline:
    width, height = size
    return (0, 0), (width, 0), (width, height), (0, height)


def fault_in(text: str) -> str:
    """Why this cannot be one line's transcription, if it cannot."""
    if len(text) > MOST_CHARACTERS:
        return f"its transcription has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. Cut the line"
    if "\n" in text or "\r" in text:
        return "its transcription has several lines. Give one picture a line, or PAGE or ALTO XML"
    return "its transcription is not UTF-8 text. Save it as UTF-8" if "\0" in text else ""
