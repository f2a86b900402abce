"""DINOv2-S as an ONNX graph, built from its published tensors without PyTorch."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image

from keenlens.features.weights import Weights
from keenlens.model.graph import Graph

DINOV2_SMALL = Weights(
    "timm/vit_small_patch14_dinov2.lvd142m", "4610ca143709d58a633b6397a74412c2c3842454", "Apache-2.0"
)

PATCH = 14
WIDTH = 384
HEADS = 6
DEPTH = 12
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)

# Seven-bit weights: with eight, x86 processors without VNNI saturate and would give other answers.
_WEIGHT_LIMIT = 63


@dataclass(frozen=True)
class Tokens:
    """Names of values in the graph.

    `blocks[i]` is block i's output, [1 + patches, WIDTH] with the class token first; the last block gives
    only the class token. `attention` [patches] is how much that token attends to each patch there.
    """

    blocks: list[str]
    attention: str


class Dinov2:
    def __init__(self, graph: Graph, weights: Mapping[str, np.ndarray], *, quantise: bool = True) -> None:
        self._graph = graph
        self._weights = weights
        self._quantise = quantise
        self._levels: dict[str, str] = {}

    def encode(self, pixels: str, side: int) -> Tokens:
        """Append the network for `pixels`, float [1, 3, side, side] from 0 to 255."""
        tokens = self._embed(pixels, side // PATCH)
        blocks = []
        for index in range(DEPTH):
            tokens, attention = self._block(tokens, f"blocks.{index}", class_only=index == DEPTH - 1)
            blocks.append(tokens)
        return Tokens(blocks, self._graph.op("ReduceMean", self._graph.slice(attention, 2, 1), [0, 1], keepdims=0))

    def normalise(self, tokens: str, name: str = "norm") -> str:
        scale, shift = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self._graph.op("LayerNormalization", tokens, scale, shift, epsilon=1e-6)

    def _embed(self, pixels: str, grid: int) -> str:
        op, weights = self._graph.op, self._weights
        patches = op("Transpose", op("Reshape", pixels, [3, grid, PATCH, grid, PATCH]), perm=[1, 3, 0, 2, 4])
        # The normalisation of the colours is folded into the projection and the positions.
        kernel = weights["patch_embed.proj.weight"] / DEVIATION[:, None, None]
        shift = weights["patch_embed.proj.bias"] - kernel.sum((2, 3)) @ MEAN
        positions = weights["pos_embed"][0]
        projected = op("MatMul", op("Reshape", patches, [grid * grid, -1]), kernel.reshape(WIDTH, -1).T / 255)
        placed = op("Add", projected, resample_positions(positions[1:], grid) + shift)
        return op("Concat", weights["cls_token"][0] + positions[:1], placed, axis=0)

    def _block(self, tokens: str, name: str, *, class_only: bool) -> tuple[str, str]:
        graph, op = self._graph, self._graph.op
        head_width = WIDTH // HEADS
        query_scale = np.repeat(np.array([head_width**-0.5, 1, 1], np.float32), WIDTH)
        mixed = self._linear(self.normalise(tokens, f"{name}.norm1"), f"{name}.attn.qkv", query_scale)
        by_head = op("Transpose", op("Reshape", mixed, [-1, 3 * HEADS, head_width]), perm=[1, 0, 2])
        queries, keys, values = graph.op_with_results(3, "Split", by_head, axis=0, num_outputs=3)
        if class_only:
            tokens, queries = graph.slice(tokens, 0, 0, 1), graph.slice(queries, 1, 0, 1)
        attention = op("Softmax", op("MatMul", queries, op("Transpose", keys, perm=[0, 2, 1])))
        gathered = op("Reshape", op("Transpose", op("MatMul", attention, values), perm=[1, 0, 2]), [-1, WIDTH])
        tokens = op("Add", tokens, self._linear(gathered, f"{name}.attn.proj", self._weights[f"{name}.ls1.gamma"]))
        hidden = op("Gelu", self._linear(self.normalise(tokens, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return op("Add", tokens, self._linear(hidden, f"{name}.mlp.fc2", self._weights[f"{name}.ls2.gamma"])), attention

    def _linear(self, value: str, name: str, gain: np.ndarray | float = 1.0) -> str:
        """A dense layer times `gain`. ONNX Runtime fuses the quantised form into one kernel."""
        graph, op = self._graph, self._graph.op
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"] * gain
        if not self._quantise:
            return op("Add", op("MatMul", value, weight.T * gain), bias)
        step = np.maximum(np.abs(weight).max(1), 1e-12) / _WEIGHT_LIMIT
        if name not in self._levels:
            self._levels[name] = graph.constant(np.rint(weight / step[:, None]).astype(np.int8).T)
        quantised, scale, zero = graph.op_with_results(3, "DynamicQuantizeLinear", value)
        product = graph.cast(op("MatMulInteger", quantised, self._levels[name], zero), np.float32)
        return op("Add", op("Mul", product, op("Mul", scale, step * gain)), bias)


def resample_positions(positions: np.ndarray, grid: int) -> np.ndarray:
    """[n * n, WIDTH] to [grid * grid, WIDTH], by antialiased bicubic interpolation as in timm."""
    trained = round(len(positions) ** 0.5)
    identity = Image.fromarray(np.eye(trained, dtype=np.float32))
    blend = np.asarray(identity.resize((trained, grid), Image.Resampling.BICUBIC))
    rows = (blend @ positions.reshape(trained, -1)).reshape(grid, trained, WIDTH)
    return (blend @ rows).reshape(grid * grid, WIDTH)
