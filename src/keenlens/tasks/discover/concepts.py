"""From neurons to concepts: on one scale, ranked, and without repeats."""

from dataclasses import dataclass

import numpy as np

from keenlens.features.neighbours import unit

# A picture belongs to a concept from this activation on, until review moves the cut.
CUT = 0.5
MOST_CONCEPTS = 128
# A neuron repeats a concept that already has this share of its pictures.
_REPEAT = 0.6


@dataclass(frozen=True)
class Ranking:
    """An activation is (response - `usual`) / `spread`: 0 for a usual picture, and 1 for one of the strongest.

    The arrays are by neuron. `order` lists the neurons, the `shown` concepts first. `homes` is the place in that
    order of the concept that each neuron is or repeats, or -1. `coherence` is the mean cosine of two of its pictures.
    """

    usual: np.ndarray
    spread: np.ndarray
    coherence: np.ndarray
    order: np.ndarray
    shown: int
    homes: np.ndarray

    def activations(self, responses: np.ndarray) -> np.ndarray:
        """[n, shown]."""
        neurons = self.order[: self.shown]
        return (responses[:, neurons] - self.usual[neurons]) / self.spread[neurons]


def rank_neurons(responses: np.ndarray, embeddings: np.ndarray) -> Ranking:
    """By their pictures' coherence times the root of their number. `responses` is [n, neurons]."""
    strongest = max(round(len(responses) ** 0.5 / 2), 1)
    # A low quantile stays outside a concept that most of the pile shows.
    usual = np.quantile(responses, 0.4, axis=0).astype(np.float32)
    spread = np.maximum(np.partition(responses, -strongest, axis=0)[-strongest:].mean(0) - usual, 1e-6)
    members = (responses >= usual + CUT * spread).astype(np.float32)
    sizes, sums = members.sum(0), members.T @ unit(embeddings - embeddings.mean(0))
    coherence = (np.square(sums).sum(1) - sizes) / np.maximum(sizes * (sizes - 1), 1)
    repeats = members.T @ members >= _REPEAT * sizes[:, None]
    shown: list[int] = []
    homes = np.full(len(sizes), -1)
    for neuron in (ranked := np.argsort(-coherence * np.sqrt(sizes), kind="stable")):
        if repeats[neuron, shown].any():
            homes[neuron] = repeats[neuron, shown].argmax()
        elif len(shown) < MOST_CONCEPTS and (sizes[neuron] or not shown):
            homes[neuron] = len(shown)
            shown.append(neuron)
    order = np.concatenate([shown, ranked[~np.isin(ranked, shown)]])
    return Ranking(usual, spread, coherence, order, len(shown), homes)


def strongest_rows(activations: np.ndarray, count: int) -> np.ndarray:
    """The rows of the `count` highest `activations` [n], highest first."""
    return np.argsort(-activations.astype(np.float32), kind="stable")[:count]
