"""Reading transcriptions, in any of the formats in `formats.FORMATS`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from keenlens.datasets.locate import some_of_each_suffix
from keenlens.datasets.samples import SPLIT_NAMES
from keenlens.datasets.table import TABLE_SUFFIXES
from keenlens.datasets.text.formats import FORMATS, TABLE, format_of, glance_at_table
from keenlens.datasets.text.gather import gather
from keenlens.datasets.text.records import Line, LineSet, Place
from keenlens.datasets.text.reviewed import apply_decisions, journals_of
from keenlens.errors import DataError
from keenlens.media.files import is_picture, require_path, walk_files
from keenlens.media.pages import is_pdf

__all__ = ["Line", "LineSet", "Place", "holds_text", "read_lines"]


def holds_text(source: Path, files: Sequence[Path]) -> bool:
    """Whether `source`, which has these `files`, is labelled with text or is nothing but PDFs."""
    tried = some_of_each_suffix(files)
    if any(kind.fits(path) for kind in FORMATS if kind is not TABLE for path in tried):
        return True
    for table in filter(None, map(glance_at_table, tried)):
        # Beside class folders, a table of names that all differ is more likely to hold credits or notes.
        if not table.predicted and (table.names_text or (table.looks_like_text and not _in_classes(source, files))):
            return True
    return bool(journals_of(source, files)) or (not any(map(is_picture, files)) and any(map(is_pdf, files)))


def read_lines(source: Path) -> LineSet:
    """Read a label file, a scan or a folder of both, with the decisions made in review."""
    require_path(source)
    files = list(walk_files(source)) if source.is_dir() else [source]
    kinds = {path: kind for path in files if (kind := format_of(path))}
    if not kinds and source.is_file() and not (is_picture(source) or is_pdf(source)):
        if source.suffix.lower() not in TABLE_SUFFIXES:
            raise DataError(f"{source}: holds no transcriptions. Give {', '.join(kind.name for kind in FORMATS)}.")
        kinds = {source: TABLE}
    # Beside labels that are plainly text, a table that does not say so may hold credits or notes.
    vague = [path for path, kind in kinds.items() if kind is TABLE and not _says_text(path)]
    vague = vague if len(vague) < len(kinds) else []
    labels = gather(source, {path: kind for path, kind in kinds.items() if path not in vague}, files)
    labels = replace(labels, notes=tuple(f'{path} was not read, as it has no column "text".' for path in vague))
    if labels.skipped and not any(line.usable for line in labels.lines):
        raise DataError(f"{labels.skipped[0].path}: {labels.skipped[0].reason.rstrip('.')}. No line can be used.")
    return apply_decisions(labels, files)


def _says_text(path: Path) -> bool:
    """By its header, or by being named for a split."""
    table, words = glance_at_table(path), re.findall("[a-z]+", path.stem.lower())
    return (table is not None and table.names_text) or not SPLIT_NAMES.keys().isdisjoint(words)


def _in_classes(source: Path, files: Sequence[Path]) -> bool:
    """Whether the pictures lie in several folders, apart from those of splits."""
    below = {path.parent.parts[len(source.parts) :] for path in filter(is_picture, files)}
    return len({next((part for part in parts if part.lower() not in SPLIT_NAMES), "") for parts in below} - {""}) > 1
