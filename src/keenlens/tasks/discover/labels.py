"""From named concepts to labels that a classifier can learn."""

import numpy as np

from keenlens.tasks.discover.pile import capped_rows
from keenlens.tasks.discover.stored import Details

OTHER = "other"
# Below this share of every named concept's cut, a picture clearly shows none of them.
_CLEARLY_NOT = 0.6
# More of the rest than this many times the largest class cost time and teach little.
_MOST_OTHERS, _ENOUGH_OTHERS, _LEAST_OTHERS = 4, 300, 10


def propose_labels(activations: np.ndarray, details: Details) -> dict[int, str]:
    """By row, for the pictures that clearly show one name or none. `activations` is [n, concepts]."""
    if not any(details.names):
        return {}
    concepts = details.by_title()
    shares = np.stack(
        [(activations[:, columns] / np.take(details.cuts, columns)).max(1) for columns in concepts.values()]
    )
    names, best, reached = list(concepts), shares.argmax(0), (shares >= 1).sum(0)
    labels = {row: names[best[row]] for row in np.flatnonzero(reached == 1).tolist()}
    rest = np.flatnonzero(shares.max(0) < _CLEARLY_NOT)
    if len(names) == 1 or len(rest) >= _LEAST_OTHERS:
        most = max(_ENOUGH_OTHERS, _MOST_OTHERS * int(np.bincount(best[reached == 1], minlength=1).max()))
        other = next((name for name in names if name.casefold() == OTHER), OTHER)
        labels |= dict.fromkeys(rest[capped_rows(len(rest), most, seed=0)].tolist(), other)
    return dict(sorted(labels.items()))
