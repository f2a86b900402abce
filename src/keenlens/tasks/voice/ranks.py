"""Where the true face ranks among other speakers' faces, by cosine to what was predicted from the voice."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from keenlens.features.neighbours import unit
from keenlens.intervals import share_with_interval
from keenlens.results import Score

TOP_PERCENTS = (1, 2, 5, 10)
# The paper's.
_LARGEST_GALLERY = 5000
_BLOCK = 512


@dataclass(frozen=True)
class Ranks:
    """For each clip: how many `others` its face was set against, and how many of them came out `ahead`."""

    ahead: np.ndarray
    others: np.ndarray
    speakers: np.ndarray

    @classmethod
    def of(cls, voices: np.ndarray, faces: np.ndarray, speakers: np.ndarray, pools: np.ndarray | None = None) -> Self:
        """A face is set only against those of its own pool. A tie counts half."""
        voices, faces, ahead, others = unit(voices), unit(faces), np.zeros(len(voices)), np.zeros(len(voices), int)
        for pool in np.unique(pools) if pools is not None else [None]:
            members = np.arange(len(voices)) if pools is None else np.flatnonzero(pools == pool)
            gallery = members[:: -(-len(members) // _LARGEST_GALLERY)]
            for rows in np.array_split(members, -(-len(members) // _BLOCK)):
                leads = voices[rows] @ faces[gallery].T - (voices[rows] * faces[rows]).sum(1, keepdims=True)
                rivals = speakers[rows, None] != speakers[gallery]
                ahead[rows], others[rows] = (rivals * (np.sign(leads.round(6)) + 1) / 2).sum(1), rivals.sum(1)
        return cls(ahead, others, speakers)

    @property
    def contested(self) -> np.ndarray:
        return self.others > 0

    @property
    def wins(self) -> np.ndarray:
        return 1 - self.ahead / np.maximum(self.others, 1)

    def scores(self) -> dict[str, Score]:
        if not (kept := self.contested).any():
            return {}
        outcomes = {"match": self.wins} | {f"top_{top}": self.ahead < self._places(top) for top in TOP_PERCENTS}
        return {name: share_with_interval(one[kept], self.speakers[kept]) for name, one in outcomes.items()}

    def chances(self) -> dict[str, float]:
        shares = {f"top_{top}": (self._places(top) / (self.others + 1))[self.contested] for top in TOP_PERCENTS}
        return {"match": 0.5} | {name: float(one.mean()) for name, one in shares.items()}

    def _places(self, top: int) -> np.ndarray:
        return np.maximum((self.others + 1) * top // 100, 1)
