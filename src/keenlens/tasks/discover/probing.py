"""The best neuron for a concept, by the test of Le et al.: twenty thresholds for each."""

from dataclasses import dataclass

import numpy as np

THRESHOLDS = 20


@dataclass(frozen=True)
class Choice:
    """The concept is taken to be there when the `neuron` is above the `threshold`."""

    neuron: int
    threshold: float

    def answers(self, activations: np.ndarray) -> np.ndarray:
        return activations[:, self.neuron] > self.threshold


@dataclass(frozen=True)
class Probed:
    """bool [n] each: where the answer is right. `best` is chosen on all the pictures, and is `flattered` on them."""

    best: Choice
    flattered: np.ndarray
    honest: np.ndarray


def choose(activations: np.ndarray, positive: np.ndarray) -> Choice:
    """Thresholds lie evenly between a neuron's lowest and highest `activations` [n, neurons]."""
    thresholds = np.linspace(activations.min(0), activations.max(0), THRESHOLDS + 2)[1:-1]
    found, false = activations[positive], activations[~positive]
    gains = np.array([(found > level).sum(0) - (false > level).sum(0) for level in thresholds])
    # Of thresholds that tie, the middle one is furthest from both kinds. Of neurons, the one with most such.
    tying = gains == gains.max()
    neuron = int(tying.sum(0).argmax())
    levels = thresholds[tying[:, neuron], neuron]
    return Choice(neuron, float(levels[len(levels) // 2]))


def probe(activations: np.ndarray, positive: np.ndarray, halves: np.ndarray) -> Probed:
    """Each of the two `halves` is scored by the neuron and the threshold that the other chose."""
    best, honest = choose(activations, positive), np.zeros(len(positive), bool)
    for scored in (halves == 0, halves == 1):
        honest[scored] = (
            choose(activations[~scored], positive[~scored]).answers(activations[scored]) == positive[scored]
        )
    return Probed(best, best.answers(activations) == positive, honest)
