"""Turning a model's raw scores into probabilities that come true as often as they say."""

from dataclasses import dataclass

import numpy as np

from keenlens.model.graph import Graph

# Three numbers are fitted, so more scores than this only cost time.
_MOST_SCORES = 400_000


@dataclass(frozen=True)
class Calibration:
    """The logits are `gain * scores + bias`. `loss` is the mean log loss of the rows that it was fitted on."""

    gain: float
    bias: np.ndarray
    multi_label: bool
    loss: float

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return self.gain * scores + self.bias

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(_log_probabilities(self.logits(scores), self.multi_label))

    def append_to(self, graph: Graph, scores: str) -> str:
        """Scores to logits."""
        return graph.op("Add", graph.op("Mul", scores, self.gain), self.bias.astype(np.float32))


def calibrate(scores: np.ndarray, targets: np.ndarray, multi_label: bool) -> Calibration:
    """Fit a temperature and the prior's weight on held-out `scores` and `targets` from 0 to 1, both [n, classes]."""
    prior = (targets.sum(0) + 1) / (len(targets) + 2)
    lean = np.log(prior / (1 - prior) if multi_label else prior)
    step = 1 + scores.size // _MOST_SCORES
    scores, targets = scores[::step].astype(np.float64), targets[::step].astype(np.float64)
    # Platt's smoothing: a handful of pictures, all right, does not prove certainty.
    doubt = 1 / (len(targets) + 2)
    wanted = targets * (1 - doubt) + (1 - targets) * doubt / (1 if multi_label else max(targets.shape[1] - 1, 1))
    terms = np.array(np.broadcast_arrays(scores, lean, 1.0)[: 3 if multi_label else 2])
    flat = terms.reshape(len(terms), -1)
    weights = np.zeros(len(terms))

    def loss_at(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (weights @ flat).reshape(scores.shape)
        logs = _log_probabilities(logits, multi_label)
        missed = np.vdot(1 - wanted, logits - logs) if multi_label else 0
        return float(missed - np.vdot(wanted, logs) + 1e-3 * weights @ weights) / len(scores), np.exp(logs)

    loss, found = loss_at(weights)
    for _ in range(30):
        if multi_label:
            curvature = (flat * (found * (1 - found)).ravel()) @ flat.T
        else:
            means = np.einsum("tnk,nk->tn", terms, found)
            curvature = (flat * found.ravel()) @ flat.T - means @ means.T
        slope = flat @ (found - wanted).ravel() + 2e-3 * weights
        move = np.linalg.solve(curvature + 2e-3 * np.eye(len(terms)), slope)
        if slope @ move < 1e-4 * len(scores):
            break
        while (trial := loss_at(weights - move))[0] > loss + 1e-9:
            move /= 2
        weights, (loss, found) = weights - move, trial
    if weights[0] <= 0:
        # Held-out scores of labels that cannot be learned point the wrong way, and must not be turned round.
        weights = np.array([1.0, 1.0, 0.0])[: len(terms)]
        loss = loss_at(weights)[0]
    return Calibration(float(weights[0]), weights[1] * lean + weights[2:].sum(), multi_label, loss)


def _log_probabilities(logits: np.ndarray, multi_label: bool) -> np.ndarray:
    if multi_label:
        return -np.logaddexp(0, -logits)
    shifted = logits - logits.max(1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
