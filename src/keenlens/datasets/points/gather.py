"""Joining label files into one set: finding their pictures, agreeing the points' names, and telling splits."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from keenlens.datasets.journal import base_folder
from keenlens.datasets.locate import Locator, missing_picture, split_by_names, surest_finds
from keenlens.datasets.points.marks import MOST_POINTS, Marks, Sheet
from keenlens.datasets.points.records import PointSet, Scene, Subject, name_key
from keenlens.errors import DataError
from keenlens.results import Skipped


def gather(source: Path, sheets: dict[Path, Sheet], *, sidecar: bool) -> PointSet:
    names = _agree_names(source, sheets)
    columns = {name_key(name): column for column, name in enumerate(names)}
    column_of = cache(lambda name: columns[name_key(name)])

    def subject(marks: Marks) -> Subject:
        points = np.full((len(names), 2), np.nan)
        points[list(map(column_of, marks.points))] = np.reshape(list(marks.points.values()), (-1, 2))
        sized = marks.box is not None and marks.box[2] > marks.box[0] and marks.box[3] > marks.box[1]
        return Subject(points, np.array(marks.box) if sized else None)

    root = base_folder(source)
    locator, scenes, skipped = Locator(root), dict[Path, Scene](), []
    located = [
        (file, one, locator.find_picture(one.names, file)) for file, sheet in sheets.items() for one in sheet.entries
    ]
    surest = surest_finds(found for _, _, found in located)
    for file, entry, found in located:
        if found is None or found not in surest:
            skipped.append(missing_picture(file, next(iter(entry.names), "")))
        elif entry.fault:
            skipped.append(Skipped(str(found.path), entry.fault))
        else:
            path, subjects = found.path, None if entry.subjects is None else tuple(map(subject, entry.subjects))
            split = entry.split or split_by_names(file, path, root, sidecar=sidecar)
            scene = Scene(path, subjects, split, entry.group, entry.size)
            scenes[path] = _merge(scenes[path], scene) if path in scenes else scene
    if len({scene.split for scene in scenes.values()}) == 1:
        scenes = {path: replace(scene, split="train") for path, scene in scenes.items()}
    mirror = next((one.mirror for one in sheets.values() if one.mirror and tuple(one.names) == names), None)
    return PointSet(source, names, tuple(scenes.values()), tuple(skipped), mirror=mirror)


def _agree_names(source: Path, sheets: dict[Path, Sheet]) -> tuple[str, ...]:
    """In the declared order, then as they first occur. Numbers are put in their own order."""
    counted = {len(sheet.names): file for file, sheet in sheets.items() if sheet.names and sheet.names[0] == "0"}
    if len(counted) > 1:
        (few, first), (many, second) = min(counted.items()), max(counted.items())
        raise DataError(f"{first}: has {few} points, but {second} has {many}. Keep one layout in a data set.")
    declared = [name for sheet in sheets.values() for name in sheet.names]
    used = (
        name
        for one in sheets.values()
        for entry in one.entries
        for marks in entry.subjects or ()
        for name in marks.points
    )
    names = distinct_names([*declared, *used])
    if len(names) > MOST_POINTS:
        raise DataError(f"{source}: names {len(names):,} points, and the limit is {MOST_POINTS:,}. Label fewer.")
    if all(name.isascii() and name.isdigit() for name in names):
        return tuple(sorted(map(name_key, names), key=lambda name: (len(name), name)))
    return names


def distinct_names(names: Iterable[str]) -> tuple[str, ...]:
    """The first spelling of each."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        spellings.setdefault(name_key(name), name)
    return tuple(spellings.values())


def _merge(earlier: Scene, later: Scene) -> Scene:
    """A picture that is named twice has the subjects of both, each once, and is held out if either says so."""
    if earlier.subjects is None or later.subjects is None:
        return earlier if later.subjects is None else later
    known = {subject.points.tobytes() for subject in earlier.subjects}
    added = (subject for subject in later.subjects if subject.points.tobytes() not in known)
    return replace(
        earlier, subjects=(*earlier.subjects, *added), split=later.split if earlier.split == "train" else earlier.split
    )
