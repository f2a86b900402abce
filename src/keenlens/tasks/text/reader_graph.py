"""The model file's graph: one line's RGB pixels in, and its characters and a confidence out."""

import numpy as np
import onnx

from keenlens.model.graph import Graph
from keenlens.tasks.text.framing import FAINTEST, MARGIN, STRIDE, Framing
from keenlens.tasks.text.script import Script
from keenlens.training.export import append_network

_LUMA = np.array([[0.299], [0.587], [0.114]], np.float32)


def build_reader_graph(network: onnx.ModelProto, framing: Framing, script: Script) -> onnx.ModelProto:
    graph = Graph()
    op = graph.op
    (logits,) = append_network(graph, network, _prepare(graph, framing))
    chances = op("Softmax", op("Squeeze", graph.slice(logits, 0, 0, 1), [0, 2]), axis=1)
    best = op("ArgMax", chances, axis=1, keepdims=0)
    emitted, agreeing = op("Greater", best, [0]), op("ReduceMax", chances, [1], keepdims=0)
    if not framing.width:
        padded = op("Pad", best, [1, 1])
        before, after = graph.slice(padded, 0, 0, -2), graph.slice(padded, 0, 2)
        emitted = op("And", emitted, _differs(graph, best, before))
        for near, far in ((before, after), (after, before)):
            # A step may also take its neighbour's number, where that only moves the edge of a character.
            spare = op("Or", op("Equal", best, far), op("And", op("Equal", best, [0]), _differs(graph, near, far)))
            chance = op("Squeeze", op("GatherElements", chances, op("Unsqueeze", near, [1]), axis=1), [1])
            agreeing = op("Add", agreeing, op("Where", op("And", spare, _differs(graph, best, near)), chance, 0.0))
    inked = op("And", emitted, _differs(graph, best, [script.numbers.get(" ", 0)]))
    for reverse in (0, 1):
        passed = op("CumSum", graph.cast(inked, np.int64), np.array(0), reverse=reverse)
        emitted = op("And", emitted, op("Greater", passed, [0]))
    # A blank goes along, since ONNX Runtime cannot reorder an empty line.
    numbers = script.reorder(graph, op("Pad", op("Compress", best, emitted), [0, 1]))
    characters = op("Gather", np.array(["", *script.alphabet], object), graph.slice(numbers, 0, 0, -1))
    graph.output("characters", characters, object, ["length"])
    graph.output("confidence", op("Min", op("ReduceProd", agreeing, keepdims=0), 1.0), np.float32, [])
    return graph.proto


def _differs(graph: Graph, first: str, second: str | list[int]) -> str:
    return graph.op("Not", graph.op("Equal", first, second))


def _prepare(graph: Graph, framing: Framing) -> str:
    """[1, channels, height, width], as `Framing.prepare` and `normalise` make it."""
    op, image = graph.op, graph.input("image", np.uint8, ["height", "width", 3])
    pixels = graph.cast(image, np.float32)
    if framing.channels == 1:
        pixels = op("Reshape", op("MatMul", op("Reshape", pixels, [-1, 3]), _LUMA), op("Shape", image, end=2))
        pixels = op("Unsqueeze", pixels, [0, 1])
    else:
        pixels = op("Unsqueeze", op("Transpose", pixels, perm=[2, 0, 1]), [0])
    rows, columns = graph.split(graph.cast(op("Shape", image, end=2), np.float32), 0, [1, 1])
    scaled = op("Round", op("Mul", op("Div", columns, rows), framing.height * framing.stretch))
    width = [framing.width] if framing.width else graph.cast(op("Max", scaled, float(STRIDE)), np.int64)
    size = op("Concat", [1, framing.channels, framing.height], width, axis=0)
    pixels = op("Resize", pixels, "", "", size, mode="linear", antialias=1, exclude_outside=1)
    if framing.from_right:
        pixels = op("Slice", pixels, [-1], [-(2**31)], [3], [-1])
    pixels = op("Sub", pixels, op("ReduceMean", pixels, [2, 3]))
    pixels = op("Div", pixels, op("Add", op("Sqrt", op("ReduceMean", op("Mul", pixels, pixels))), FAINTEST))
    return pixels if framing.width else op("Pad", pixels, [MARGIN, MARGIN], "", [3])
