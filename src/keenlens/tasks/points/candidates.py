"""The unlabelled pictures and video frames that are most worth labelling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from keenlens.errors import PictureError
from keenlens.media.decode import Picture, load_picture
from keenlens.media.files import digest
from keenlens.media.thumbnails import make_thumbnail, shrink
from keenlens.media.video import open_video
from keenlens.progress import log, map_on_cores
from keenlens.tasks.points.stages import Found, Stages

# Over all videos: the frames that are looked at, and those that are offered.
_LOOKED_AT, _OFFERED = 300, 100
# Choosing is quadratic, so only this many pictures are put in order of variety.
_MOST_ORDERED = 300
_SKETCH = (32, 32)


@dataclass(frozen=True)
class Candidate:
    """A picture at `path`, or a frame whose JPEG `content` is saved there once it is labelled."""

    path: Path
    title: str
    content: bytes | None
    sketch: np.ndarray
    proposal: list[Found] | None

    @property
    def confidence(self) -> float:
        return min((float(one.points[:, 2].mean()) * (not one.unsure) for one in self.proposal or ()), default=0.0)


def choose_candidates(
    pictures: Sequence[Path], videos: Sequence[Path], frames: Path, stages: Stages | None
) -> list[Candidate]:
    """The most varied first or, with a model's `stages`, the least confident. Frames belong in the folder `frames`."""

    def look(item: tuple[Path, str, bytes | None]) -> Candidate | None:
        path, title, content = item
        try:
            picture = load_picture(content or path, stages.model.metadata.least_side if stages else _SKETCH[0])
        except PictureError as error:
            log.warning("Skipped %s: %s", path, error)
            return None
        return Candidate(path, title, content, _sketch(picture), stages.place(picture) if stages else None)

    each = max(2, _LOOKED_AT // max(len(videos), 1))
    stills = [(path, "/".join(path.parts[-2:]), None) for path in pictures]
    moving = (frame for video in videos for frame in _frames(video, frames, each))
    ordered = [
        *_most_varied(list(filter(None, map_on_cores(look, moving, "Choosing frames", each * len(videos)))))[:_OFFERED],
        *_most_varied(list(filter(None, map_on_cores(look, stills, f"Opening {len(stills):,} pictures")))),
    ]
    return sorted(ordered, key=lambda one: one.confidence)


def _frames(path: Path, frames: Path, count: int) -> Iterator[tuple[Path, str, bytes]]:
    try:
        with open_video(path) as video:
            # Two videos of one name must not share a folder.
            folder = frames / f"{path.stem}-{digest(f'{path.name}/{path.stat().st_size}'.encode(errors='replace'))[:6]}"
            for frame in video.sample(count):
                if not (place := folder / f"frame-{round(1000 * frame.time):09}.jpg").exists():
                    image = Image.fromarray(frame.pixels)
                    yield (
                        place,
                        f"{path.name} at {frame.time:.2f} s",
                        make_thumbnail(image, max(image.size), quality=95),
                    )
    except PictureError as error:
        log.warning("Skipped %s: %s", path, error)


def _sketch(picture: Picture) -> np.ndarray:
    grey = np.asarray(shrink(picture.image).convert("L").resize(_SKETCH, Image.Resampling.BOX), np.float32).ravel()
    return grey - grey.mean()


def _most_varied(candidates: list[Candidate]) -> list[Candidate]:
    """Start with the most typical, and go on with whichever is least like all before it."""
    if not candidates:
        return []
    sketches = np.array([one.sketch for one in candidates])
    order, nearest = [int(np.square(sketches - sketches.mean(0)).sum(1).argmin())], np.full(len(sketches), np.inf)
    lengths = np.square(sketches).sum(1)
    while len(order) < min(len(sketches), _MOST_ORDERED):
        nearest = np.minimum(nearest, lengths + lengths[order[-1]] - 2 * sketches @ sketches[order[-1]])
        nearest[order[-1]] = -np.inf
        order.append(int(nearest.argmax()))
    return [candidates[place] for place in dict.fromkeys([*order, *range(len(candidates))])]
