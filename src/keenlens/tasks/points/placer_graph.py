"""`model.onnx`: from a picture of any size, and a subject's box, to its points."""

from collections.abc import Sequence

import numpy as np
import onnx

from keenlens.model.graph import Graph, Operand
from keenlens.tasks.points.framing import Framing
from keenlens.training.export import append_network

# Each look after the first has its own zoom and its own shift, as a share of the frame, so that their errors differ.
_ZOOMS = (1.0, 1.0, 1.04, 0.96, 1.02, 0.98, 1.06, 0.94)
_SHIFTS = ((0, 0), (0, 0.02), (0.02, -0.01), (-0.02, -0.01), (0.01, 0.02), (0.02, 0), (-0.01, -0.02), (-0.02, 0.01))
# The first look counts for little if its box was off by more than this share of the subject's size.
_POOR_BOX = 0.25
# Looks that differ by this share of the subject's size halve the confidence.
_DISAGREEMENT = 0.05


def build_placer_graph(
    network: onnx.ModelProto,
    framing: Framing,
    shape: tuple[int, int],
    views: int,
    mirror: np.ndarray | None,
    confidence: np.ndarray | None,
    least_confidence: float,
) -> onnx.ModelProto:
    """`image` and `box` [4] to `points` [K, 3], and `present`: whether their mean confidence is enough for a subject.

    `confidence` [K] stands in for a network that gives none.
    """
    graph = Graph()
    op, image = graph.op, graph.input("image", np.uint8, ["height", "width", 3])
    size = op("Gather", graph.cast(op("Shape", image), np.float32), [1, 0])
    if framing.whole:
        box = op("Sub", op("Concat", np.zeros(2, np.float32), size, axis=0), 0.5)
    else:
        box = graph.input("box", np.float32, [4])
    boxes, looks, sureness = [box], [], []
    for view in range(views):
        centre, half = _frame(graph, boxes[-1], framing)
        centre = op("Add", centre, op("Mul", half, 2 * np.array(_SHIFTS[view], np.float32)))
        partners = mirror if view % 2 else None
        half = op("Mul", half, _ZOOMS[view] * np.array([1 if partners is None else -1, 1], np.float32))
        answer = op("Squeeze", append_network(graph, network, _crop(graph, image, size, centre, half, shape))[0], [0])
        answer = answer if partners is None else op("Gather", answer, partners)
        looks.append(op("Add", op("Mul", graph.slice(answer, 1, 0, 2), half), centre))
        sureness.append(graph.slice(answer, 1, 2) if confidence is None else confidence[:, None].astype(np.float32))
        if framing.reframe and view == 0:
            low, high = (op(kind, looks[0], [0], keepdims=0) for kind in ("ReduceMin", "ReduceMax"))
            boxes.append(op("Concat", low, high, axis=0))
    weights = [op("Add", one, 1e-3) for one in sureness]
    side = op("ReduceMax", op("Abs", half))
    if framing.reframe:
        misfit = op(
            "Div", op("ReduceMax", op("Abs", op("Sub", *boxes))), op("Mul", side, 2 * _POOR_BOX / framing.margin)
        )
        weights[0] = op("Div", weights[0], op("Add", op("Pow", misfit, 6.0), 1.0))
    total = op("Sum", *weights)

    def mean(values: Sequence[Operand]) -> str:
        return op("Div", op("Sum", *(op("Mul", *pair) for pair in zip(values, weights, strict=True))), total)

    points = mean(looks)
    spread = mean([op("ReduceSumSquare", op("Div", op("Sub", look, points), side), [1]) for look in looks])
    sure = op("Div", mean(sureness), op("Add", op("Div", spread, _DISAGREEMENT**2), 1.0))
    graph.output("points", op("Concat", points, op("Clip", sure, 0.0, 1.0), axis=1), np.float32, ["points", 3])
    graph.output("present", op("GreaterOrEqual", op("ReduceMean", sure, keepdims=0), least_confidence), np.bool_, [])
    return graph.proto


def _frame(graph: Graph, box: str, framing: Framing) -> tuple[str, str]:
    """The centre [2], and half the width and height [2], of what `Framing.frames` gives."""
    op, (start, end) = graph.op, graph.split(box, 0, [2, 2])
    half = op("Max", op("Mul", op("Sub", end, start), 0.5), 1.0)
    if not framing.whole:
        half = op("Mul", op("ReduceMax", half), framing.margin * np.array([1, framing.aspect], np.float32))
    return op("Mul", op("Add", start, end), 0.5), half


def _crop(graph: Graph, image: str, size: str, centre: str, half: str, shape: tuple[int, int]) -> str:
    """Float [1, 3, *shape] by Pillow's bilinear filter, black beyond the picture. A negative `half` mirrors it.

    As two matrix products on only the pixels that it needs, this takes a third of RoiAlign's time.
    """
    op, filters, part = graph.op, [], image
    for axis, side in enumerate(shape):
        middle, reach, length = (op("Gather", value, np.array(1 - axis)) for value in (centre, half, size))
        support = op("Max", op("Mul", op("Abs", reach), 2 / side), 1.0)
        furthest = op("Add", op("Abs", reach), support)
        first, end = op("Floor", op("Sub", middle, furthest)), op("Ceil", op("Add", middle, furthest))
        wanted = op("Add", op("Mul", ((2 * np.arange(side, dtype=np.float32) + 1) / side - 1)[:, None], reach), middle)
        # A frame that misses the picture still takes one of its pixels, with no weight.
        start = op("Clip", first, 0.0, op("Sub", length, 1.0))
        stop = op("Max", op("Min", end, length), op("Add", start, 1.0))
        whole, inside = (
            op("Relu", op("Sub", support, op("Abs", op("Sub", wanted, op("Range", *bounds, 1.0)))))
            for bounds in ((first, end), (start, stop))
        )
        filters.append(op("Div", inside, op("ReduceSum", whole, [1])))
        part = op("Slice", part, *(graph.cast(op("Reshape", bound, [1]), np.int64) for bound in (start, stop)), [axis])
    squeezed = op("MatMul", filters[0], op("Flatten", graph.cast(part, np.float32)))
    planes = op("Transpose", op("Reshape", squeezed, [1, shape[0], -1, 3]), perm=[0, 3, 1, 2])
    return op("MatMul", planes, op("Transpose", filters[1]))
