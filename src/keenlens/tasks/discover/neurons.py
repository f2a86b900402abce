"""What either recipe learns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx


@dataclass(frozen=True, kw_only=True)
class Neurons:
    """`graph` takes a picture to `embedding` [1, width] and `responses` [1, neurons].

    `untrained` takes an embedding to the responses of as many neurons with random weights. `embed` gives the
    embeddings of rows of the pile, and `respond` the responses to embeddings. `stages` has each neuron's layer.
    """

    graph: onnx.ModelProto
    untrained: onnx.ModelProto
    embed: Callable[[np.ndarray], np.ndarray]
    respond: Callable[[np.ndarray], np.ndarray]
    stages: np.ndarray
    backbone: str
    licence: str
    least_side: int
    settings: Mapping[str, Any]
    details: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
