"""A review of point labels: which pictures to show, and the decisions made so far."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from keenlens.datasets.points import PointSet, Scene, Subject
from keenlens.datasets.points.gather import distinct_names
from keenlens.datasets.points.records import reordering
from keenlens.datasets.points.reviewed import Decision, frames_folder, journal_path, record
from keenlens.errors import DataError, UsageError
from keenlens.media.decode import load_picture
from keenlens.media.thumbnails import make_thumbnail
from keenlens.model.file import open_model
from keenlens.model.run_folder import read_metrics
from keenlens.results.cleaning import Finding, messages_by_picture
from keenlens.storage import write_whole
from keenlens.tasks.points.candidates import choose_candidates
from keenlens.tasks.points.doubts import expect_from_shape, find_faults
from keenlens.tasks.points.stages import stages_of
from keenlens.tasks.points.study import study_points

_SHOWN_SIDE = 2400


@dataclass
class Card:
    """`proposal` is a model's subjects, if it was asked. A frame's JPEG `content` is saved when it is labelled."""

    scene: Scene
    title: str
    queue: str
    message: str = ""
    proposal: tuple[Subject, ...] | None = None
    content: bytes | None = None


@dataclass
class Desk:
    """Points are in the order of `names`, which only ever grows."""

    labels: PointSet
    names: tuple[str, ...]
    cards: list[Card]

    @property
    def corrected(self) -> int:
        return sum(card.scene.action is not None for card in self.cards)

    @property
    def journal(self) -> Path:
        return journal_path(self.labels.source)

    def summary(self) -> dict[str, Any]:
        cards = [{"queue": card.queue, "action": card.scene.action} for card in self.cards]
        return {"name": self.labels.source.resolve().name, "names": self.names, "cards": cards}

    def picture(self, row: int) -> bytes:
        card = self.cards[row]
        return make_thumbnail(load_picture(card.content or card.scene.path, _SHOWN_SIDE // 2).image, _SHOWN_SIDE)

    def describe(self, row: int) -> dict[str, Any]:
        card = self.cards[row]
        size = load_picture(card.content or card.scene.path, least_side=1).size
        scene = card.scene.fitted(size)
        proposed = scene.subjects is None and bool(card.proposal)
        shown = Decision(scene.action, self.names, (card.proposal if proposed else scene.subjects) or ())
        return shown.to_dict() | {
            "row": row,
            "title": card.title,
            "message": card.message,
            "size": size,
            "proposed": proposed,
            "labelled": scene.subjects is not None,
        }

    def decide(self, row: int, decision: Decision) -> None:
        card = self.cards[row]
        if decision.names[: len(self.names)] != self.names:
            raise UsageError("The points' names have changed in another tab. Reload the page.")
        self.names = decision.names
        proposed = card.scene.action == "confirm" or (card.scene.subjects is None and card.proposal)
        if decision.action == "label" and proposed:
            decision = replace(decision, action="confirm")
        if card.content and not card.scene.path.exists():
            write_whole(card.scene.path, card.content)
        record(self.labels.source_of(card.scene), card.scene, decision)
        card.scene = decision.applied_to(card.scene, self.names)


def review(labels: PointSet, run: Path | None, model: Path | None) -> Desk:
    """The findings are those of `run`, or else of the labels' shapes. `model` proposes points."""
    stages = stages_of(open_model(model, "points")) if model else None
    stages = None if stages and stages.needs_boxes else stages
    known = tuple(stages.model.metadata.labels) if stages else ()
    labels = labels.with_names(distinct_names([*labels.names, *known]))
    source, messages = labels.source, messages_by_picture(_findings(labels, run))
    decided = {one.path.absolute(): one for one in labels.scenes if one.subjects is not None or one.action}
    doubted = [decided.pop(path) for path in messages if path in decided and not decided[path].action]
    cards = [Card(one, _title(one), "findings", messages[one.path.absolute()]) for one in doubted]
    scenes = {scene.path: scene for scene in labels.scenes if scene.subjects is None and not scene.action}
    boxed, reorder = stages is not None and not stages.details.single, reordering(known, labels.names)
    for one in choose_candidates(list(scenes), labels.videos, frames_folder(journal_path(source)), stages):
        proposal = tuple(
            reorder(Subject(found.points[:, :2].astype(float), found.box if boxed else None))
            for found in one.proposal or ()
        )
        cards.append(Card(scenes.get(one.path, Scene(one.path)), one.title, "unlabelled", "", proposal, one.content))
    cards += [Card(scene, _title(scene), "labelled") for scene in decided.values()]
    if not cards:
        raise DataError(f"{source}: has no readable picture or video. Give a folder that holds some.")
    return Desk(labels, labels.names, cards)


def _title(scene: Scene) -> str:
    return "/".join(scene.path.parts[-2:])


def _findings(labels: PointSet, run: Path | None) -> list[Finding]:
    if run:
        return [Finding(**one) for one in read_metrics(run)["findings"]]
    if any(subject.labelled.any() for scene in labels.scenes if scene.usable for subject in scene.subjects or ()):
        return find_faults(study := study_points(labels), expect_from_shape(study))
    return []
