"""`finder.onnx`: from a picture of any size to the boxes of its subjects."""

from dataclasses import dataclass

import numpy as np
import onnx

from keenlens.features.views import picture_input
from keenlens.model.graph import Graph
from keenlens.tasks.points.collages import CELL, SMALLEST
from keenlens.tasks.points.shapes import centres, longer_side, sides
from keenlens.training.export import append_network

_LEVELS = 5
# The longer side that a picture is shrunk to, unless the training subjects need more. Time goes with its square.
_USUAL_SIDE, _MOST_SIDE = 640, 2048
_MOST_SUBJECTS = 300
_OVERLAP = 0.3
# In logits: the most that an unusual size or place can count against a lone subject.
_MOST_DOUBT = 4.0
_LEAST_SPREAD = np.array([0.1, 0.1, 0.25])


@dataclass(frozen=True)
class Search:
    """`usual` and `spread` [3] describe the subjects' place across and down the picture, and their logarithmic size."""

    top_side: int
    usual: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, boxes: np.ndarray, pictures: np.ndarray) -> Search:
        shares = longer_side(boxes) / longer_side(pictures)
        traits = np.column_stack([centres(boxes) / sides(pictures), np.log(shares)])
        needed = 1.25 * SMALLEST / np.quantile(shares, 0.05)
        return cls(
            round(np.clip(needed, _USUAL_SIDE, _MOST_SIDE)),
            traits.mean(0),
            np.maximum(1.5 * traits.std(0), _LEAST_SPREAD),
        )


def build_finder(network: onnx.ModelProto, search: Search, *, single: bool) -> onnx.ModelProto:
    """`image` to `boxes` [n, 4] and their `scores` [n], best first. With `single`, n is always 1."""
    graph = Graph()
    op, pixels = graph.op, picture_input(graph)
    size = graph.cast(op("Shape", pixels, start=2), np.float32)
    # A small picture is enlarged only where the training subjects were too small to find otherwise.
    zoom = op("Min", op("Div", float(search.top_side), op("ReduceMax", size)), search.top_side / _USUAL_SIDE)
    top = op("Max", op("Round", op("Mul", size, zoom)), 1.0)
    pixels = op(
        "Resize", pixels, "", "", op("Concat", [1, 3], graph.cast(top, np.int64), axis=0), mode="linear", antialias=1
    )
    size, cell = (op("Gather", value, [1, 0]) for value in (size, op("Mul", op("Div", size, top), float(CELL))))
    levels = []
    for level in range(_LEVELS):
        levels.append(_candidates(graph, append_network(graph, network, pixels)[0], op("Mul", cell, 2.0**level)))
        pixels = op("AveragePool", pixels, kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1)
    logits, middles, extents = graph.split(op("Concat", *levels, axis=0), 1, [1, 2, 2])
    half = op("Mul", extents, 0.5)
    boxes = op("Sub", op("Concat", op("Sub", middles, half), op("Add", middles, half), axis=1), 0.5)
    if single:
        share = op("Log", op("Div", op("ReduceMax", extents, [1]), op("ReduceMax", size)))
        traits = op("Sub", op("Concat", op("Div", middles, size), share, axis=1), search.usual.astype(np.float32))
        doubt = op("ReduceSumSquare", op("Div", traits, (2**0.5 * search.spread).astype(np.float32)), [1])
        kept = op("ArgMax", op("Sub", logits, op("Min", doubt, _MOST_DOUBT)), axis=0, keepdims=0)
    else:
        ranked = op("Reshape", logits, [1, 1, -1])
        kept = op("NonMaxSuppression", op("Unsqueeze", boxes, [0]), ranked, [_MOST_SUBJECTS], _OVERLAP, 0.0)
        kept = op("Reshape", graph.slice(kept, 1, 2), [-1])
    graph.output("boxes", op("Gather", boxes, kept), np.float32, ["subjects", 4])
    graph.output("scores", op("Sigmoid", op("Gather", op("Squeeze", logits, [1]), kept)), np.float32, ["subjects"])
    return graph.proto


def _candidates(graph: Graph, maps: str, cell: str) -> str:
    """[cells, 5]: a logit, a centre and a size in the picture's pixels. `cell` is a cell's width and height there."""
    op = graph.op
    columns = graph.cast(op("Shape", maps, start=3), np.float32)
    rows = op("Transpose", op("Reshape", maps, [5, -1]))
    count = op("Squeeze", graph.cast(op("Shape", rows, end=1), np.float32))
    index = op("Unsqueeze", op("Range", 0.0, count, 1.0), [1])
    places = op(
        "Concat", op("Mod", index, columns, fmod=1), op("Floor", op("Div", op("Add", index, 0.5), columns)), axis=1
    )
    logit, shift, size = graph.split(rows, 1, [1, 2, 2])
    middle = op("Mul", op("Add", op("Add", places, shift), 0.5 / CELL), cell)
    return op("Concat", logit, middle, op("Mul", op("Exp", op("Min", size, 3.0)), cell), axis=1)
