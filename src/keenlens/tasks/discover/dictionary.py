"""The default: a sparse dictionary on frozen features, with a linear encoder for each atom's neuron."""

from dataclasses import dataclass

import numpy as np
import onnx

from keenlens.features.dinov2 import DINOV2_SMALL
from keenlens.features.library import Library
from keenlens.features.looks import EARLIER_CLASS_TOKEN, GLANCE, MEAN_PATCH
from keenlens.features.neighbours import unit
from keenlens.model.arrays import serialise_arrays
from keenlens.model.graph import Graph
from keenlens.model.run_folder import WEIGHTS_NAME
from keenlens.tasks.discover.neurons import Neurons
from keenlens.tasks.discover.pile import Pile, capped_rows

LOOK = GLANCE
# The last class token tells kinds apart so finely that it splits a concept such as "a standing person".
PARTS = (EARLIER_CLASS_TOKEN, MEAN_PATCH)
MOST_LEARNED = 20_000
_ACTIVE = 2
_ROUNDS, _MERGES = 10, 4
# Atoms whose neurons correlate this well are one concept.
_SAME = 0.75
# In units of the mean variance. Less tells a concept from its neighbours more sharply, and more finds its rare forms.
_PENALTY = 3.0


@dataclass(frozen=True)
class Dictionary:
    """A neuron's response is the unit vector of (features - `centre`), times its column of `encoder`."""

    centre: np.ndarray
    encoder: np.ndarray


def learn_neurons(pile: Pile, library: Library, atoms: int | None, seed: int) -> Neurons:
    def features(rows: np.ndarray) -> np.ndarray:
        parts = [library.examine(pile.paths[row], LOOK).features[list(PARTS)] for row in rows]
        return unit(np.array(parts)).reshape(len(rows), -1)

    learned = features(capped_rows(len(pile.paths), MOST_LEARNED, seed))
    atoms = min(atoms or max(round(len(learned) ** 0.5), 2), len(learned))
    dictionary = learn_dictionary(learned, atoms, seed)
    graph = Graph(library.backbone(LOOK))
    parts = graph.op("LpNormalization", graph.cast(graph.op("Gather", "features", list(PARTS)), np.float32))
    embedding = graph.op("LpNormalization", graph.op("Sub", graph.op("Reshape", parts, [1, -1]), dictionary.centre))
    graph.output("embedding", embedding, np.float32, [1, len(dictionary.centre)])
    graph.output("responses", graph.op("MatMul", embedding, dictionary.encoder), np.float32, None)
    return Neurons(
        graph=graph.proto,
        untrained=_linear(np.random.default_rng(seed).standard_normal(dictionary.encoder.shape, np.float32)),
        embed=lambda rows: unit(features(rows) - dictionary.centre),
        respond=lambda embeddings: embeddings @ dictionary.encoder,
        stages=np.ones(dictionary.encoder.shape[1], int),
        backbone=DINOV2_SMALL.repository,
        licence=DINOV2_SMALL.licence,
        least_side=LOOK.least_side,
        settings={"network": "dictionary", "size": LOOK.side, "atoms": atoms, "active": _ACTIVE},
        files={WEIGHTS_NAME: serialise_arrays(vars(dictionary))},
    )


def learn_dictionary(features: np.ndarray, count: int, seed: int) -> Dictionary:
    """From `count` atoms, fewer once repeats are merged. Each round codes the points, then solves for the atoms."""
    centre = features.mean(0)
    points = unit(features - centre)
    covariance = points.T @ points / len(points)
    whitening = np.linalg.inv(covariance + (_PENALTY * covariance.diagonal().mean() + 1e-9) * np.eye(len(centre)))
    atoms = points[np.random.default_rng(seed).choice(len(points), count, replace=False)]
    for merges_left in reversed(range(_MERGES)):
        for _ in range(_ROUNDS):
            codes = sparse_codes(points, atoms)
            atoms = unit(np.linalg.solve(codes.T @ codes + 1e-3 * np.eye(len(atoms)), codes.T @ points))
        encoder = unit((whitening @ (points.T @ codes)).T).T
        if merges_left:
            atoms = _merge_repeats(atoms, encoder.T @ covariance @ encoder, codes.sum(0))
    return Dictionary(centre, np.ascontiguousarray(encoder))


def sparse_codes(points: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """[n, atoms] by matching pursuit: never negative, and with at most `_ACTIVE` above zero in a row."""
    fits, overlaps, rows = points @ atoms.T, atoms @ atoms.T, np.arange(len(points))
    codes = np.zeros_like(fits)
    for _ in range(min(_ACTIVE, len(atoms))):
        best = fits.argmax(1)
        codes[rows, best] = amounts = np.maximum(fits[rows, best], 0)
        fits -= amounts[:, None] * overlaps[best]
        fits[rows, best] = -np.inf
    return codes


def _merge_repeats(atoms: np.ndarray, covariance: np.ndarray, use: np.ndarray) -> np.ndarray:
    """Each atom joins the most used one whose neuron is nearly its own, so that no chain of merges forms."""
    spread = np.sqrt(covariance.diagonal()) + 1e-12
    alike, free, merged = covariance / spread / spread[:, None] > _SAME, use > 0, []
    for atom in np.argsort(-use):
        if free[atom]:
            merged.append((use * (joined := alike[atom] & free)) @ atoms)
            free &= ~joined
    return unit(np.array(merged)) if merged else atoms


def _linear(weights: np.ndarray) -> onnx.ModelProto:
    graph = Graph()
    responses = graph.op("MatMul", graph.input("embedding", np.float32, ["n", len(weights)]), weights)
    graph.output("responses", responses, np.float32, None)
    return graph.proto
