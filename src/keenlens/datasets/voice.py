"""Clips of people talking: a folder of videos, a table of recordings and faces, or AVSpeech's list of stretches."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from keenlens.datasets.delimited import Row, column_name, parse_rows, read_text
from keenlens.datasets.locate import Locator, some_of_each_suffix, split_by_names
from keenlens.datasets.samples import SPLIT_NAMES, Split, hold_out, split_to_score
from keenlens.datasets.table import (
    GROUP_NAMES,
    LABEL_NAMES,
    PATH_NAMES,
    SPLIT_COLUMN_NAMES,
    TABLE_SUFFIXES,
    read_split,
    too_many_cells,
)
from keenlens.errors import DataError
from keenlens.media.files import is_picture, is_sound, is_video, require_path, walk_files
from keenlens.results import Skipped

_SOUND_NAMES = ("audio", "audiopath", "audiofile", "sound", "voice", "speech", "recording", "wav", "video", "clip")
_FACE_NAMES = ("face", "facepath", "facefile", *PATH_NAMES)
_SPEAKER_NAMES = ("speaker", "speakerid", "person", "identity", *GROUP_NAMES)
_HEADER_ROWS, _GLANCED_BYTES = 100, 2**16
# File names such as anna_2.mp4 tell speakers apart only if they give this many. VID_0042.mp4 gives one.
_LEAST_SPEAKERS = 4


@dataclass(frozen=True)
class Clip:
    """The sound in `path`, from the second `start`. Without a `face` picture, the face is in that video.

    `speaker` is empty where unknown. `centre` is where to expect the face, as shares of the width and height.
    `traits` holds a table's other columns.
    """

    path: Path
    face: Path | None = None
    speaker: str = ""
    split: Split = "train"
    start: float = 0.0
    seconds: float = math.inf
    centre: tuple[float, float] | None = None
    traits: dict[str, str] = field(default_factory=dict)

    @property
    def usable(self) -> bool:
        """A clip needs no label."""
        return True

    @property
    def name(self) -> str:
        return f"{self.path}#t={self.start:g}" if self.start else str(self.path)


@dataclass(frozen=True)
class ClipSet:
    source: Path
    clips: tuple[Clip, ...]
    skipped: tuple[Skipped, ...] = ()

    @property
    def held_out_split(self) -> Split | None:
        return split_to_score({clip.split for clip in self.clips})

    def with_test(self, test: ClipSet) -> ClipSet:
        return ClipSet(self.source, hold_out(self.clips, test.clips, test.held_out_split), self.skipped + test.skipped)


def holds_voices(source: Path, files: Sequence[Path]) -> bool:
    """Videos or recordings beside pictures in several folders are strays among classes, unless a table lists them."""
    if any(map(_lists_clips, some_of_each_suffix(files))):
        return True
    return any(is_video(path) or is_sound(path) for path in files) and (
        len({path.parent for path in files if is_picture(path)}) < 2
    )


def read_clips(source: Path) -> ClipSet:
    require_path(source)
    files = list(walk_files(source)) if source.is_dir() else [source]
    tables = [
        path for path in files if _lists_clips(path) or (path == source and path.suffix.lower() in TABLE_SUFFIXES)
    ]
    root = source if source.is_dir() else source.parent
    entries = [entry for table in tables for entry in _read_table(table, root)] if tables else _read_videos(root, files)
    clips = {(one.name, one.face): one for one in entries if isinstance(one, Clip)}
    skipped = tuple(one for one in entries if isinstance(one, Skipped))
    if not clips:
        first = f" {skipped[0].path}: {skipped[0].reason.rstrip('.')}." if skipped else ""
        raise DataError(
            f"{source}: holds no clip.{first} Give videos of people talking, or a table with the columns "
            '"audio", "face" and "speaker".'
        )
    return ClipSet(source, tuple(clips.values()), skipped)


def _lists_clips(path: Path) -> bool:
    if path.suffix.lower() not in TABLE_SUFFIXES or not path.is_file():
        return False
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            rows = parse_rows(file.read(_GLANCED_BYTES), path)[:_HEADER_ROWS]
    except DataError, OSError:
        return False
    if any(map(_stretch, rows)) and any(map(is_video, walk_files(path.parent))):
        return True
    labelled = any(row.find((*LABEL_NAMES, "text", "drawn")) is not None for row in rows)
    cells = [cell for row in rows for cell in row.cells]
    spoken = any(row.find(("speaker", "speakerid")) is not None for row in rows) and any(map(is_video, cells))
    paired = any(map(is_sound, cells)) and any(map(is_picture, cells))
    return spoken or (paired and (not labelled or any(row.find(["face"]) is not None for row in rows)))


def _read_videos(root: Path, files: Sequence[Path]) -> list[Clip | Skipped]:
    """A speaker is a subfolder, or else a file name up to its last number."""
    videos = [path for path in files if is_video(path)]
    folders = ["/".join(_apart_from_splits(path.parent.relative_to(root))[:1]) for path in videos]
    stems = [re.sub(r"[ _-]+\(?\d+\)?$", "", path.stem).casefold() for path in videos]
    speakers = next((names for names in (folders, stems) if len(set(names)) >= _LEAST_SPEAKERS), [""] * len(videos))
    return [
        *(
            Clip(path, None, speaker, split_by_names(path, path, root, sidecar=True))
            for path, speaker in zip(videos, speakers, strict=True)
        ),
        *(Skipped(str(path), "not a video, and in no table") for path in files if not is_video(path)),
    ]


def _apart_from_splits(folder: Path) -> list[str]:
    return [part for part in folder.parts if part.lower() not in SPLIT_NAMES]


def _read_table(table: Path, root: Path) -> Iterator[Clip | Skipped]:
    rows = parse_rows(read_text(table), table)
    default = split_by_names(table, table, root, sidecar=False)
    if any(map(_stretch, rows[:_HEADER_ROWS])):
        yield from _read_stretches(table, rows, default)
        return
    places = (place for place, row in enumerate(rows[:_HEADER_ROWS]) if any(map(_has_sound, row.cells)))
    first = next(places, 0)
    header = next((row for row in reversed(rows[:first]) if sum(map(bool, row.cells)) > 1), Row(0, ()))
    sound, face = (
        _column(header, rows[first:], _SOUND_NAMES, _has_sound),
        _column(header, rows[first:], _FACE_NAMES, is_picture),
    )
    if sound is None or (face is None and not is_video(rows[first].cell(sound))):
        raise DataError(f'{table}: needs the columns "audio" and "face", which name files, or one of videos. Add them.')
    speaker, split = header.find(_SPEAKER_NAMES), header.find(SPLIT_COLUMN_NAMES)
    if not header.cells:
        speaker = min({0, 1, 2} - {sound, face})
    traits = {
        column_name(cell): place
        for place, cell in enumerate(header.cells)
        if place not in (sound, face, speaker, split)
    }
    locator = Locator(table.parent)
    for row in (row for row in rows[first:] if row.cells != header.cells):
        if header.cells and any(row.cells[len(header.cells) :]):
            raise too_many_cells(table, row)
        names = [row.cell(sound), row.cell(face)]
        names = names[:1] if is_video(names[0]) and not names[1] else names
        paths = [locator.find(name) for name in names]
        if None in paths:
            lost = names[paths.index(None)]
            reason = f'{table.name}, row {row.number}: "{lost}" does not exist. Paths start at the table\'s folder.'
            yield Skipped(str(table.parent / names[0]), reason)
            continue
        recording, *picture = filter(None, paths)
        yield Clip(
            recording,
            next(iter(picture), None),
            row.cell(speaker),
            read_split(table, row, header, split) or default,
            traits={name: row.cell(place).casefold() for name, place in traits.items() if name and row.cell(place)},
        )


def _has_sound(name: str) -> bool:
    return is_sound(name) or is_video(name)


def _column(header: Row, rows: Sequence[Row], names: Sequence[str], fits: Callable[[str], bool]) -> int | None:
    """Of the columns that name files of a kind: the one with one of these `names`, or else the first."""
    fitting = {place for row in rows[:_HEADER_ROWS] for place, cell in enumerate(row.cells) if fits(cell)}
    named = header.find(names)
    return named if named in fitting else min(fitting, default=None)


def _stretch(row: Row) -> list[float] | None:
    """In a row of AVSpeech: the start, the end, and the face's centre."""
    if not re.fullmatch(r"[\w-]+", row.cell(0)) or any(row.cells[5:]):
        return None
    try:
        start, end, x, y = numbers = [float(row.cell(column).replace(",", ".")) for column in range(1, 5)]
    except ValueError:
        return None
    return numbers if 0 <= start < end < 1e6 and 0 <= x <= 1 and 0 <= y <= 1 else None


def _read_stretches(table: Path, rows: Sequence[Row], split: Split) -> Iterator[Clip | Skipped]:
    """A video is named ID, or holds [ID] in its name. One named ID_START... is already cut to that stretch."""
    whole, cut, absent = dict[str, Path](), defaultdict(list), 0
    for path in filter(is_video, walk_files(table.parent)):
        whole |= dict.fromkeys([path.stem, *re.findall(r"\[([\w-]+)\]", path.stem)], path)
        for match in re.finditer(r"[_-](\d+(\.\d+)?)(?=$|[_-])", path.stem):
            cut[path.stem[: match.start()]].append((float(match[1]), path))
    for row in rows:
        if not (numbers := _stretch(row)):
            # A title or a header has no row of figures.
            if sum(cell[:1].isdigit() for cell in row.cells) > 1:
                yield Skipped(f"{table}, row {row.number}", "is not an ID, a start, an end, x and y")
            continue
        name, (start, end, x, y) = row.cell(0), numbers
        if piece := next((path for begins, path in cut.get(name, ()) if abs(begins - start) < 1), None):
            yield Clip(piece, None, name, split, centre=(x, y))
        elif name in whole:
            yield Clip(whole[name], None, name, split, start, end - start, (x, y))
        else:
            absent += 1
    # The published list has millions of rows, and a user has few of its videos.
    if absent:
        yield Skipped(str(table), f"{absent:,} of its rows name a video that is not beside it or below")
