import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from drawing import contents, python, scene, touch
from PIL import Image

import keenlens
from keenlens import DataError, OutputError


def test_paths_bytes_images_and_arrays_get_one_answer(run, unseen):
    path = unseen / "gear/gear-00.jpg"
    with Image.open(path) as image:
        answers = keenlens.load(run).predict([path, path.read_bytes(), image.copy(), np.asarray(image)])
    assert {(entry.label, entry.confidence) for entry in answers} == {("gear", answers[0].confidence)}
    assert [entry.path for entry in answers] == [str(path), "input 2", "input 3", "input 4"]


def test_foreign_pictures_are_unsure_and_own_ones_are_not(run, unseen):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    assert all(entry.unsure for entry in keenlens.predict(run, [noise, scene(0), scene(1)]))
    assert np.mean([entry.unsure for entry in keenlens.predict(run, unseen)]) <= 0.1


def test_predictions_are_written_as_csv_or_json(run, unseen):
    result = keenlens.predict(run, unseen, out="out.csv")
    keenlens.predict(run, unseen, out="out.json")
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["label"] for row in rows] == [entry.label for entry in result]
    assert json.loads(Path("out.json").read_text()) == result.to_dict()


def test_a_users_table_is_not_replaced_unasked(run, unseen):
    Path("labels.csv").write_text("path,label\n")
    with pytest.raises(OutputError, match="does not hold predictions"):
        keenlens.predict(run, unseen, out="labels.csv")
    assert Path("labels.csv").read_text() == "path,label\n"


def test_a_file_name_is_no_formula_in_a_spreadsheet(run, unseen):
    shutil.copy(unseen / "star/star-00.jpg", "=1+1.jpg")
    keenlens.predict(run, "=1+1.jpg", out="out.csv")
    assert Path("out.csv").read_text().splitlines()[1].startswith("'=1+1.jpg,")


def test_pictures_are_copied_into_folders_once_and_none_is_replaced(run, drawn, tmp_path):
    for number, name in enumerate(["star/star-00.jpg", "star/star-01.jpg"]):
        shutil.copy(drawn / name, touch(tmp_path, f"new/{number}/a.jpg") / f"new/{number}/a.jpg")
    scene(0).save("new/odd.png")
    for _ in range(2):
        keenlens.predict(run, "new", copy_to="sorted")
    copies = contents(tmp_path / "sorted")
    assert sorted(map(str, copies)) == ["star/a-2.jpg", "star/a.jpg", "unsure/odd.png"]
    assert sorted(copies.values()) == sorted(contents(tmp_path / "new").values())


def test_unreadable_input_is_skipped_unless_it_is_all_there_is(run, unseen, tmp_path):
    touch(tmp_path, "bad.jpg")
    assert len(keenlens.predict(run, ["bad.jpg", unseen]).inputs.skipped) == 1
    with pytest.raises(DataError, match=r"bad\.jpg: not a JPEG"):
        keenlens.predict(run, "bad.jpg")


def test_prediction_loads_neither_torch_nor_the_hub(run, unseen):
    heavy = "{'torch', 'huggingface_hub', 'aiohttp'}"
    code = f"import keenlens, sys; keenlens.predict(*sys.argv[1:]); print({heavy} & set(sys.modules))"
    assert python("-c", code, run.folder, unseen).stdout == "set()\n"


def test_evaluate_leaves_out_training_pictures(run, shapes, unseen):
    assert "flatters" in keenlens.evaluate(run, shapes).notes[0]
    for path in unseen.glob("*/*"):
        shutil.copy(path, shapes / path.parent.name / f"new-{path.name}")
    evaluation = keenlens.evaluate(run, shapes)
    assert (evaluation.inputs.used, len(evaluation.inputs.skipped)) == (20, 48)


def test_evaluate_matches_spellings_and_counts_unknown_classes_as_mistakes(run, unseen, tmp_path):
    shutil.copytree(unseen / "star", tmp_path / "test/STAR")
    shutil.copytree(unseen / "gear", tmp_path / "test/cog")
    evaluation = keenlens.evaluate(run, tmp_path / "test")
    assert evaluation.scores["accuracy"].value == 0.5
    assert 'does not know "cog"' in evaluation.notes[-1]
