"""DeepLabCut's CSV: header rows of individuals, body parts and coordinates, then one row a picture."""

from collections import defaultdict
from pathlib import Path

from keenlens.datasets.delimited import column_name, parse_rows, read_text
from keenlens.datasets.points.marks import Entry, Marks, Place, Sheet, is_blank, place


def read_deeplabcut(path: Path) -> Sheet:
    rows = parse_rows(read_text(path), path)
    kinds = [column_name(row.cell(0)) for row in rows[:20]]
    end = kinds.index("coords")
    headers = dict(zip(kinds[:end], rows, strict=False))
    parts, individuals = headers["bodyparts"], headers.get("individuals")
    columns = [column for column, cell in enumerate(rows[end].cells) if cell.lower() == "x"]
    entries = []
    for row in rows[end + 1 :]:
        subjects: dict[str, dict[str, Place]] = defaultdict(dict)
        for column in columns:
            if not is_blank(x := row.cell(column)) and not is_blank(y := row.cell(column + 1)):
                try:
                    subjects[individuals.cell(column) if individuals else ""][parts.cell(column)] = place(x, y)
                except ValueError as error:
                    raise ValueError(f"row {row.number}: {error}") from error
        # The path is one cell, or one cell for each of its parts.
        name = "/".join(row.cells[: columns[0]])
        entries.append(Entry([name], [Marks(points) for points in subjects.values()] or None))
    return Sheet(entries, [parts.cell(column) for column in columns])
