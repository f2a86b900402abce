"""YOLO's pose labels: a YAML file, and one text file a picture with a row of fractions for each subject."""

import os
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from keenlens.datasets.delimited import read_text
from keenlens.datasets.points.marks import MOST_POINTS, Entry, Marks, Sheet, box_at, number, numbered, place
from keenlens.datasets.points.records import FRACTIONS
from keenlens.errors import DataError
from keenlens.media.files import walk_files

_MOST_VALUES = 1_000_000


def read_yolo(path: Path) -> Sheet:
    """The YAML's `path` is often another machine's, so the labels are looked for below the file itself."""
    try:
        settings = _load_yaml(read_text(path))
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
    count, numbers = map(int, settings["kpt_shape"])
    if not 0 < count <= MOST_POINTS or numbers not in (2, 3):
        raise ValueError(f"kpt_shape must be 1 to {MOST_POINTS:,} points, and 2 or 3 numbers")
    declared = settings.get("kpt_names") or []
    declared = next(iter(declared.values())) if isinstance(declared, dict) else declared
    names = [name for name in declared if isinstance(name, str)]
    names = names if len(names) == count else numbered(count)
    texts = [file for file in walk_files(path.parent) if file.suffix.lower() == ".txt"]
    entries = [entry for file in texts if (entry := _read_labels(file, path.parent, names, numbers))]
    mirror = tuple(map(int, settings.get("flip_idx") or ()))
    return Sheet(entries, names, mirror if sorted(mirror) == list(range(count)) else None)


def _load_yaml(text: str) -> Any:
    @cache
    def size(node: yaml.Node) -> int:
        """With every alias written out."""
        children = chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
        return 1 if isinstance(node, yaml.ScalarNode) else 1 + sum(map(size, children))

    if len(text) > _MOST_VALUES or ((root := yaml.compose(text, yaml.SafeLoader)) and size(root) > _MOST_VALUES):
        raise ValueError(f"it has over {_MOST_VALUES:,} characters, or its aliases expand to as many values")
    return yaml.safe_load(text)


def _read_labels(file: Path, root: Path, names: list[str], numbers: int) -> Entry | None:
    """None for a text file of another kind, such as a list of classes or a README."""
    rows = [line.split() for line in read_text(file).splitlines() if line.strip()]
    if rows and not rows[0][0].isdigit():
        return None
    subjects = []
    for row in rows:
        if len(row) != 5 + numbers * len(names):
            raise DataError(
                f"{file}: has a row of {len(row)} numbers, but kpt_shape asks for {5 + numbers * len(names)}. "
                "Correct the one that is wrong."
            )
        x, y, width, height, *flat = map(number, row[1:])
        seen = flat[2::3] if numbers == 3 else [1.0] * len(names)
        triples = zip(names, flat[::numbers], flat[1::numbers], seen, strict=True)
        points = {name: place(x, y, 0.5) for name, x, y, shown in triples if shown > 0 and (x > 0 or y > 0)}
        subjects.append(Marks(points, box_at(x - width / 2, y - height / 2, width, height)))
    parts = Path(os.path.relpath(file, root)).with_suffix("").parts
    beside_images = Path(*("images" if part.lower() == "labels" else part for part in parts))
    return Entry([str(beside_images), str(Path(*parts))], subjects, FRACTIONS)
