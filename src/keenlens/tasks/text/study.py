"""A set of transcriptions with its pictures opened."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from keenlens.audit.partition import Pool
from keenlens.audit.sketches import find_copies, sketch
from keenlens.datasets.splits import join_groups, link_equal
from keenlens.datasets.text import Line, LineSet
from keenlens.errors import DataError, PictureError
from keenlens.results import Skipped
from keenlens.tasks.text.line_pictures import LinePictures, show_line, visit
from keenlens.tasks.text.script import unify_marks
from keenlens.training.pictures import staying_readable
from keenlens.wording import count

# Lines of one page, or with one text, stay on one side of a split only while they are at most this share of the set.
_LARGEST_GROUP = 1 / 8


@dataclass(frozen=True)
class Glance:
    """`aspect` is width over height, `paper` the median colour, and `colour` how far pixels are from grey."""

    digest: str
    aspect: float
    paper: np.ndarray
    colour: float
    sketch: np.ndarray


@dataclass(frozen=True)
class Study:
    """Row i is `lines[i]`, whose text is `texts[i]` with one spelling for each letter."""

    labels: LineSet
    lines: list[Line]
    glances: list[Glance]
    unreadable: list[Skipped]
    _pictures: LinePictures = field(default_factory=LinePictures)

    @cached_property
    def texts(self) -> list[str]:
        return unify_marks([line.text or "" for line in self.lines])

    @cached_property
    def aspects(self) -> np.ndarray:
        return np.array([glance.aspect for glance in self.glances])

    @property
    def skipped(self) -> list[Skipped]:
        return [*self.labels.skipped, *self.labels.unusable, *self.unreadable]

    @cached_property
    def copies(self) -> np.ndarray:
        """int [n]. Lines that differ in one letter look alike, so only identical files may differ in their text."""
        digests = [glance.digest for glance in self.glances]
        alike = find_copies(digests, np.array([glance.sketch for glance in self.glances])).tolist()
        return join_groups(len(digests), link_equal(digests) + link_equal(list(zip(alike, self.texts, strict=True))))

    @cached_property
    def pool(self) -> Pool:
        lines = self.lines
        links = link_equal(self.copies.tolist()) + link_equal([one.group and one.group.casefold() for one in lines])
        kin = groups = join_groups(len(lines), links)
        for names in ([line.place and (line.path, line.place.page) for line in lines], self.texts):
            joined = join_groups(len(lines), tried := links + link_equal(names))
            if np.bincount(joined).max() <= max(2, _LARGEST_GROUP * len(lines), int(np.bincount(groups).max())):
                links, groups = tried, joined
        return Pool(
            names=[line.name for line in lines],
            digests=[glance.digest for glance in self.glances],
            splits=np.array([line.split for line in lines]),
            held_out_split=self.labels.held_out_split,
            kin=kin,
            groups=groups,
            proposed=np.array([line.action == "confirm" for line in lines]),
            blank=np.zeros(len(lines), bool),
            noun="line",
            subject="picture or group",
            together="group and set of copies",
        )

    def picture(self, row: int) -> Image.Image:
        with staying_readable(self.lines[row].path):
            return self._pictures.of(self.lines[row])

    def thumbnail(self, name: Path) -> bytes:
        return show_line(self.picture(self._rows[str(name)]))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {line.name: row for row, line in enumerate(self.lines)}

    def visit[Result](self, rows: np.ndarray, work: Callable[[int, Image.Image], Result], title: str) -> list[Result]:
        """What `work` makes of each of these rows' pictures."""
        results = []
        for line, result in visit([self.lines[row] for row in rows], lambda at, image, _: work(rows[at], image), title):
            if isinstance(result, PictureError):
                raise DataError(f"{line.name}: {result}. It must stay readable, on every machine that trains.")
            results.append(result)
        return results


def study_lines(labels: LineSet) -> Study:
    usable = [line for line in labels.lines if line.usable]
    seen = list(visit(usable, lambda _, image, identity: _glance(image, identity), f"Opening {len(usable):,} lines"))
    unreadable = [Skipped(line.name, str(result)) for line, result in seen if isinstance(result, PictureError)]
    if not (opened := [(line, result) for line, result in seen if isinstance(result, Glance)]):
        if unreadable:
            raise DataError(f"{unreadable[0].path}: {unreadable[0].reason.rstrip('.')}. No line can be used.")
        raise DataError(
            f"{labels.source}: has {count(len(labels.lines), 'picture')} and no transcription. "
            "Put each one's text in X.gt.txt or a table, or type it with keenlens review --task text."
        )
    return Study(labels, [line for line, _ in opened], [glance for _, glance in opened], unreadable)


def _glance(image: Image.Image, identity: str) -> Glance:
    sample = np.asarray(image.resize((24, 12), Image.Resampling.NEAREST), np.float32).reshape(-1, 3)
    paper, whole = np.sort(sample, 0)[len(sample) // 2], np.array([0, 0, *image.size]) - 0.5
    return Glance(
        identity, image.width / image.height, paper, float(np.ptp(sample, axis=1).mean()), sketch(image, whole)
    )
