"""Each usable clip's face and its features, and which clips are one speaker's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from keenlens.audit.partition import Partition, Pool, plan_partition
from keenlens.datasets.splits import join_groups, link_equal
from keenlens.datasets.voice import Clip, ClipSet
from keenlens.errors import DataError, PictureError
from keenlens.features.cache import Cache
from keenlens.features.neighbours import nearest_others, unit
from keenlens.media.files import digest, file_digest
from keenlens.progress import map_on_cores
from keenlens.results import Skipped
from keenlens.tasks.voice.faces import FEATURES, FaceEncoder
from keenlens.tasks.voice.landmarks import Landmarker
from keenlens.tasks.voice.portraits import Portrait, take_portrait
from keenlens.tasks.voice.speech import Speech, load_speech
from keenlens.wording import count

# Raise the number whenever the choice of speech or the portraits change.
CLIP_KEY = "clip.1"
# Faces of unnamed speakers whose class tokens are this alike are taken for one person's.
_SAME_PERSON = 0.88
_VALIDATING_SHARE, _MOST_VALIDATING = 0.1, 300


@dataclass(frozen=True)
class Study:
    """n clips. A digest stands for a clip's sound, and `features` [n, parts, width] are its face's."""

    labels: ClipSet
    clips: list[Clip]
    digests: list[str]
    portraits: list[Portrait]
    features: np.ndarray
    speakers: np.ndarray
    skipped: tuple[Skipped, ...]

    def speech(self, row: int) -> Speech:
        clip = self.clips[row]
        try:
            return load_speech(clip.path, clip.start, clip.seconds)
        except PictureError as error:
            raise DataError(f"{clip.path}: changed while it was in use ({error}). Restore it and run again.") from error

    def shares(self, rows: np.ndarray) -> np.ndarray:
        """A weight for each of the `rows`, so that every speaker counts alike."""
        return 1 / np.bincount(self.speakers[rows])[self.speakers[rows]]

    @property
    def pool(self) -> Pool:
        none = np.zeros(len(self.clips), bool)
        return Pool(
            names=[clip.name for clip in self.clips],
            digests=self.digests,
            splits=np.array([clip.split for clip in self.clips]),
            held_out_split=self.labels.held_out_split,
            kin=np.arange(len(none)),
            groups=self.speakers,
            proposed=none,
            blank=none,
            noun="clip",
            subject="speaker",
            together="speaker",
        )

    def partition(self, seed: int) -> Partition:
        """No speaker of the scored clips is learned from, however many clips that costs."""
        plan = plan_partition(self.pool, _VALIDATING_SHARE, _MOST_VALIDATING, (), seed)
        leaked = ~plan.scored & np.isin(self.speakers, self.speakers[plan.scored])
        reason = f"left out of training: the speaker is also in the {self.labels.held_out_split} split"
        notes = (f"{count(leaked.sum(), 'clip')} {reason}.",) if leaked.any() else ()
        training, validation = plan.training & ~leaked, plan.validation & ~leaked
        left_out = self.pool.skipping(leaked, reason)
        return replace(plan, training=training, validation=validation, left_out=left_out, notes=notes)


def study_clips(labels: ClipSet, landmarker: Landmarker, encoder: FaceEncoder, store: Cache) -> Study:
    digest_of = cache(file_digest)

    def examine(clip: Clip) -> tuple[str, Portrait, np.ndarray] | Skipped:
        try:
            sound = digest(f"{digest_of(clip.path)}/{clip.start}/{clip.seconds}".encode())
            key = f"{sound}/{CLIP_KEY}/{clip.face and digest_of(clip.face)}/{clip.centre}/{landmarker.key}"
            portrait = Portrait.from_bytes(store.remember(key, _photograph(clip, landmarker)))
        except PictureError as error:
            return Skipped(clip.name, str(error))
        features = store.remember(f"{key}/{encoder.key}", lambda: encoder.run(portrait.pixels)["features"].tobytes())
        return sound, portrait, np.frombuffer(features, np.float16).reshape(FEATURES)

    outcomes = list(map_on_cores(examine, labels.clips, f"Finding the faces of {count(len(labels.clips), 'clip')}"))
    clips = [clip for clip, one in zip(labels.clips, outcomes, strict=True) if not isinstance(one, Skipped)]
    skipped = tuple(one for one in outcomes if isinstance(one, Skipped))
    if not clips:
        raise DataError(
            f"{skipped[0].path}: {skipped[0].reason.rstrip('.')}. No clip has both speech and one face. "
            "To place points on videos instead, run: keenlens review DATA"
        )
    digests, portraits, features = map(
        list, zip(*(one for one in outcomes if not isinstance(one, Skipped)), strict=True)
    )
    speakers = _join_speakers(clips, digests, portraits, np.array(features))
    return Study(labels, clips, digests, portraits, np.array(features), speakers, labels.skipped + skipped)


def _photograph(clip: Clip, landmarker: Landmarker) -> Callable[[], bytes]:
    return lambda: take_portrait(clip, load_speech(clip.path, clip.start, clip.seconds), landmarker).to_bytes()


def _join_speakers(
    clips: list[Clip], digests: list[str], portraits: list[Portrait], features: np.ndarray
) -> np.ndarray:
    names = [clip.speaker.casefold() or None for clip in clips]
    links = [*link_equal(names), *link_equal(digests), *link_equal([one.content for one in portraits])]
    near = nearest_others(unit(features[:, 0]), 3) if None in names else None
    for row, rank in np.argwhere(near.similarity > _SAME_PERSON).tolist() if near else ():
        links += [(row, int(near.rows[row, rank]))] if near and names[row] is None else []
    return join_groups(len(clips), links)
