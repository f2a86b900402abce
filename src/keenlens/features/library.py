"""Everything that a job learns from looking at picture files, computed once and cached by content."""

import json
import threading
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import onnx

from keenlens.errors import DataError, PictureError
from keenlens.features.cache import Cache
from keenlens.features.dinov2 import WIDTH
from keenlens.features.looks import PARTS, Look
from keenlens.media import files
from keenlens.media.decode import LEAST_SIDE, Picture, load_picture
from keenlens.media.quality import measure_quality
from keenlens.media.thumbnails import make_thumbnail, shrink
from keenlens.model.runtime import Session
from keenlens.progress import map_on_cores
from keenlens.results import Skipped

# Raise the number whenever the decoder, the facts or the thumbnails change.
_FACTS_KEY = f"facts.1/{LEAST_SIDE}"
_THUMBNAIL_KEY = f"thumbnail.1/{LEAST_SIDE}"


@dataclass(frozen=True, slots=True)
class Facts:
    """`digest` is the file's SHA-256, and the size that of the upright original."""

    digest: str
    width: int
    height: int
    camera: str
    taken: float | None
    contrast: float
    sharpness: float


@dataclass(frozen=True)
class Seen:
    """One row of a `Survey`."""

    facts: Facts
    features: np.ndarray
    attention: np.ndarray


@dataclass(frozen=True)
class Survey:
    """Readable pictures through one look: float16 `features` [n, PARTS, WIDTH] and `attention` [n, grid, grid]."""

    look: Look
    paths: list[Path]
    facts: list[Facts]
    features: np.ndarray
    attention: np.ndarray
    unreadable: list[Skipped]

    def require_all(self) -> None:
        for entry in self.unreadable:
            raise DataError(f"{entry.path}: changed while it was in use ({entry.reason}). Restore it and run again.")


class Library:
    """Use as a context manager, which commits the cache."""

    def __init__(self) -> None:
        self._cache = Cache()
        self._lock = threading.RLock()
        self._backbones: dict[Look, onnx.ModelProto] = {}
        self._sessions: dict[Look, Session] = {}
        self._digests: dict[Path, str] = {}
        self._held: dict[tuple[str, int], Picture] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cache.close()

    def commit(self) -> None:
        self._cache.commit()

    def backbone(self, look: Look) -> onnx.ModelProto:
        with self._lock:
            if look not in self._backbones:
                self._backbones[look] = look.build()
            return self._backbones[look]

    def survey(self, paths: Sequence[Path], look: Look, *, hold_pixels: bool = False) -> Survey:
        """`hold_pixels` keeps what is decoded in memory, for the next survey to take."""

        def examine(path: Path) -> Seen | Skipped:
            try:
                return self.examine(path, look, hold_pixels=hold_pixels)
            except PictureError as error:
                return Skipped(str(path), str(error))

        features = np.empty((len(paths), PARTS, WIDTH), np.float16)
        attention = np.empty((len(paths), look.grid, look.grid), np.float16)
        facts: list[Facts] = []
        readable, unreadable = [], []
        title = f"Looking at {len(paths):,} pictures at {look}"
        for path, outcome in zip(paths, map_on_cores(examine, paths, title), strict=True):
            if isinstance(outcome, Skipped):
                unreadable.append(outcome)
            else:
                features[len(facts)], attention[len(facts)] = outcome.features, outcome.attention
                facts.append(outcome.facts)
                readable.append(path)
        return Survey(look, readable, facts, features[: len(facts)], attention[: len(facts)], unreadable)

    def thumbnail(self, path: Path) -> bytes:
        """A small upright JPEG."""
        digest = self._digests.get(path)
        return (digest and self._cache.get(f"{digest}/{_THUMBNAIL_KEY}")) or make_thumbnail(load_picture(path).image)

    def digest(self, path: Path) -> str:
        if path not in self._digests:
            self._digests[path] = files.digest(files.read_file(path))
        return self._digests[path]

    def examine(self, path: Path, look: Look, *, hold_pixels: bool = False) -> Seen:
        content = None
        if path not in self._digests:
            content = files.read_file(path)
            self._digests[path] = files.digest(content)
        digest = self._digests[path]
        facts_key, look_key = f"{digest}/{_FACTS_KEY}", f"{digest}/{look.key}"
        facts, vector = self._cache.get(facts_key), self._cache.get(look_key)
        if facts is None or vector is None:
            picture = self._held.pop((digest, look.least_side), None)
            picture = picture or load_picture(path if content is None else content, look.least_side)
            if hold_pixels:
                self._held[digest, look.least_side] = picture
            if facts is None:
                small = shrink(picture.image)
                known = (digest, *picture.size, picture.camera, picture.taken, *astuple(measure_quality(small)))
                facts = json.dumps(known).encode()
                self._cache.put({facts_key: facts, f"{digest}/{_THUMBNAIL_KEY}": make_thumbnail(small)})
            if vector is None:
                outputs = self._session(look).run(picture.pixels)
                vector = outputs["features"].tobytes() + outputs["attention"].tobytes()
                self._cache.put({look_key: vector})
        values, cut = np.frombuffer(vector, np.float16), PARTS * WIDTH
        return Seen(Facts(*json.loads(facts)), values[:cut].reshape(PARTS, WIDTH), values[cut:].reshape(look.grid, -1))

    def _session(self, look: Look) -> Session:
        with self._lock:
            if look not in self._sessions:
                self._sessions[look] = Session(self.backbone(look))
            return self._sessions[look]
