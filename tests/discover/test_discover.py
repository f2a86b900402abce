import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from drawing import cli_here, contents, scene
from PIL import Image

import keenlens
from keenlens.media.faces import find_faces
from keenlens.media.video import Frame, write_video


def shape_of(path):
    return Path(path).name.partition("-")[0]


def film(path, *seeds):
    """Two seconds of each scene."""
    path.parent.mkdir(exist_ok=True)
    pictures = [np.asarray(scene(seed, (160, 120))) for seed in seeds]
    write_video(path, (Frame(tick / 4, pictures[tick // 8]) for tick in range(8 * len(seeds))))


def test_each_shape_is_a_concept_of_its_own(found):
    pure = {shapes.pop() for one in found.concepts if len(shapes := set(map(shape_of, one.strongest))) == 1}
    assert pure == {"flower", "gear", "leaf", "star"}
    assert found.inputs.used == 160
    assert "pretrained, without labels, on other pictures" in found.report.read_text()


def test_no_concept_repeats_another(found):
    overlaps = Counter(path for one in found.concepts for path in one.strongest[:1])
    assert max(overlaps.values()) == 1


def test_copies_and_broken_files_are_skipped_with_their_reasons(pile):
    heap = shutil.copytree(pile, "heap")
    first = min(Path(heap).iterdir())
    with Image.open(first) as picture:
        picture.resize((picture.width * 3 // 4, picture.height * 3 // 4)).save("heap/z-smaller.png")
    Path("heap/z<b>.jpg").write_bytes(b"no picture")
    before = contents(Path("heap"))
    result = keenlens.discover("heap")
    reasons = {Path(one.path).name: one.reason for one in result.inputs.skipped}
    assert reasons["z-smaller.png"] == f"a near-copy of {first}"
    assert "not a JPEG" in reasons["z<b>.jpg"]
    assert result.inputs.used == 160
    assert "z<b>" not in result.report.read_text()
    assert contents(Path("heap")) == before


def test_a_video_gives_its_middle_frame_and_no_repeated_ones():
    film(Path("films/a.mp4"), 1, 2, 3)
    film(Path("films/b.mp4"), 4, 4, 4)
    Path("films/c.mp4").write_bytes(b"no video")
    one = keenlens.discover("films", out="run")
    with Path("run/predictions.csv").open() as table:
        assert [(Path(row["video"]).name, round(float(row["time"]))) for row in csv.DictReader(table)] == [
            ("a.mp4", 3),
            ("b.mp4", 3),
        ]
    assert [Path(entry.path).name for entry in one.inputs.skipped] == ["c.mp4"]

    many = keenlens.discover("films", out="run", frames=6, overwrite=True)
    assert many.details["samples"] == len(list(Path("run/frames").iterdir())) == 4
    assert "8 frames dropped" in many.notes[0]
    assert len(keenlens.predict(many, "films/a.mp4")) == 1


def test_a_drawn_face_is_found_and_a_scene_has_none():
    rows, columns = np.mgrid[:120, :120]

    def blob(x, y, wide, high):
        return np.exp(-(((columns - x) / wide) ** 2) - ((rows - y) / high) ** 2)

    dark = blob(44, 48, 10, 5) + blob(76, 48, 10, 5) + 0.5 * blob(60, 72, 8, 3) + 0.8 * blob(60, 87, 15, 4)
    face = 60 + 160 * (blob(60, 60, 44, 56) > 0.37) * (1 - 0.8 * dark.clip(0, 1))
    ((left, top, right, bottom),) = find_faces(Image.fromarray(face.astype(np.uint8)))
    assert left < 44 < 76 < right and top < 48 < 87 < bottom
    assert not len(find_faces(scene(1)))


def test_plain_onnxruntime_gives_the_activations_of_predict(found, unseen):
    path = min((unseen / "star").iterdir())
    with Image.open(path) as picture:
        pixels = np.asarray(picture.convert("RGB"))
    (plain,) = onnxruntime.InferenceSession(found.model).run(["activations"], {"image": pixels})
    (response,) = keenlens.predict(found, path, out="out.csv")
    assert list(response.activations.values()) == pytest.approx(plain[: len(found.concepts)], abs=1e-5)
    assert shape_of(found.concepts[int(response.label.split()[1]) - 1].strongest[0]) == "star"
    assert "activation(concept 1)" in Path("out.csv").read_text()


def test_evaluate_scores_the_best_neuron_beside_its_baselines_and_draws_it(own_run, probes, monkeypatch):
    monkeypatch.setattr("keenlens.tasks.discover.stimulus._STEPS", 5)
    monkeypatch.setattr("keenlens.tasks.discover.probe_report._MOVED", 2)
    result = json.loads(cli_here("evaluate", own_run, probes, "--json").stdout)
    scores = {name: score["value"] for name, score in result["scores"].items()}
    # Stars are split over several atoms, so the best one scores 85 to 98%, by the seed and by rounding.
    assert scores["paper_accuracy"] >= scores["accuracy"] > 0.8
    assert scores["guessing"] == 0.75
    assert scores["accuracy"] > scores["linear_filter"] and "random_weights" in scores
    page = Path(result["report"]).read_text()
    assert page.count("data:image/jpeg") == 48 and page.count("<svg viewBox") == 5 and 'class="stimulus"' in page


def test_a_model_file_alone_is_scored_without_the_baselines_that_need_its_run(found, probes):
    result = keenlens.evaluate(shutil.copy(found.model, "alone.onnx"), probes)
    assert set(result.scores) == {"accuracy", "guessing", "paper_accuracy"}
    assert "run folder" in result.notes[0]


def test_probes_that_were_in_the_pile_do_not_count(found, pile, probes):
    shutil.copytree(probes, "probes")
    shutil.copy(max(pile.iterdir()), "probes/star/known.jpg")
    result = keenlens.evaluate(shutil.copy(found.model, "alone.onnx"), "probes")
    assert [(Path(one.path).name, one.reason) for one in result.inputs.skipped] == [("known.jpg", "used in training")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"frames": 0}, "0 frames"),
        ({"recipe": "sparse"}, "dictionary or rica"),
        ({"settings": {"size": 32}}, "only atoms"),
        ({"settings": {"atoms": "many"}}, "Give 2 to"),
        ({"recipe": "rica", "settings": {"size": 200, "field": 18, "stride": 1}}, "encoder weights"),
    ],
)
def test_wrong_calls_are_refused_and_leave_nothing(pile, arguments, message):
    with pytest.raises(keenlens.UsageError, match=message):
        keenlens.discover(pile, out="run", **arguments)
    assert not Path("run").exists()


def test_wrong_inputs_name_the_remedy(found, pile, drawn):
    with pytest.raises(keenlens.DataError, match="concepts need two"):
        keenlens.discover(min(pile.iterdir()))
    with pytest.raises(keenlens.DataError, match="distractors/"):
        keenlens.evaluate(found, drawn)
    with pytest.raises(keenlens.DataError, match="name concepts first"):
        keenlens.train(found)
    with pytest.raises(keenlens.UsageError, match="its own command"):
        keenlens.train(pile, task="discover")


def test_with_opencvs_plain_build_faces_go_uncounted_and_voices_name_their_extra(pile, talks, monkeypatch):
    monkeypatch.delattr("cv2.CascadeClassifier")
    run = keenlens.discover(pile)
    assert run.concepts and any(".[faces]" in line for line in run.notes)
    with pytest.raises(keenlens.KeenlensError, match=r"\.\[voice\]"):
        keenlens.train(talks)
