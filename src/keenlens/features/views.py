"""The first operators of a model file: from a picture of any size to what a network sees."""

import numpy as np

from keenlens.media.decode import LEAST_SIDE
from keenlens.model.graph import Graph

# The zoom is aimed on a sketch of this side, blurred by this share of it so that a speck cannot attract it.
_SKETCH = 64
_BLUR = 0.08
ZOOMED_MAP = 24


def least_side_for(side: int, zoom: float = 1) -> int:
    """How far a picture may be shrunk while decoding, and still fill a window."""
    return max(LEAST_SIDE, round(side * zoom))


def picture_input(graph: Graph) -> str:
    """Add the input `image`, and return it as float [1, 3, height, width]."""
    image = graph.input("image", np.uint8, ["height", "width", 3])
    return graph.op("Unsqueeze", graph.cast(graph.op("Transpose", image, perm=[2, 0, 1]), np.float32), [0])


def resize(graph: Graph, pixels: str, side: int) -> str:
    """Float [1, 3, height, width] to [1, 3, side, side], as Pillow's bicubic filter does."""
    size = [1, 3, side, side]
    return graph.op("Resize", pixels, "", "", size, mode="cubic", cubic_coeff_a=-0.5, antialias=1, exclude_outside=1)


class Window:
    """The whole picture or, with a `zoom` above 1, a square around the region whose colour stands out most.

    The square's side is the picture's shorter one divided by `zoom`. `pixels` is [1, 3, side, side].
    """

    def __init__(self, graph: Graph, side: int, zoom: float = 1) -> None:
        self._graph, self._zoomed = graph, zoom > 1
        op, pixels = graph.op, picture_input(graph)
        if self._zoomed:
            self._size = graph.cast(op("Shape", pixels, start=2), np.float32)
            self._extent = op("Ceil", op("Div", op("ReduceMin", self._size), float(zoom)))
            start = op("Sub", op("Mul", _standing_out(graph, pixels), self._size), op("Mul", self._extent, 0.5))
            self._start = op("Floor", op("Min", op("Max", start, 0.0), op("Sub", self._size, self._extent)))
            bounds = (graph.cast(bound, np.int64) for bound in (self._start, op("Add", self._start, self._extent)))
            pixels = op("Slice", pixels, *bounds, [2, 3])
        self.pixels = resize(graph, pixels, side)

    def on_whole_picture(self, heat: str) -> str:
        """A float map [rows, columns] of the window, as a float16 map of the whole picture."""
        graph, op = self._graph, self._graph.op
        if self._zoomed:
            corners = op(
                "Div", op("Concat", op("Neg", self._start), op("Sub", self._size, self._start), axis=0), self._extent
            )
            heat = op(
                "Resize",
                heat,
                corners,
                "",
                [ZOOMED_MAP] * 2,
                mode="linear",
                coordinate_transformation_mode="tf_crop_and_resize",
            )
        return graph.cast(heat, np.float16)


def turned_views(graph: Graph, pixels: str, count: int) -> list[str]:
    """A square picture [1, 3, side, side] itself; with 2, its mirror image too; with 8, every way up."""
    views = [pixels]
    for axis in (3, 2):
        if len(views) < count:
            views += [graph.op("Slice", view, [-1], [-(2**31)], [axis], [-1]) for view in views]
    return views + [graph.op("Transpose", view, perm=[0, 1, 3, 2]) for view in views[: count - len(views)]]


def _standing_out(graph: Graph, pixels: str) -> str:
    """Float [2]: the place, as shares of the height and width, whose colour is furthest from the picture's mean."""
    op, sketch = graph.op, resize(graph, pixels, _SKETCH)
    distance = op("ReduceSumSquare", op("Sub", sketch, op("ReduceMean", sketch, [2, 3])), [0, 1], keepdims=0)
    places = (np.arange(_SKETCH, dtype=np.float32) + 0.5) / _SKETCH
    blur = np.exp(-0.5 * np.square((places[:, None] - places) / _BLUR))
    peak = op("ArgMax", op("Reshape", op("MatMul", op("MatMul", blur, distance), blur), [-1]))
    return op("Gather", places, op("Concat", op("Div", peak, [_SKETCH]), op("Mod", peak, [_SKETCH]), axis=0))
