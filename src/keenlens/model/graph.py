"""Building an ONNX graph one operator at a time."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from keenlens._version import __version__

OPSET = 20
IR_VERSION = 9

# A value in the graph, by name, or a constant. Lists become int64 and floats float32.
Operand = str | np.ndarray | list[int] | float


class Graph:
    """`graph.op("Add", a, b)` appends a node and returns the name of its result."""

    def __init__(self, start: onnx.ModelProto | None = None) -> None:
        """Begin empty, or from a copy of `start` without its outputs."""
        self.proto = onnx.ModelProto()
        if start is None:
            self.proto.ir_version = IR_VERSION
            self.proto.opset_import.append(helper.make_opsetid("", OPSET))
        else:
            self.proto.CopyFrom(start)
            del self.proto.graph.output[:]
        self.proto.graph.name = self.proto.producer_name = "keenlens"
        self.proto.producer_version = __version__

    def input(self, name: str, dtype: type, shape: list[int | str]) -> str:
        if all(known.name != name for known in self.proto.graph.input):
            self.proto.graph.input.append(_describe(name, dtype, shape))
        return name

    def output(self, name: str, value: str, dtype: type, shape: list[int | str] | None) -> None:
        if value != name:
            self.proto.graph.node.append(helper.make_node("Identity", [value], [name]))
        self.proto.graph.output.append(_describe(name, dtype, shape))

    def rename(self, old: str, new: str) -> None:
        """Free the name of a value that nothing reads."""
        for node in self.proto.graph.node:
            if old in node.output:
                node.output[:] = [new if name == old else name for name in node.output]

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        return self.op_with_results(1, kind, *operands, **attributes)[0]

    def op_with_results(self, count: int, kind: str, *operands: Operand, **attributes: Any) -> list[str]:
        results = [f"{kind}{len(self.proto.graph.node)}.{index}" for index in range(count)]
        names = [self.constant(operand) for operand in operands]
        self.proto.graph.node.append(helper.make_node(kind, names, results, **attributes))
        return results

    def cast(self, value: Operand, dtype: type) -> str:
        return self.op("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def slice(self, value: str, axis: int, start: int, stop: int = 2**31) -> str:
        return self.op("Slice", value, [start], [stop], [axis])

    def split(self, value: str, axis: int, lengths: list[int]) -> list[str]:
        return self.op_with_results(len(lengths), "Split", value, lengths, axis=axis)

    def constant(self, value: Operand) -> str:
        if isinstance(value, str):
            return value
        if not isinstance(value, np.ndarray):
            value = np.array(value, np.int64 if isinstance(value, list) else np.float32)
        name = f"constant{len(self.proto.graph.initializer)}"
        self.proto.graph.initializer.add().CopyFrom(numpy_helper.from_array(value, name))
        return name


def _describe(name: str, dtype: type, shape: list[int | str] | None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
