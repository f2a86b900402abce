"""The frozen face network."""

import threading
from collections.abc import Callable
from functools import cache

import numpy as np
import onnx

from keenlens.features.dinov2 import DINOV2_BASE, WIDTH, Dinov2
from keenlens.features.views import picture_input, resize
from keenlens.model.graph import Graph
from keenlens.model.runtime import Session
from keenlens.tasks.voice.portraits import SIDE

# The base network matches a point more voices than the small one. A larger view gains little.
_SEEN_SIDE = 168
# Raise the number whenever the graph's output changes.
_KEY = f"face.3/{DINOV2_BASE.revision[:8]}"
# The second view is the head alone: without this margin, and raised, in pixels.
_MARGIN, _RAISED = 28, 10
FEATURES = (2, 2 * WIDTH)


class FaceEncoder:
    """`start` opens its graph, when that is first needed. `key` names it in the cache."""

    def __init__(self, start: Callable[[], Session], key: str) -> None:
        self._start, self.key, self._lock = cache(start), key, threading.Lock()

    def run(self, pixels: np.ndarray) -> dict[str, np.ndarray]:
        """On a portrait, or on a drawn face without its caption."""
        with self._lock:
            session = self._start()
        return session.run(pixels[:SIDE])


class PretrainedEncoder(FaceEncoder):
    def __init__(self) -> None:
        self.graph = cache(_build)
        super().__init__(lambda: Session(self.graph()), _KEY)


def _build() -> onnx.ModelProto:
    """A portrait, as `image`, to `features`: the class token and the mean patch, averaged over two views."""
    graph = Graph()
    network, whole, views = Dinov2(graph, DINOV2_BASE.load()), picture_input(graph), []
    head = graph.op("Slice", whole, [_MARGIN - _RAISED, _MARGIN], [-_MARGIN - _RAISED, -_MARGIN], [2, 3])
    for view in (whole, head):
        patches, token = map(network.normalise, network.encode(resize(graph, view, _SEEN_SIDE), _SEEN_SIDE).blocks[-2:])
        views.append(graph.op("Concat", token, graph.op("ReduceMean", graph.slice(patches, 0, 1), [0]), axis=0))
    graph.output("features", graph.cast(graph.op("Mean", *views), np.float16), np.float16, list(FEATURES))
    return graph.proto
