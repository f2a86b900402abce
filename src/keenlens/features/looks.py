"""A look is one way to turn a picture into frozen features."""

from dataclasses import dataclass

import numpy as np
import onnx

from keenlens.features.dinov2 import DINOV2_SMALL, PATCH, WIDTH, Dinov2
from keenlens.media.decode import LEAST_SIDE
from keenlens.model.graph import Graph

# Raise this whenever the graph's output changes: it is part of every cache key.
_GRAPH_VERSION = 1

# The rows of a picture's features.
CLASS_TOKEN, EARLIER_CLASS_TOKEN, MEAN_PATCH, STRONGEST_PATCH = range(4)
PART_NAMES = ("class token", "earlier class token", "mean patch", "strongest patch")
PARTS = len(PART_NAMES)


@dataclass(frozen=True)
class Look:
    """The whole picture, squeezed to `side` pixels square."""

    side: int

    @property
    def least_side(self) -> int:
        return max(LEAST_SIDE, self.side)

    @property
    def grid(self) -> int:
        return self.side // PATCH

    @property
    def key(self) -> str:
        return f"{DINOV2_SMALL.revision[:8]}.{_GRAPH_VERSION}/{self.least_side}/{self.side}"

    def build(self) -> onnx.ModelProto:
        """`image`, uint8 [height, width, 3], to `features` [PARTS, WIDTH] and `attention` [grid, grid].

        Both are rounded to float16, so that a head sees the same numbers in the model file as in the cache.
        """
        graph = Graph()
        network = Dinov2(graph, DINOV2_SMALL.load())
        tokens = network.encode(resize(graph, picture_input(graph), self.side), self.side)
        late, middle = network.normalise(tokens.blocks[10]), network.normalise(tokens.blocks[5])
        parts = (
            network.normalise(tokens.blocks[11]),
            graph.slice(late, 0, 0, 1),
            graph.op("ReduceMean", graph.slice(late, 0, 1), [0]),
            graph.op("ReduceMax", graph.slice(middle, 0, 1), [0]),
        )
        graph.output(
            "features", graph.cast(graph.op("Concat", *parts, axis=0), np.float16), np.float16, [PARTS, WIDTH]
        )
        attention = graph.cast(graph.op("Reshape", tokens.attention, [self.grid, self.grid]), np.float16)
        graph.output("attention", attention, np.float16, [self.grid, self.grid])
        return graph.proto


# A glance costs 45% of the standard look, and is as good on easy data.
GLANCE = Look(112)
# With a kernel head, 168 px matches a linear head at 224 px in half the time.
STANDARD = Look(168)


def picture_input(graph: Graph) -> str:
    """Add the input `image`, and return it as float [1, 3, height, width]."""
    image = graph.input("image", np.uint8, ["height", "width", 3])
    return graph.op("Unsqueeze", graph.cast(graph.op("Transpose", image, perm=[2, 0, 1]), np.float32), [0])


def resize(graph: Graph, pixels: str, side: int) -> str:
    """Float [1, 3, height, width] to [1, 3, side, side], as Pillow's bicubic filter does."""
    size = [1, 3, side, side]
    return graph.op(
        "Resize", pixels, "", "", size, mode="cubic", cubic_coeff_a=-0.5, antialias=1, exclude_outside=1
    )
