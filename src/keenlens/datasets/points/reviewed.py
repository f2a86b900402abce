"""Points placed in review, kept as a journal beside the data and applied whenever it is read."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from keenlens.datasets import journal
from keenlens.datasets.points.gather import distinct_names
from keenlens.datasets.points.marks import MOST_POINTS, number
from keenlens.datasets.points.records import PointSet, Scene, Subject, reordering
from keenlens.datasets.samples import Action
from keenlens.media.files import digest

KIND = "points"
_OUTCOMES = {"drop": "dropped", "label": "labelled", "confirm": "begun from proposals", "keep": "kept"}


@dataclass(frozen=True)
class Decision:
    """`subjects` have their points in the order of `names`. None leaves the labels as they are."""

    action: Action | None
    names: tuple[str, ...]
    subjects: tuple[Subject, ...] | None

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Decision:
        """Raises a built-in error if the fields are malformed."""
        names = tuple(name.strip() for name in fields["names"])
        action = journal.read_action(fields)
        if len(names) > MOST_POINTS or distinct_names(names) != names or not all(names):
            raise ValueError("each point needs a name of its own")
        if fields["points"] is None:
            return cls(action, names, None)
        subjects = (
            Subject(
                np.array([list(map(number, spot)) if spot else [np.nan] * 2 for spot in points]).reshape(len(names), 2),
                np.array(list(map(number, box))).reshape(4) if box else None,
            )
            for points, box in zip(fields["points"], fields["boxes"], strict=True)
        )
        return cls(action, names, tuple(subjects))

    def to_dict(self) -> dict[str, Any]:
        subjects = self.subjects or ()
        points = [[None if np.isnan(x) else [x, y] for x, y in one.points.round(2).tolist()] for one in subjects]
        return {
            "action": self.action,
            "names": self.names,
            "points": None if self.subjects is None else points,
            "boxes": [None if one.box is None else one.box.round(2).tolist() for one in subjects],
        }

    def applied_to(self, scene: Scene, names: tuple[str, ...]) -> Scene:
        scene = replace(scene, was=_signature(scene))
        if self.action is None or self.subjects is None:
            return replace(scene, action=self.action)
        subjects = tuple(map(reordering(self.names, names), self.subjects))
        return replace(scene, subjects=subjects, size=None, action=self.action)


def journal_path(source: Path) -> Path:
    return journal.writable_home(source, KIND)


def record(source: Path, scene: Scene, decision: Decision) -> None:
    entry = decision.to_dict() | {"was": _signature(scene)}
    journal.append(journal_path(source), [(scene.path, entry)], journal.base_folder(source))


def frames_folder(journal_file: Path) -> Path:
    """Where the labelled frames of videos are saved, in one folder a video."""
    return journal_file.with_suffix("")


def apply_decisions(labels: PointSet) -> PointSet:
    """A folder also has the frames that were labelled by reviewing one of its videos alone."""
    sources = (labels.source, *labels.videos)
    if not (journals := {path: base for one in sources for path, base in journal.find_journals(one, KIND).items()}):
        return labels
    entries = journal.read_latest(journals, lambda line: (Decision.from_dict(line), line["size"], line["was"]))
    names = distinct_names([*labels.names, *(name for decision, _, _ in entries.values() for name in decision.names)])
    labels = labels.with_names(names)
    scenes = {os.path.abspath(scene.path): scene for scene in labels.scenes}  # noqa: PTH100
    frames = {os.path.abspath(frames_folder(home)) for one in sources for home in journal.homes(one, KIND)}  # noqa: PTH100
    applied = Counter[str]()
    for place, (decision, size, was) in entries.items():
        if decision.action and (place in scenes or str(Path(place).parent.parent) in frames):
            scene = scenes.get(place, Scene(Path(place)))
            same_file = journal.same_file(scene.path, size)
            if current := same_file and (decision.action == "drop" or was == _signature(scene)):
                scenes[place] = decision.applied_to(scene, names)
            applied[decision.action if current else "lapsed"] += 1
    notes = journal.summarise("Review", journals, applied, _OUTCOMES)
    return replace(labels, scenes=tuple(scenes.values()), notes=(*labels.notes, *notes))


def _signature(scene: Scene) -> str:
    """Of the labels as their own file has them, before any decision."""
    numbers = np.concatenate([[], *(subject.points.ravel() for subject in scene.subjects or ())])
    return scene.was or digest(numbers[~np.isnan(numbers)].round(3).tobytes())[:12]
