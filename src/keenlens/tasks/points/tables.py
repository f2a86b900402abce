"""Placed points as tables: one row a subject for pictures, and DeepLabCut's one row a frame for a video."""

from collections import defaultdict
from collections.abc import Iterator

from keenlens.results import Placement, Placements

Row = list[object]


def picture_rows(result: Placements) -> Iterator[Row]:
    """A picture with no subject has a row with only its path."""
    columns = [f"{name}_{kind}" for name in result.names for kind in ("x", "y", "confidence")]
    yield ["path", "unsure", "left", "top", "right", "bottom", *columns]
    entries = by_input(result)
    for path in dict.fromkeys(result.pictures):
        yield from ([path, entry.unsure, *entry.box, *_cells(entry)] for entry in entries[path])
        if not entries[path]:
            yield [path, *[""] * (5 + len(columns))]


def video_tables(result: Placements) -> dict[str, Iterator[Row]]:
    entries = by_input(result)
    return {path: _video_rows(result, path, entries[path]) for path in result.videos}


def _video_rows(result: Placements, path: str, entries: list[Placement]) -> Iterator[Row]:
    """The time is the last column, so that a reader finds each point's three columns where it expects them."""
    seen = {(entry.frame, entry.subject or 0): entry for entry in entries if not entry.unsure}
    subjects = sorted({subject for _, subject in seen}) or [0]
    columns = [
        (subject, name, kind) for subject in subjects for name in result.names for kind in ("x", "y", "likelihood")
    ]
    yield ["scorer", *["keenlens"] * (len(columns) + 1)]
    if len(subjects) > 1:
        yield ["individuals", *(f"subject{subject}" for subject, _, _ in columns), "video"]
    yield ["bodyparts", *(name for _, name, _ in columns), "time"]
    yield ["coords", *(kind for _, _, kind in columns), "seconds"]
    empty = [""] * 3 * len(result.names)
    for frame, time in enumerate(result.videos[path]):
        present = (seen.get((frame, subject)) for subject in subjects)
        yield [frame, *(cell for entry in present for cell in (_cells(entry) if entry else empty)), time]


def by_input(result: Placements) -> dict[str, list[Placement]]:
    entries = defaultdict(list)
    for entry in result:
        entries[entry.path].append(entry)
    return entries


def _cells(entry: Placement) -> list[object]:
    return entry.points.astype(float).round(3).ravel().tolist()
