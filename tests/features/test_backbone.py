import numpy as np
import pytest
from drawing import scene
from PIL import Image

from keenlens import ModelError
from keenlens.features.dinov2 import DEVIATION, DINOV2_SMALL, MEAN, WIDTH, Dinov2
from keenlens.features.looks import CLASS_TOKEN, STANDARD
from keenlens.features.neighbours import unit
from keenlens.features.views import picture_input, resize
from keenlens.features.weights import Weights
from keenlens.model.graph import Graph
from keenlens.model.runtime import Session


@pytest.fixture(scope="module")
def by_timm():
    import timm
    import torch

    network = timm.create_model(DINOV2_SMALL.repository.removeprefix("timm/"), pretrained=True, img_size=168).eval()
    pixels = (np.asarray(scene(0).resize((168, 168), Image.Resampling.BICUBIC), np.float32) / 255 - MEAN) / DEVIATION
    with torch.no_grad():
        return unit(network(torch.from_numpy(pixels).permute(2, 0, 1)[None])[0].numpy())


def test_float_graph_matches_timm(by_timm):
    graph = Graph()
    network = Dinov2(graph, DINOV2_SMALL.load(), quantise=False)
    tokens = network.encode(resize(graph, picture_input(graph), 168), 168)
    graph.output("token", network.normalise(tokens.blocks[-1]), np.float32, [1, WIDTH])
    assert unit(Session(graph.proto).run(np.asarray(scene(0)))["token"][0]) @ by_timm > 0.999


def test_quantised_graph_stays_close_to_timm(by_timm):
    assert unit(Session(STANDARD.build()).run(np.asarray(scene(0)))["features"][CLASS_TOKEN]) @ by_timm > 0.97


def test_integer_weights_cannot_saturate_without_vnni():
    levels = [
        np.frombuffer(tensor.raw_data, np.int8)
        for tensor in STANDARD.build().graph.initializer
        if tensor.data_type == 3
    ]
    assert 2 * 255 * max(int(np.abs(layer).max()) for layer in levels) < 2**15


def test_damaged_weights_in_a_given_folder_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("KEENLENS_WEIGHTS", str(tmp_path))
    (tmp_path / "net.safetensors").write_bytes(b"nonsense")
    with pytest.raises(ModelError, match=r"net\.safetensors: the weights are damaged"):
        Weights("someone/net", "main", "MIT").load()
