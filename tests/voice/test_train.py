import json
import shutil

import numpy as np
import onnx
import pytest
from drawing import cli, contents, scene
from PIL import Image
from talking import face, record, voice, write_table

import keenlens
from keenlens import DataError, UsageError
from keenlens.model.runtime import onnxruntime

SMALL = {"width": 1, "seconds": 3, "epochs": 1}


def test_it_learns_which_face_goes_with_a_voice(voice_run):
    assert voice_run.task == "voice" and voice_run.inputs.used == 36
    assert voice_run.scores["match"].value > 0.7
    assert voice_run.details["chance"]["top_10"] == pytest.approx(1 / 12)
    assert voice_run.details["groups"]["hair"].keys() == {"dark", "fair"}
    assert len(voice_run.details["proportions"]) == 8


def test_evaluate_repeats_the_runs_scores_from_its_files(voice_run, talks):
    scored = keenlens.evaluate(voice_run.model, talks)
    assert scored.scores["match"].value == pytest.approx(voice_run.scores["match"].value, abs=0.01)
    assert scored.inputs.used == 12


def test_a_low_voice_gets_darker_hair_than_a_high_one(voice_run):
    high, low = (np.asarray(one.image)[:256] for one in keenlens.predict(voice_run, [voice(0.1, 99), voice(0.9, 99)]))
    assert low[60:200, 80:176].mean() < high[60:200, 80:176].mean() - 10


@pytest.mark.parametrize("name", ["face.png", "face.jpg"])
def test_a_drawn_face_is_marked_in_its_pixels_and_metadata(voice_run, talks, name):
    keenlens.predict(voice_run, talks / "sounds/30.wav", out=name)
    with Image.open(name) as drawn:
        assert "Synthetic" in drawn.getexif()[270] and b"trainedAlgorithmicMedia" in drawn.info["xmp"]
        band = np.asarray(drawn)[256:]
    assert np.median(band) < 50 and band.max() > 200


def test_only_a_drawn_face_is_replaced_unasked(voice_run, talks, tmp_path):
    for _ in range(2):
        printed = json.loads(cli("predict", voice_run.folder, talks / "sounds/1.wav", "--json").stdout)
        assert printed["predictions"][0]["drawn"] == "runs/faces/1.png"
    scene(0).save("photo.png")
    with pytest.raises(keenlens.OutputError, match="no drawn face"):
        keenlens.predict(voice_run, talks / "sounds/1.wav", out="photo.png")


@pytest.mark.parametrize(
    ("name", "rate", "codec", "layout"),
    [("a.flac", 44100, "flac", "stereo"), ("a.mp3", 22050, "libmp3lame", "mono"), ("a.ogg", 48000, "libopus", "5.1")],
)
def test_format_rate_channels_and_loudness_hardly_matter(voice_run, tmp_path, name, rate, codec, layout):
    other = record(tmp_path / name, 0.2 * voice(0.9, 7, rate=rate), rate, codec, layout)
    drawings = keenlens.predict(voice_run, [other, voice(0.9, 7), voice(0.1, 7)])
    own, same, different = (np.asarray(one.image, float) for one in drawings)
    assert np.abs(own - same).mean() < np.abs(own - different).mean() / 2


def test_plain_onnxruntime_draws_the_same_face(voice_run):
    (drawn,) = onnxruntime.InferenceSession(voice_run.model).run(["face"], {"sound": (sound := voice(0.5, 1))})
    assert np.abs(drawn.astype(int) - keenlens.predict(voice_run, sound)[0].image).max() <= 2


def test_the_model_holds_far_fewer_textures_than_speakers(voice_run):
    held = [one.dims[0] for one in onnx.load(voice_run.model).graph.initializer if one.dims[1:] == [3 * 256 * 128]]
    assert held == [1 + 24 // 8]


def test_the_report_plays_each_clip_beside_three_faces(voice_run, page):
    page.goto(voice_run.report.as_uri())
    assert page.locator(".voices img").count() == 3 * page.locator("audio").count() == 36
    page.wait_for_function("() => [...document.querySelectorAll('audio')].every(one => one.duration > 1)")


def test_videos_give_speech_and_one_face_or_a_reason(tmp_path):
    for number in range(6):
        for take in (1, 2)[: 1 + (number == 0)]:
            frames = [face(number / 5, 10 * number + take)] * 6
            record(tmp_path / f"talks/p{number}_{take}.mp4", voice(number / 5, take), codec="aac", frames=frames)
    pair = Image.fromarray(np.hstack([face(0, 1), face(1, 2)]))
    faults = {
        "silent": (0 * voice(0, 0), face(0, 0)),
        "too short": (voice(0, 0, 0.4), face(0, 0)),
        "no clear face": (voice(0, 0), scene(0)),
        "several faces": (voice(0, 0), pair),
    }
    for reason, (sound, frame) in faults.items():
        record(tmp_path / f"talks/{reason}.mp4", sound, codec="aac", frames=[frame] * 6)
    before, run = contents(tmp_path / "talks"), keenlens.train(tmp_path / "talks")
    assert run.inputs.used == 7 and "cross-validation" in run.verdict and contents(tmp_path / "talks") == before
    assert [one.path.split("/")[-1][:-4] in one.reason for one in run.inputs.skipped] == [True] * 4
    assert len(keenlens.check(tmp_path / "talks").findings) == 4


def test_a_speaker_of_the_test_split_is_never_learned_from(talks, tmp_path):
    own = shutil.copytree(talks, tmp_path / "own")
    (own / "train.csv").write_text((own / "train.csv").read_text().replace("person 1", "Person 3"))
    left_out = keenlens.check(own).findings
    assert sorted(int(one.paths[0].split("/")[-1][:-4]) for one in left_out) == [10, 11, 12, 13, 14, 15]


def test_too_few_speakers_are_refused(tmp_path):
    with pytest.raises(DataError, match="3 speakers"):
        keenlens.train(write_table(tmp_path / "few", 3))


def test_a_sweep_of_the_papers_recipe_is_compared_with_its_faces(talks):
    sweep = keenlens.train(talks, recipe="speech2face", settings=SMALL | {"loss": ["full", "pixel"]})
    assert sweep.comparison.report.read_text().count('class="sheet"') == 2
    assert sweep.comparison.differences[0].samples == 12
    assert keenlens.evaluate(sweep, talks).scores["match"].value == pytest.approx(sweep.scores["match"].value, abs=0.02)


def test_a_keypoint_model_may_stand_in_for_the_mesh(talks, lone_run, run, monkeypatch):
    from keenlens.tasks.voice import landmarks

    with pytest.raises(keenlens.ModelError, match='for "points"'):
        keenlens.train(talks, landmarks=run)
    # The beetles' model knows no faces, so its answer is replaced by a fixed one.
    points = np.array([[90.0, 104, 1], [134, 104, 1], [112, 130, 1], [95, 157, 1], [129, 157, 1]])
    placed = [keenlens.Placement("", (0, 0, 1, 1), points)]
    monkeypatch.setattr(landmarks, "task_function", lambda *_: lambda *_: placed)
    monkeypatch.setattr(landmarks, "_LEAST_POINTS", 1)
    own = keenlens.train(talks, landmarks=lone_run)
    assert keenlens.predict(own, voice(0.5, 0))[0].landmarks.shape == (5, 2)
    assert keenlens.evaluate(own, talks).scores["match"].value > 0.7


@pytest.mark.parametrize("options", [{"recipe": "resnet"}, {"recall": 0.9}, {"settings": {"width": 0}}])
def test_options_for_other_tasks_are_refused(talks, options):
    with pytest.raises(UsageError):
        keenlens.train(talks, **options)
