"""DINOv2 as an ONNX graph, built from its published tensors without PyTorch."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image

from keenlens.features.transformer import Layers
from keenlens.features.weights import Weights
from keenlens.model.graph import Graph

DINOV2_SMALL = Weights(
    "timm/vit_small_patch14_dinov2.lvd142m", "4610ca143709d58a633b6397a74412c2c3842454", "Apache-2.0"
)
DINOV2_BASE = Weights("timm/vit_base_patch14_dinov2.lvd142m", "4685c99dabffe5affac90bd99dbffd25801ae58d", "Apache-2.0")

PATCH = 14
# Of the small network. The base one is twice as wide.
WIDTH = 384
_HEAD_WIDTH = 64
DEPTH = 12
# By width: the layers with a few inputs 700 times the usual size, beside which eight bits lose all others.
_OUTLYING = {2 * WIDTH: ("blocks.8.mlp.fc2",)}
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


@dataclass(frozen=True)
class Tokens:
    """Names of values in the graph.

    `blocks[i]` is block i's output, [1 + patches, width] with the class token first; the last block gives
    only the class token. `attention` [patches] is how much that token attends to each patch there.
    """

    blocks: list[str]
    attention: str


class Dinov2:
    def __init__(self, graph: Graph, weights: Mapping[str, np.ndarray], *, quantise: bool = True) -> None:
        self._graph = graph
        self._weights, self._heads = weights, weights["cls_token"].size // _HEAD_WIDTH
        self._layers = Layers(graph, quantise=quantise, exact=_OUTLYING.get(self._heads * _HEAD_WIDTH, ()))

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
        projected = op("MatMul", op("Reshape", patches, [grid * grid, -1]), kernel.reshape(len(kernel), -1).T / 255)
        placed = op("Add", projected, resample_positions(positions[1:], grid) + shift)
        return op("Concat", weights["cls_token"][0] + positions[:1], placed, axis=0)

    def _block(self, tokens: str, name: str, *, class_only: bool) -> tuple[str, str]:
        op, layers, weights = self._graph.op, self._layers, self._weights

        def layer(part: str) -> tuple[str, np.ndarray, np.ndarray]:
            return f"{name}.{part}", weights[f"{name}.{part}.weight"], weights[f"{name}.{part}.bias"]

        normalised = self.normalise(tokens, f"{name}.norm1")
        gathered, attention = layers.attend(normalised, *layer("attn.qkv"), self._heads, first_only=class_only)
        tokens = self._graph.slice(tokens, 0, 0, 1) if class_only else tokens
        tokens = op("Add", tokens, layers.dense(gathered, *layer("attn.proj"), weights[f"{name}.ls1.gamma"]))
        hidden = op("Gelu", layers.dense(self.normalise(tokens, f"{name}.norm2"), *layer("mlp.fc1")))
        return op("Add", tokens, layers.dense(hidden, *layer("mlp.fc2"), weights[f"{name}.ls2.gamma"])), attention


def resample_positions(positions: np.ndarray, grid: int) -> np.ndarray:
    """[n * n, width] to [grid * grid, width], by antialiased bicubic interpolation as in timm."""
    trained = round(len(positions) ** 0.5)
    identity = Image.fromarray(np.eye(trained, dtype=np.float32))
    blend = np.asarray(identity.resize((trained, grid), Image.Resampling.BICUBIC))
    rows = (blend @ positions.reshape(trained, -1)).reshape(grid, trained, -1)
    return (blend @ rows).reshape(grid * grid, -1)
