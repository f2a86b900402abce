"""The first layers of Whisper's encoder as an ONNX graph, built from its published tensors without PyTorch."""

from collections.abc import Mapping

import numpy as np

from keenlens.features.transformer import Layers
from keenlens.features.weights import Weights
from keenlens.media.sound import RATE
from keenlens.model.graph import Graph

WHISPER_BASE = Weights("openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb", "Apache-2.0")

WIDTH = 512
WINDOW, HOP = 400, 160
_BANDS, _HEAD_WIDTH = 80, 64


def spectrogram(graph: Graph, sound: str, size: int) -> str:
    """[samples] to [2, size / 2 + 1, frames]: real and imaginary parts, under Hann windows padded to `size`."""
    places = np.arange(WINDOW)
    waves = np.exp(-2j * np.pi * np.arange(size // 2 + 1)[:, None] * places / size) * np.hanning(WINDOW + 1)[:-1]
    kernel = np.concatenate([waves.real, waves.imag])[:, None].astype(np.float32)
    parts = graph.op("Conv", graph.op("Reshape", sound, [1, 1, -1]), kernel, strides=[HOP])
    return graph.op("Reshape", parts, [2, size // 2 + 1, -1])


def log_mel(graph: Graph, sound: str) -> str:
    """[samples] to Whisper's input, [1, 80, frames]."""
    op = graph.op
    power = op("ReduceSumSquare", spectrogram(graph, sound, WINDOW), [0])
    levels = op("Mul", op("Log", op("Max", op("MatMul", _mel_filters(), power), 1e-10)), float(1 / np.log(10)))
    return op("Add", op("Mul", op("Max", levels, op("Sub", op("ReduceMax", levels), 8.0)), 0.25), 1.0)


def encode(
    graph: Graph, published: Mapping[str, np.ndarray], mel: str, depth: int, *, quantise: bool = True
) -> list[str]:
    """The tokens [frames / 2, width] after each block's attention and after its dense layers. Nothing is padded."""
    op, layers = graph.op, Layers(graph, quantise=quantise)

    def layer(part: str) -> tuple[np.ndarray, np.ndarray]:
        weight = published[f"model.encoder.{part}.weight"]
        return weight, published.get(f"model.encoder.{part}.bias", np.zeros(len(weight), np.float32))

    tokens = mel
    for stride in (1, 2):
        tokens = op("Gelu", op("Conv", tokens, *layer(f"conv{stride}"), pads=[1, 1], strides=[stride]))
    tokens, positions = op("Transpose", op("Squeeze", tokens, [0])), layer("embed_positions")[0]
    stages = [op("Add", tokens, op("Slice", positions, [0], op("Shape", tokens, end=1), [0]))]
    for name in (f"layers.{index}" for index in range(depth)):
        weights, biases = zip(*(layer(f"{name}.self_attn.{part}_proj") for part in "qkv"), strict=True)
        mixing = (np.concatenate(weights), np.concatenate(biases), WIDTH // _HEAD_WIDTH)
        normalised = op("LayerNormalization", stages[-1], *layer(f"{name}.self_attn_layer_norm"))
        gathered, _ = layers.attend(normalised, f"{name}.qkv", *mixing)
        tokens = op("Add", stages[-1], layers.dense(gathered, f"{name}.out", *layer(f"{name}.self_attn.out_proj")))
        stages.append(tokens)
        normalised = op("LayerNormalization", tokens, *layer(f"{name}.final_layer_norm"))
        hidden = op("Gelu", layers.dense(normalised, f"{name}.fc1", *layer(f"{name}.fc1")))
        stages.append(op("Add", tokens, layers.dense(hidden, f"{name}.fc2", *layer(f"{name}.fc2"))))
    return stages[1:]


def _mel_filters() -> np.ndarray:
    """[80, 201] triangles of equal area on Slaney's scale, which is linear up to 1 kHz, or 15 mels."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.array([np.interp(hertz, one, [0, 2 / (one[2] - one[0]), 0]) for one in corners], np.float32)
