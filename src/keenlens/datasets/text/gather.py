"""Joining files of transcriptions into one set: finding their pictures, and telling splits."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from keenlens.datasets.journal import base_folder
from keenlens.datasets.locate import Locator, missing_picture, split_by_names, surest_finds
from keenlens.datasets.text.formats import FORMATS, SIDECAR, Format
from keenlens.datasets.text.records import Line, LineSet, fault_in
from keenlens.media.files import is_picture
from keenlens.media.pages import is_pdf
from keenlens.results import Skipped

_VARIANT = re.compile(r"(\.nrm|\.bin)?\.\w+$", re.IGNORECASE)


def gather(source: Path, files: Mapping[Path, Format], others: Sequence[Path]) -> LineSet:
    """The pictures among the `others` that no file names are not transcribed yet."""
    root = base_folder(source)
    locator = Locator(root, pictures=lambda name: is_picture(name) or is_pdf(name))
    anywhere = cache(locator.find_picture)
    entries = [
        (file, kind, entry, (locator.find_beside if kind is SIDECAR else anywhere)(tuple(entry.names), file))
        for file, kind in sorted(files.items(), key=lambda pair: FORMATS.index(pair[1]))
        for entry in kind.read(file)
    ]
    surest = surest_finds(found for *_, found in entries)
    lines, faults, read_as = dict[str, Line](), dict[str, str](), dict[Path, Format]()
    for file, kind, entry, found in entries:
        if found is None or found not in surest:
            missing = missing_picture(file, next(filter(None, entry.names), ""))
            faults[missing.path] = missing.reason
            continue
        if read_as.setdefault(found.path, kind) != kind:
            continue
        split = entry.split or split_by_names(file, found.path, root, sidecar=kind.sidecar)
        line = Line(found.path, text := entry.text.strip() or None, split, entry.group, entry.place, was=text)
        earlier = lines.setdefault(line.name, line)
        if fault := entry.fault or fault_in(text or ""):
            faults[line.name] = fault
        elif text and earlier.text not in (None, text):
            faults[line.name] = f'is transcribed both as "{earlier.text}" and as "{text}". Keep one'
        elif text and (earlier.text is None or earlier.split == "train"):
            lines[line.name] = line
    named = {_without_variant(path) for path in read_as}
    for path in sorted(others, key=lambda path: ".bin." in path.name.lower()):
        if (is_picture(path) or is_pdf(path)) and _without_variant(path) not in named:
            lines[str(path)] = Line(path, split=split_by_names(path, path, root, sidecar=True))
            named |= {_without_variant(path)} if ".nrm." in path.name.lower() else set()
    kept = [line for name, line in lines.items() if name not in faults]
    if len({line.split for line in kept}) == 1:
        kept = [replace(line, split="train") for line in kept]
    return LineSet(source, tuple(kept), tuple(Skipped(*pair) for pair in faults.items()))


def _without_variant(path: Path) -> str:
    """The same for X.nrm.png and X.bin.png."""
    return _VARIANT.sub(lambda match: "" if match[1] else match[0], os.path.abspath(path))  # noqa: PTH100
