"""A set of point labels with its pictures opened: every subject as one row of a few arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from keenlens.audit.partition import Pool
from keenlens.audit.sketches import find_copies, sketch
from keenlens.datasets.points import PointSet, Scene
from keenlens.errors import DataError, PictureError
from keenlens.media.decode import load_picture
from keenlens.media.files import digest, read_file
from keenlens.progress import map_on_cores
from keenlens.results import Skipped
from keenlens.tasks.points.groups import Groups, find_groups
from keenlens.tasks.points.layout import Face, recognise_face
from keenlens.tasks.points.shapes import (
    box_around,
    centres,
    distances,
    extent,
    into_box,
    longer_side,
    out_of_box,
    sides,
)
from keenlens.tasks.points.symmetry import mirror_pairs

_SKETCHING_SIDE = 128
# A lone point with no box is seen with this share of the picture's shorter side around it.
_LONE_POINT = 0.25
# A stray label widens a box only up to this many times the picture.
_BEYOND = 1.5


@dataclass(frozen=True)
class Study:
    """`scenes` are the readable, labelled pictures, in their own pixels. A row is one subject of one of them."""

    labels: PointSet
    scenes: list[Scene]
    digests: list[str]
    sketches: np.ndarray
    unreadable: list[Skipped]

    @cached_property
    def scene_of(self) -> np.ndarray:
        """int [n]."""
        return np.repeat(np.arange(len(self.scenes)), [len(scene.subjects or ()) for scene in self.scenes])

    @cached_property
    def points(self) -> np.ndarray:
        """[n, K, 2], with NaN where unlabelled."""
        return np.array([subject.points for scene in self.scenes for subject in scene.subjects or ()])

    @cached_property
    def given_boxes(self) -> np.ndarray:
        """[n, 4], with NaN where the labels have none."""
        boxes = (subject.box for scene in self.scenes for subject in scene.subjects or ())
        return np.array([np.full(4, np.nan) if box is None else box for box in boxes])

    @cached_property
    def boxed(self) -> np.ndarray:
        return ~np.isnan(self.given_boxes[:, 0])

    @cached_property
    def pictures(self) -> np.ndarray:
        """[n, 4]: the box of each subject's whole picture."""
        return np.array([(0, 0, *(scene.size or ())) for scene in self.scenes])[self.scene_of] - 0.5

    @cached_property
    def extents(self) -> np.ndarray:
        """[n, 4]: the box around the labelled points, widened where too few are labelled to show the size."""
        inside = out_of_box(into_box(self.points, self.pictures).clip(-_BEYOND, _BEYOND), self.pictures)
        boxes, counts = extent(inside), (~np.isnan(self.points[..., 0])).sum(1)
        shares = longer_side(boxes) / (shorter := sides(self.pictures).min(1))
        usual = float(np.median(shares[shares > 0])) if (shares > 0).any() else self._lone_share(centres(boxes))
        few = (counts <= max(1, counts.max() // 2)) | (shares == 0)
        least = np.where(few, usual * shorter, longer_side(boxes) / 8)
        return box_around(centres(boxes), np.maximum(sides(boxes), least[:, None]))

    def _lone_share(self, spots: np.ndarray) -> float:
        """Lone points [n, 2] that stand close together, as cells do, get boxes small enough to tell them apart."""
        shares = [_LONE_POINT]
        for scene in np.flatnonzero(np.bincount(self.scene_of) > 1)[:100].tolist():
            rows = self.rows_in(scene)[:1000]
            nearest = np.sort(distances(spots[rows, None], spots[rows]), 1)[:, 1]
            shares += (nearest[nearest > 0] / sides(self.pictures[rows[0]]).min()).tolist()
        return min(1.5 * float(np.quantile(shares, 0.1)), _LONE_POINT)

    @cached_property
    def boxes(self) -> np.ndarray:
        """[n, 4]: the given box, or else the extent."""
        return np.where(self.boxed[:, None], self.given_boxes, self.extents)

    @cached_property
    def marked(self) -> np.ndarray:
        """bool [n]: the subjects that have any point."""
        return ~np.isnan(self.points).all((1, 2))

    @cached_property
    def face(self) -> Face | None:
        return recognise_face(self.points[self.marked])

    @property
    def eye_corners(self) -> list[int] | None:
        return list(self.face.outer_eye_corners) if self.face else None

    @cached_property
    def mirror(self) -> np.ndarray | None:
        stated = self.labels.mirror
        if stated and stated != tuple(range(len(stated))):
            return np.array(stated)
        return mirror_pairs(self.labels.names, self.points[self.marked])

    @cached_property
    def copies(self) -> np.ndarray:
        """int [scenes]."""
        return find_copies(self.digests, self.sketches)

    @property
    def pool(self) -> Pool:
        return Pool(
            names=[str(scene.path) for scene in self.scenes],
            digests=self.digests,
            splits=np.array([scene.split for scene in self.scenes]),
            held_out_split=self.labels.held_out_split,
            kin=self.groups.kin,
            groups=self.groups.numbers,
            proposed=np.array([scene.action == "confirm" for scene in self.scenes]),
            blank=~np.isin(np.arange(len(self.scenes)), self.scene_of[self.marked]),
            noun="picture",
            subject="person or photo",
            together="person, photo or stretch of video",
        )

    @cached_property
    def groups(self) -> Groups:
        return find_groups(self.scenes, self.copies)

    @property
    def skipped(self) -> list[Skipped]:
        return [*self.labels.skipped, *self.labels.unusable, *self.unreadable]

    def rows_in(self, scene: int) -> np.ndarray:
        return np.arange(*np.searchsorted(self.scene_of, (scene, scene + 1)))

    def rows_of(self, scenes: np.ndarray) -> np.ndarray:
        """The subjects in the pictures that bool `scenes` marks."""
        return np.flatnonzero(scenes[self.scene_of])


def study_points(labels: PointSet) -> Study:
    usable = [scene for scene in labels.scenes if scene.usable]
    outcomes = list(map_on_cores(_open, usable, f"Opening {len(usable):,} pictures"))
    unreadable = [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    opened = [outcome for outcome in outcomes if not isinstance(outcome, Skipped)]
    if not any(subject.labelled.any() for scene, _, _ in opened for subject in scene.subjects or ()):
        cause = f" {unreadable[0].path} {unreadable[0].reason.rstrip('.')}." if unreadable else ""
        raise DataError(
            f"{labels.source}: has no readable picture with points on it.{cause} "
            "To place some, run: keenlens review DATA --task points"
        )
    scenes, digests, sketches = zip(*opened, strict=True)
    return Study(labels, list(scenes), list(digests), np.array(sketches), unreadable)


def _open(scene: Scene) -> tuple[Scene, str, np.ndarray] | Skipped:
    try:
        picture = load_picture(content := read_file(scene.path), _SKETCHING_SIDE)
        scene = scene.fitted(picture.size)
    except PictureError as error:
        return Skipped(str(scene.path), str(error))
    spots = np.concatenate([np.full((1, 2), np.nan), *(subject.points for subject in scene.subjects or ())])
    region = extent(spots) * picture.image.width / picture.size[0]
    if not sides(region).min() > 8:
        region = np.array([0, 0, *picture.image.size])
    return scene, digest(content), sketch(picture.image, region)
