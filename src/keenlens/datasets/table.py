"""A table of paths and labels, with optional split and group columns."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from keenlens.datasets.delimited import Row, column_name, parse_rows, read_text
from keenlens.datasets.locate import Locator
from keenlens.datasets.samples import SPLIT_NAMES, Dataset, Sample, Split
from keenlens.errors import DataError
from keenlens.media.files import is_picture
from keenlens.results import Skipped

TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}

# In order of preference, as `column_name` spells them.
PATH_NAMES = (
    "path",
    "filepath",
    "imagepath",
    "file",
    "filename",
    "fname",
    "image",
    "imagename",
    "picture",
    "photo",
    "img",
    "name",
)
PLURAL_LABEL_NAMES = ("labels", "tags", "classes", "categories")
LABEL_NAMES = ("label", *PLURAL_LABEL_NAMES, "class", "classname", "category", "tag", "species", "target")
SPLIT_COLUMN_NAMES = ("split", "set", "subset", "partition", "isvalid")
GROUP_NAMES = ("group", "groupid", "patient", "patientid", "subject", "subjectid", "site", "siteid")

_FLAGS = {
    "1": True,
    "1.0": True,
    "true": True,
    "yes": True,
    "0": False,
    "0.0": False,
    "false": False,
    "no": False,
    "": False,
}


@dataclass(frozen=True)
class _Columns:
    """`label` is None where each label has its own column of ones and zeros, listed in `flags`."""

    header: Row
    path: int
    label: int | None
    split: int | None
    group: int | None
    flags: tuple[int, ...] = ()


def read_table(table: Path) -> Dataset:
    locator = Locator(table.parent)
    columns, rows = _find_columns(table, parse_rows(read_text(table), table), locator)
    samples: dict[Path, Sample] = {}
    skipped = []
    for row, labels in zip(rows, _read_labels(rows, columns), strict=True):
        name = row.cell(columns.path)
        if columns.header.cells and any(row.cells[len(columns.header.cells) :]):
            raise too_many_cells(table, row)
        if (path := locator.find(name)) is None:
            reason = f'{table.name}, row {row.number}: "{name}" does not exist. '
            reason += "Paths are read relative to the table's folder."
            skipped.append(Skipped(str(table.parent / name), reason))
            continue
        sample = Sample(
            path,
            labels,
            read_split(table, row, columns.header, columns.split) or "train",
            row.cell(columns.group) or None,
        )
        if earlier := samples.get(path):
            if earlier.split != sample.split:
                raise DataError(f'{table}, row {row.number}: "{name}" is in two splits. Keep it in one.')
            sample = replace(earlier, labels=tuple(dict.fromkeys((*(earlier.labels or ()), *labels))))
        samples[path] = sample
    if not samples:
        raise DataError(skipped[0].reason if skipped else f"{table}: has no rows. List one picture a row.")
    return Dataset(table, _settle_empty_labels(tuple(samples.values()), columns), tuple(skipped))


def _find_columns(table: Path, rows: list[Row], locator: Locator) -> tuple[_Columns, list[Row]]:
    """The header is the last wide row before the first that names a picture; anything above is a title."""
    first, path = next(
        (
            (index, column)
            for index, row in enumerate(rows[:100])
            for column, cell in enumerate(row.cells)
            if is_picture(cell) or locator.is_file(cell)
        ),
        (None, 0),
    )
    if first is None:
        raise DataError(f'{table}: no picture is named in it. It needs a column "path" and a column "label".')
    wide = [index for index in range(first) if sum(map(bool, rows[index].cells)) > 1]
    named = [index for index in wide if {*map(column_name, rows[index].cells)} & {*PATH_NAMES, *LABEL_NAMES}]
    start = (named or wide or [-1])[-1]
    header = rows[start] if start >= 0 else Row(0, ())
    body = [row for row in rows[start + 1 if start >= 0 else first :] if row.cells != header.cells]
    if (named_path := header.find(PATH_NAMES)) is not None and locator.find(rows[first].cell(named_path)):
        path = named_path
    columns = _Columns(
        header, path, header.find(LABEL_NAMES), header.find(SPLIT_COLUMN_NAMES), header.find(GROUP_NAMES)
    )
    return (columns if columns.label is not None else _infer_labels(table, columns, body)), body


def _infer_labels(table: Path, columns: _Columns, rows: list[Row]) -> _Columns:
    others = [
        column
        for column in range(max(len(row.cells) for row in rows))
        if column not in (columns.path, columns.split, columns.group)
        and any(row.cell(column) for row in rows)
        and (columns.header.cell(column) or not columns.header.cells)
    ]
    if len(others) == 1:
        return replace(columns, label=others[0])
    if columns.header.cells and others and all(row.cell(column).lower() in _FLAGS for row in rows for column in others):
        return replace(columns, flags=tuple(others))
    raise DataError(
        f"{table}: cannot tell which column holds the labels. "
        'Add a header row that names the columns "path" and "label" (and "split" and "group", if any).'
    )


def _read_labels(rows: list[Row], columns: _Columns) -> list[tuple[str, ...]]:
    if columns.label is None:
        return [
            tuple(columns.header.cell(column) for column in columns.flags if _FLAGS[row.cell(column).lower()])
            for row in rows
        ]
    cells = [row.cell(columns.label) for row in rows]
    separators = _label_separators(set(cells), column_name(columns.header.cell(columns.label)) in PLURAL_LABEL_NAMES)
    return [tuple(dict.fromkeys(filter(None, map(str.strip, re.split(separators, cell))))) for cell in cells]


def _label_separators(cells: set[str], plural: bool) -> str:
    """A comma or a space may be part of one label ("Paris, Texas"), so it separates only on evidence."""
    if any(";" in cell or "|" in cell for cell in cells):
        return "[;|]"

    def parts_stand_alone(separator: str) -> list[bool]:
        return [part.strip() in cells for cell in cells if separator in cell for part in cell.split(separator)]

    if any("," in cell for cell in cells) and (plural or any(parts_stand_alone(","))):
        return ","
    alone = parts_stand_alone(" ")
    return " " if alone and (all(alone) or (plural and any(alone))) else "[;|]"


def too_many_cells(table: Path, row: Row) -> DataError:
    return DataError(
        f"{table}, row {row.number}: has more cells than the header. "
        "Put quotation marks around a cell that contains the separator."
    )


def read_split(table: Path, row: Row, header: Row, column: int | None) -> Split | None:
    value = row.cell(column).lower()
    if column_name(header.cell(column)) == "isvalid" and value in _FLAGS:
        return "val" if _FLAGS[value] else "train"
    if value and value not in SPLIT_NAMES:
        raise DataError(f'{table}, row {row.number}: the split "{value}" is unknown. Use train, val or test.')
    return SPLIT_NAMES.get(value)


def _settle_empty_labels(samples: tuple[Sample, ...], columns: _Columns) -> tuple[Sample, ...]:
    """An empty cell means "no label applies" in a table of tags, and "not labelled yet" in one of classes."""
    label_sets = {sample.labels for sample in samples if sample.labels}
    plural = column_name(columns.header.cell(columns.label)) in PLURAL_LABEL_NAMES
    if columns.flags or plural or len(label_sets) == 1 or any(len(labels) > 1 for labels in label_sets):
        return samples
    return tuple(sample if sample.labels else replace(sample, labels=None) for sample in samples)
