"""What a probed neuron has to beat."""

from pathlib import Path

import numpy as np

from keenlens.features.neighbours import unit
from keenlens.model.file import open_graph
from keenlens.tasks.discover.probes import Probes
from keenlens.tasks.discover.stored import UNTRAINED_NAME, read_pile
from keenlens.tasks.discover.whitening import fit_whitening, whiten

# The table of every probe's cosine with every filter is kept to this many cells.
_MOST_COSINES = 60_000_000


def random_weights(run: Path, probes: Probes) -> np.ndarray:
    """[n, neurons]: the responses of the part that was learned, had it not learned."""
    return next(iter(open_graph(run / UNTRAINED_NAME).run(probes.embeddings).values()))


def linear_filters(run: Path, probes: Probes) -> np.ndarray:
    """[n, filters]: the cosine with each of the pile's pictures, both whitened."""
    miniatures = read_pile(run).miniatures
    matrices = fit_whitening(miniatures)
    own, filters = (
        unit(whiten(pictures.transpose(0, 3, 1, 2).astype(np.float32), matrices).reshape(len(pictures), -1))
        for pictures in (probes.miniatures, miniatures[:: -(-len(miniatures) * len(probes.paths) // _MOST_COSINES)])
    )
    return own @ filters.T
