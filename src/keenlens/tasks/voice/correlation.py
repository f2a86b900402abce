"""The default's head: regularised canonical correlation between a voice's features and a face's."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from keenlens.datasets.splits import assign_folds
from keenlens.tasks.voice.face_side import FaceSide
from keenlens.tasks.voice.linear import Projection, principal_components
from keenlens.tasks.voice.ranks import Ranks
from keenlens.tasks.voice.study import Study

_COMPONENTS, _PAIRS = 512, 32
# Each pair counts as its correlation to this power, on either side.
_EMPHASIS = 1.5
_FOLDS = 5
# As shares of the total variance. The first of each stands where too few speakers leave nothing to choose by.
_VOICE_PENALTIES, _FACE_PENALTIES, _CODE_PENALTY = (0.004, 0.0015, 0.01), (0.015, 0.04), 0.005
# The share of a clip that is its take in another room. More costs matches on clips like the user's own.
_OTHER_ROOM = 1 / 3
# The first pair often only tells two kinds of speaker apart, and then its size beyond this says nothing.
_DECIDED, _DECIDED_WEIGHT = 0.4, 0.7
# Best guesses all lie close to the mean face. Up to twice as far out, a face is still the nearer to the true one.
_BOLDNESS = 1.8


@dataclass(frozen=True)
class Head:
    """`voice` and `code` apply to the speech features, and `face` to the face network's."""

    voice: Projection
    face: Projection
    code: Projection
    settings: dict[str, float]


@dataclass(frozen=True)
class _Pairs:
    """`voices` [V, k] and `faces` [P, k] give the embeddings, within their `bounds`."""

    voices: np.ndarray
    faces: np.ndarray
    bounds: np.ndarray

    def wins(self, voices: np.ndarray, faces: np.ndarray, speakers: np.ndarray) -> np.ndarray:
        heard, seen = (one.clip(-self.bounds, self.bounds) for one in (voices @ self.voices, faces @ self.faces))
        return Ranks.of(heard, seen, speakers).wins


class _Moments:
    """Of `voices` [n, 2, V], as recorded and in another room, and `faces` [n, P], with a weight a clip."""

    def __init__(self, voices: np.ndarray, faces: np.ndarray, shares: np.ndarray) -> None:
        weights, rooms = (shares / shares.sum())[:, None], voices[:, 1] - voices[:, 0]
        heard, seen = (one - (weights * one).sum(0) for one in (voices[:, 0] + _OTHER_ROOM * rooms, faces))
        # What a change of room does to the features counts as noise.
        self._voices = np.linalg.eigh(heard.T @ (weights * heard) + _OTHER_ROOM**2 * rooms.T @ (weights * rooms))
        self._faces = np.linalg.eigh(seen.T @ (weights * seen))
        self._cross = self._voices.eigenvectors.T @ (heard.T @ (weights * seen)) @ self._faces.eigenvectors

    def correlate(self, voice_penalty: float, face_penalty: float) -> tuple[_Pairs, _Pairs]:
        """Plain, and with the first pair bounded."""
        voices, faces = (
            (self._voices.eigenvalues + voice_penalty) ** -0.5,
            (self._faces.eigenvalues + face_penalty) ** -0.5,
        )
        whitened = voices[:, None] * self._cross * faces
        squares, right = (part[..., ::-1][..., :_PAIRS] for part in np.linalg.eigh(whitened.T @ whitened))
        correlations = np.sqrt(np.maximum(squares, 1e-12))
        left = self._voices.eigenvectors @ (voices[:, None] * (whitened @ right) / correlations)
        right, weights = self._faces.eigenvectors @ (faces[:, None] * right), correlations**_EMPHASIS
        first, free = np.arange(len(weights)) == 0, np.full(len(weights), np.inf, np.float32)
        steeper = np.where(first, _DECIDED_WEIGHT / _DECIDED, 1) * weights
        bounds = np.where(first, _DECIDED_WEIGHT * weights, free).astype(np.float32)
        return _Pairs(left * weights, right * weights, free), _Pairs(left * steeper, right * steeper, bounds)

    def regress(self, coding: np.ndarray) -> np.ndarray:
        """[V, r]: from a voice to its face's code."""
        crossed = self._cross @ (self._faces.eigenvectors.T @ coding)
        return self._voices.eigenvectors @ (crossed / (self._voices.eigenvalues + _CODE_PENALTY)[:, None])


def fit_head(study: Study, rows: np.ndarray, takes: np.ndarray, side: FaceSide, seed: int) -> Head:
    """`takes` [rows, 2, ...] are each clip's speech features, as recorded and in another room."""
    space = principal_components(takes.swapaxes(0, 1).reshape(2 * len(rows), -1), _COMPONENTS)
    voices, faces = space(takes).reshape(len(rows), 2, -1).astype(float), side.space(study.features[rows])
    speakers, shares, codes = study.speakers[rows], study.shares(rows), faces @ side.coding
    folds = assign_folds(np.ones((len(rows), 1), bool), speakers, _FOLDS, seed)
    penalties = list(product(_VOICE_PENALTIES, _FACE_PENALTIES))
    wins, guessed = np.zeros((len(penalties), 2)), np.zeros_like(codes)
    for held in (folds == fold for fold in np.unique(folds)):
        moments = _Moments(voices[~held], faces[~held], shares[~held])
        guessed[held] = voices[held, 0] @ moments.regress(side.coding)
        for place, choice in enumerate(penalties):
            for (bounded, pairs), take in product(enumerate(moments.correlate(*choice)), (0, 1)):
                wins[place, bounded] += pairs.wins(voices[held, take], faces[held], speakers[held]) @ shares[held]
    (place, bounded), moments = divmod(int(wins.argmax()), 2), _Moments(voices, faces, shares)
    pairs = moments.correlate(*penalties[place])[bounded]
    # Each number of the code is trusted only as far as it held for speakers that the fit had not heard.
    trust = np.clip(shares @ (guessed * codes) / (shares @ guessed**2 + 1e-9), 0.1, 1.5)
    return Head(
        space.then(pairs.voices, pairs.bounds),
        side.space.then(pairs.faces, pairs.bounds),
        space.then(moments.regress(side.coding) * trust * _BOLDNESS),
        {
            "voice_penalty": penalties[place][0],
            "face_penalty": penalties[place][1],
            "first_pair_bounded": bool(bounded),
        },
    )
