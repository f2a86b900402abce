"""The layers that the picture and speech backbones share, as ONNX operators."""

from collections.abc import Collection

import numpy as np

from keenlens.model.graph import Graph

# Seven-bit weights: with eight, x86 processors without VNNI saturate and would give other answers.
_WEIGHT_LIMIT = 63


class Layers:
    """Tokens are [n, width]. The `exact` layers are never quantised."""

    def __init__(self, graph: Graph, *, quantise: bool, exact: Collection[str] = ()) -> None:
        self._graph, self._quantise, self._exact = graph, quantise, exact
        self._levels: dict[str, str] = {}

    def dense(self, tokens: str, name: str, weight: np.ndarray, bias: np.ndarray, gain: np.ndarray | float = 1) -> str:
        """Times `gain`. Uses of one `name` share weights. ONNX Runtime fuses the quantised form into one kernel."""
        graph, op = self._graph, self._graph.op
        if not self._quantise or name in self._exact:
            return op("Add", op("MatMul", tokens, weight.T * gain), bias * gain)
        step = np.maximum(np.abs(weight).max(1), 1e-12) / _WEIGHT_LIMIT
        if name not in self._levels:
            self._levels[name] = graph.constant(np.rint(weight / step[:, None]).astype(np.int8).T)
        quantised, scale, zero = graph.op_with_results(3, "DynamicQuantizeLinear", tokens)
        product = graph.cast(op("MatMulInteger", quantised, self._levels[name], zero), np.float32)
        return op("Add", op("Mul", product, op("Mul", scale, step * gain)), bias * gain)

    def attend(
        self, tokens: str, name: str, weight: np.ndarray, bias: np.ndarray, heads: int, *, first_only: bool = False
    ) -> tuple[str, str]:
        """What each token gathers, and the attention [heads, n, n]. `weight` gives queries, keys and values."""
        graph, op, width = self._graph, self._graph.op, weight.shape[1]
        query_scale = np.repeat(np.array([(width // heads) ** -0.5, 1, 1], np.float32), width)
        mixed = self.dense(tokens, name, weight, bias, query_scale)
        by_head = op("Transpose", op("Reshape", mixed, [-1, 3 * heads, width // heads]), perm=[1, 0, 2])
        queries, keys, values = graph.op_with_results(3, "Split", by_head, axis=0, num_outputs=3)
        queries = graph.slice(queries, 1, 0, 1) if first_only else queries
        attention = op("Softmax", op("MatMul", queries, op("Transpose", keys, perm=[0, 2, 1])))
        return op("Reshape", op("Transpose", op("MatMul", attention, values), perm=[1, 0, 2]), [-1, width]), attention
