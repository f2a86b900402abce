"""Points placed in review, kept as a journal beside the data and applied whenever it is read."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from keenlens.datasets import journal
from keenlens.datasets.points.gather import distinct_names
from keenlens.datasets.points.marks import MOST_POINTS, number
from keenlens.datasets.points.records import PointSet, Scene, Subject
from keenlens.datasets.samples import Action
from keenlens.wording import count

KIND = "points"
_OUTCOMES = {"drop": "dropped", "label": "labelled", "confirm": "begun from proposals", "keep": "kept"}


@dataclass(frozen=True)
class Decision:
    """`subjects` have their points in the order of `names`. None leaves the labels as they are."""

    action: Action | None
    names: tuple[str, ...]
    subjects: tuple[Subject, ...] | None

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Decision":
        """Raises a built-in error if the fields are malformed."""
        names = tuple(name.strip() for name in fields["names"])
        if fields["action"] not in (None, *get_args(Action)):
            raise ValueError(f"the action {fields['action']} is unknown")
        if len(names) > MOST_POINTS or distinct_names(names) != names or not all(names):
            raise ValueError("each point needs a name of its own")
        if fields["points"] is None:
            return cls(fields["action"], names, None)
        subjects = (
            Subject(
                np.array([list(map(number, spot)) if spot else [np.nan] * 2 for spot in points]).reshape(len(names), 2),
                np.array(list(map(number, box))).reshape(4) if box else None,
            )
            for points, box in zip(fields["points"], fields["boxes"], strict=True)
        )
        return cls(fields["action"], names, tuple(subjects))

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
        if self.action is None or self.subjects is None:
            return replace(scene, action=self.action)
        own = replace(scene, subjects=self.subjects, size=None, action=self.action)
        return PointSet(scene.path, self.names, (own,)).with_names(names).scenes[0]


def journal_path(source: Path) -> Path:
    return journal.writable_home(source, KIND)


def record(source: Path, picture: Path, decision: Decision) -> None:
    journal.append(journal_path(source), [(picture, decision.to_dict())], journal.base_folder(source))


def apply_decisions(labels: PointSet) -> PointSet:
    if not (journals := journal.find_journals(labels.source, KIND)):
        return labels
    entries = journal.read_latest(journals, lambda fields: (Decision.from_dict(fields), fields["size"]))
    current = {
        path: decision
        for path, (decision, size) in entries.items()
        if decision.action and Path(path).is_file() and Path(path).stat().st_size == size
    }
    names = distinct_names([*labels.names, *(name for decision in current.values() for name in decision.names)])
    scenes = {os.path.abspath(scene.path): scene for scene in labels.with_names(names).scenes}  # noqa: PTH100
    own_frames = [os.path.abspath(frames_folder(home)) for home in journal.homes(labels.source, KIND)]  # noqa: PTH100
    applied = Counter[str]()
    for path, decision in current.items():
        if path in scenes or str(Path(path).parent.parent) in own_frames:
            scenes[path] = decision.applied_to(scenes.get(path, Scene(Path(path))), names)
            applied[str(decision.action)] += 1
    notes = []
    if summary := ", ".join(f"{applied[key]:,} {outcome}" for key, outcome in _OUTCOMES.items() if applied[key]):
        notes.append(f"Review applied from {', '.join(map(str, journals))}: {summary}.")
    if outdated := sum(bool(decision.action) for decision, _ in entries.values()) - len(current):
        notes.append(f"{count(outdated, 'decision')} not applied, as the picture has changed or gone since.")
    mirror = labels.mirror if names == labels.names else None
    return replace(labels, names=names, scenes=tuple(scenes.values()), notes=(*labels.notes, *notes), mirror=mirror)


def frames_folder(journal_file: Path) -> Path:
    """Where the labelled frames of videos are saved, in one folder a video."""
    return journal_file.with_suffix("")
