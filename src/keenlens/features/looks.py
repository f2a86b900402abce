"""A look is one way to turn a picture into frozen features."""

from dataclasses import dataclass

import numpy as np
import onnx

from keenlens.features.dinov2 import DINOV2_SMALL, PATCH, WIDTH, Dinov2, Tokens
from keenlens.features.views import ZOOMED_MAP, Window, least_side_for, turned_views
from keenlens.model.graph import Graph

# Raise this whenever the graph's output changes: it is part of every cache key.
_GRAPH_VERSION = 1

# The rows of a picture's features.
CLASS_TOKEN, EARLIER_CLASS_TOKEN, MEAN_PATCH, STRONGEST_PATCH = range(4)
PART_NAMES = ("class token", "earlier class token", "mean patch", "strongest patch")
PARTS = len(PART_NAMES)


@dataclass(frozen=True)
class Look:
    """A `Window` on the picture, squeezed to `side` pixels square. Features are the mean over `views` of it."""

    side: int
    zoom: float = 1
    views: int = 1

    @property
    def least_side(self) -> int:
        return least_side_for(self.side, self.zoom)

    @property
    def grid(self) -> int:
        """The side of the attention map."""
        return ZOOMED_MAP if self.zoom > 1 else self.side // PATCH

    @property
    def key(self) -> str:
        return f"{DINOV2_SMALL.revision[:8]}.{_GRAPH_VERSION}/{self.least_side}/{self.side}/{self.zoom:g}/{self.views}"

    @property
    def cost(self) -> float:
        """Roughly proportional to the time that a picture takes."""
        tokens = (self.side // PATCH) ** 2
        return self.views * tokens * (1 + tokens / 900)

    def describe(self) -> dict[str, float]:
        return {"size": self.side, "zoom": self.zoom, "views": self.views}

    def __str__(self) -> str:
        zoomed = f", zoomed {self.zoom:g} times" if self.zoom > 1 else ""
        return f"{self.side} px{zoomed}{f', in {self.views} views' if self.views > 1 else ''}"

    def build(self) -> onnx.ModelProto:
        """`image`, uint8 [height, width, 3], to `features` [PARTS, WIDTH] and `attention` [grid, grid].

        Both are rounded to float16, so that a head sees the same numbers in the model file as in the cache.
        """
        graph = Graph()
        network, window = Dinov2(graph, DINOV2_SMALL.load()), Window(graph, self.side, self.zoom)
        views = [network.encode(view, self.side) for view in turned_views(graph, window.pixels, self.views)]
        features = graph.op("Mean", *(_summarise(graph, network, tokens) for tokens in views))
        graph.output("features", graph.cast(features, np.float16), np.float16, [PARTS, WIDTH])
        attention = graph.op("Reshape", views[0].attention, [self.side // PATCH] * 2)
        graph.output("attention", window.on_whole_picture(attention), np.float16, [self.grid, self.grid])
        return graph.proto


# A glance costs 45% of the standard look, and is as good on easy data.
GLANCE = Look(112)
# With a kernel head, 168 px matches a linear head at 224 px in half the time.
STANDARD = Look(168)


def _summarise(graph: Graph, network: Dinov2, tokens: Tokens) -> str:
    late, middle = network.normalise(tokens.blocks[10]), network.normalise(tokens.blocks[5])
    parts = (
        network.normalise(tokens.blocks[11]),
        graph.slice(late, 0, 0, 1),
        graph.op("ReduceMean", graph.slice(late, 0, 1), [0]),
        graph.op("ReduceMax", graph.slice(middle, 0, 1), [0]),
    )
    return graph.op("Concat", *parts, axis=0)
