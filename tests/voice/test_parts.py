import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from talking import RATE, record, voice

from keenlens import PictureError
from keenlens.features.neighbours import unit
from keenlens.features.whisper import WHISPER_BASE, encode, log_mel, spectrogram
from keenlens.model.graph import Graph
from keenlens.model.runtime import Session
from keenlens.tasks.voice.alignment import Window
from keenlens.tasks.voice.ranks import Ranks
from keenlens.tasks.voice.recipes import SPEECH2FACE
from keenlens.tasks.voice.shapes import Frontal
from keenlens.tasks.voice.speech import load_speech
from keenlens.tasks.voice.speech2face import VoiceEncoder, compressed_spectrogram, three_terms

seeds = st.integers(0, 2**31)


def run_on_sound(build, sound):
    graph = Graph()
    graph.output("out", build(graph, graph.input("sound", np.float32, ["n"])), np.float32, None)
    return Session(graph.proto).run(sound)["out"]


def test_the_papers_input_is_598_by_257_by_2_and_alike_in_the_model_file():
    sound = voice(0.5, 0, 6)
    compressed = compressed_spectrogram(torch.from_numpy(sound)[None])[0].numpy()
    assert compressed.shape == (2, 598, 257)
    plain = run_on_sound(lambda graph, name: spectrogram(graph, name, 512), sound).transpose(0, 2, 1)
    np.testing.assert_allclose(np.sign(compressed) * np.abs(compressed) ** (1 / 0.3), plain, atol=2e-3)


def test_quantised_speech_features_stay_close_to_float_ones():
    weights = WHISPER_BASE.load()
    exact, rounded = (
        run_on_sound(lambda g, s, q=quantise: encode(g, weights, log_mel(g, s), 2, quantise=q)[-1], voice(0.3, 0))
        for quantise in (False, True)
    )
    assert unit(exact.mean(0)) @ unit(rounded.mean(0)) > 0.99


def test_at_width_64_the_encoder_is_the_papers():
    with torch.device("meta"):
        network = VoiceEncoder(SPEECH2FACE.override({"width": 64}), 4096)
        assert network(torch.zeros(2, 2, 598, 257)).shape == (2, 4096)
    widths = [layer.out_channels for layer in network.convolutions if isinstance(layer, torch.nn.Conv2d)]
    assert widths == [64, 64, 128, 128, 128, 256, 512, 512, 512]


def test_the_loss_is_least_at_the_true_feature():
    torch.manual_seed(0)
    true, decoding, classes = torch.randn(4, 8), torch.randn(8, 3), torch.randn(8, 5)
    least = three_terms(true, true, decoding, classes)
    assert all(three_terms(true + 0.1 * torch.randn(4, 8), true, decoding, classes) > least for _ in range(10))


@given(seeds)
def test_match_is_the_share_of_pairs_won_against_other_speakers(seed):
    random = np.random.default_rng(seed)
    (voices, faces), speakers = unit(random.normal(size=(2, 12, 4))), np.arange(12) // 2
    plain = [
        np.mean([voices[a] @ faces[a] > voices[a] @ faces[b] for b in range(12) if speakers[b] != speakers[a]])
        for a in range(12)
    ]
    assert Ranks.of(voices, faces, speakers).wins == pytest.approx(plain)


def test_one_answer_for_every_voice_scores_chance():
    faces = np.random.default_rng(0).normal(size=(50, 4))
    assert Ranks.of(np.ones((50, 4)), faces, np.arange(50)).scores()["match"].value == pytest.approx(0.5)


@given(seeds, st.floats(1, 500), st.floats(-3, 3))
def test_a_window_maps_points_there_and_back(seed, side, angle):
    shares = np.random.default_rng(seed).random((5, 2))
    window = Window(np.array([30.0, 70.0]), side, angle)
    assert window.from_picture(window.to_picture(shares)) == pytest.approx(shares)


@given(seeds, st.floats(-0.6, 0.6))
def test_a_turned_head_has_the_frontal_ones_shape(seed, yaw):
    half = np.random.default_rng(seed).uniform([0.05, -0.3, -0.1], [0.3, 0.3, 0.1], (10, 3))
    head = np.concatenate([half, half * [-1, 1, 1]])
    turn = np.array([[np.cos(yaw), 0, np.sin(yaw)], [0, 1, 0], [-np.sin(yaw), 0, np.cos(yaw)]])
    frontal = Frontal.fit([head])
    assert frontal.pose(head @ turn).shape == pytest.approx(frontal.pose(head).shape)


def test_speech_is_found_after_a_long_silence(tmp_path):
    path = record(tmp_path / "late.flac", np.pad(voice(0.5, 0, 3), (40 * RATE, 5 * RATE)), codec="flac")
    for speech in (load_speech(path), load_speech(path, 38, 8)):
        assert speech.start == pytest.approx(40, abs=0.3) and speech.seconds == pytest.approx(3, abs=0.5)


def test_a_playlist_is_never_followed(tmp_path):
    record(tmp_path / "real.wav", voice(0.5, 0))
    (tmp_path / "list.mp3").write_text("ffconcat version 1.0\nfile real.wav\n")
    with pytest.raises(PictureError):
        load_speech(tmp_path / "list.mp3")
