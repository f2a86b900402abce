import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from drawing import contents, scene, shot_at, touch
from PIL import Image

import keenlens
from keenlens import DataError, UsageError


def predictions(run):
    with (run.folder / "predictions.csv").open(newline="") as table:
        return list(csv.DictReader(table))


def write_table(path, rows):
    with path.open("w", newline="") as table:
        csv.writer(table).writerows(rows)
    return path


def test_run_holds_a_model_a_report_and_honest_scores(run):
    accuracy = run.scores["accuracy"]
    assert 0.8 < accuracy.low < accuracy.value <= accuracy.high
    assert "cross-validation" in run.verdict and "25%" in run.verdict
    assert json.loads((run.folder / "metrics.json").read_text())["scores"]["accuracy"]["value"] == accuracy.value
    assert len(predictions(run)) == run.inputs.used == 48


def test_score_on_a_test_set_is_the_model_files(drawn, unseen):
    run = keenlens.train(drawn, test=unseen)
    answers = {entry.path: entry.confidence for entry in keenlens.predict(run, unseen)}
    assert {row["path"]: float(row["confidence"]) for row in predictions(run)} == pytest.approx(answers, abs=1e-4)
    assert keenlens.evaluate(run, unseen).scores == run.scores
    assert "test split, 20 pictures" in run.verdict


def test_broken_files_are_skipped_and_no_input_is_changed(shapes):
    (shapes / "star/cut.jpg").write_bytes((shapes / "star/star-00.jpg").read_bytes()[:900])
    touch(shapes, "star/notes.txt", "star/Thumbs.db", "loose.jpg")
    before = contents(shapes)
    inputs = keenlens.train(shapes).inputs
    assert (inputs.used, sorted(Path(entry.path).name for entry in inputs.skipped)) == (
        48,
        ["cut.jpg", "loose.jpg", "notes.txt"],
    )
    assert contents(shapes) == before


def test_one_class_is_refused_and_leaves_no_run(shapes):
    for name in ("flower", "gear", "leaf"):
        shutil.rmtree(shapes / name)
    with pytest.raises(DataError, match='only one class, "star"'):
        keenlens.train(shapes, out="run")
    assert not Path("run").exists()


def test_a_class_of_one_picture_is_named_and_not_scored(shapes):
    (shapes / "scene").mkdir()
    scene(0).save(shapes / "scene/only.png")
    run = keenlens.train(shapes)
    assert 'only one picture is barely learned and cannot be scored: "scene"' in run.notes[0]
    assert run.details["scored"] == 48


def test_copies_cannot_make_random_labels_look_learned(tmp_path):
    for number in range(24):
        (folder := tmp_path / "noise" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        for copy, size in enumerate([(320, 240), (280, 210), (240, 180)]):
            scene(number).resize(size).save(folder / f"{number}-{copy}.jpg", quality=90 - 10 * copy)
    run = keenlens.train(tmp_path / "noise")
    assert run.scores["accuracy"].value < 0.75
    assert "keeps near-copies together" in run.verdict
    assert max(float(row["confidence"]) for row in predictions(run)) < 0.9


def test_one_burst_a_class_leaves_no_honest_split(shapes):
    for hour, folder in enumerate(sorted(shapes.iterdir())):
        for number, path in enumerate(folder.iterdir()):
            Image.open(path).save(path, exif=shot_at(3600 * hour + 2 * number))
    run = keenlens.train(shapes)
    assert run.scores == {}
    assert "no honest split" in run.verdict
    assert "shots taken seconds apart" in run.notes[0]
    assert keenlens.predict(run, shapes / "star/star-00.jpg")[0].label == "star"


def test_named_groups_are_held_out_whole(shapes):
    for path in list(shapes.glob("*/*.jpg")):
        (site := path.parent / f"site{int(path.stem[-2:]) % 3}").mkdir(exist_ok=True)
        path.rename(site / path.name)
    run = keenlens.train(shapes, group_by="subfolder")
    assert len({(Path(row["path"]).parent.name, row["group"]) for row in predictions(run)}) == 3
    assert "3-fold cross-validation that keeps named groups together" in run.verdict


def test_a_copy_of_a_test_picture_is_left_out_of_training(shapes, unseen):
    Image.open(unseen / "star/star-00.jpg").resize((180, 180)).save(shapes / "star/leak.jpg", quality=90)
    (skipped,) = keenlens.train(shapes, test=unseen).inputs.skipped
    assert skipped.path.endswith("leak.jpg") and "linked to the test split" in skipped.reason


def test_tags_are_learned_with_pictures_that_have_none(drawn, unseen, tmp_path):
    tags = {"flower": "plant;round", "gear": "round", "leaf": "plant", "star": ""}
    rows = [("path", "labels"), *((path, tags[path.parent.name]) for path in drawn.glob("*/*"))]
    run = keenlens.train(write_table(tmp_path / "tags.csv", rows))
    right = [";".join(entry.labels) == tags[Path(entry.path).parent.name] for entry in keenlens.predict(run, unseen)]
    assert "Every label right" in run.verdict
    assert np.mean(right) >= 0.9


def test_rare_class_leads_the_verdict_and_its_threshold_ships(drawn, tmp_path):
    # Nothing tells these "bad" pictures apart, so only a low threshold can find them.
    paths = sorted(drawn.glob("*/*"))
    rows = [("path", "label"), *((path, "good" if number % 6 else "bad") for number, path in enumerate(paths))]
    plain = keenlens.train(write_table(tmp_path / "parts.csv", rows))
    keen = keenlens.train(tmp_path / "parts.csv", recall=0.9)
    assert plain.verdict.startswith("Finds") and '"bad"' in plain.verdict
    assert plain.scores["recall"].value < 0.5 < keen.scores["recall"].value
    assert keen.scores["false_alarms"].value > plain.scores["false_alarms"].value
    for entry in keenlens.predict(keen, drawn):
        assert (entry.label == "bad") == (entry.probabilities["bad"] >= keen.details["settings"]["threshold"])


@pytest.mark.parametrize(
    "options", [{"recall": 95}, {"positive": "star"}, {"recall": 0.9, "positive": "moon"}, {"task": "x"}]
)
def test_wrong_options_are_usage_errors(drawn, options):
    with pytest.raises(UsageError):
        keenlens.train(drawn, **options)


def test_report_shows_labels_as_text_and_fits_a_phone(shapes, page):
    name = '<img src=x onerror="alert(1)">'
    (shapes / "star").rename(shapes / name)
    page.set_viewport_size({"width": 380, "height": 800})
    page.goto(keenlens.train(shapes).report.absolute().as_uri())
    assert page.get_by_role("cell", name=name).count() == 1
    assert page.locator("img.heat").count() == 12
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.src.startsWith('data:'))")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
