import shutil

import beetles
import numpy as np
import pytest
import torch
from tiny import tiny_trunk

import keenlens
from keenlens import DataError, ModelError, UsageError
from keenlens.audit.partition import plan_partition
from keenlens.datasets.points import read_points
from keenlens.tasks.points import check
from keenlens.tasks.points.study import study_points
from keenlens.training.muon import orthogonalise

TINY = {"size": 32, "epochs": 1, "least_epoch": 64, "finder": 0.001}


def test_the_default_model_is_far_better_than_the_mean_shape(lone_run):
    nme = lone_run.scores["nme"]
    assert lone_run.task == "points" and nme.low < nme.value < nme.high
    assert nme.value < 0.04 < 0.2 < lone_run.details["baseline"]
    assert lone_run.details["settings"]["mirror"] and lone_run.details["settings"]["augment"] == "upright"


def test_evaluate_scores_only_the_pictures_that_training_held_out(lone_run, lone):
    again = keenlens.evaluate(lone_run, lone)
    assert again.scores["nme"].value == pytest.approx(lone_run.scores["nme"].value)
    assert again.inputs.used + len(again.inputs.skipped) == 60 > 4 * again.inputs.used


def test_boxed_labels_are_scored_with_their_boxes_and_without(boxed_run):
    scores = boxed_run.scores
    assert scores["nme"].value < 0.03 and scores["found"].value == 1 and scores["nme_without_boxes"].value < 0.04


def test_unlabelled_points_count_in_neither_loss_nor_score(tmp_path, lone_run):
    labels = beetles.draw_set(folder := tmp_path / "partly", 24, seed=2)
    for number, points in enumerate(labels.values()):
        points[[number % 3, 3]] = np.nan
    beetles.as_table(folder, labels, boxes=True)
    assert keenlens.evaluate(lone_run, folder).details["point_pixels"]["tail"] is None
    run = keenlens.train(folder, settings=TINY)
    assert run.details["labels"] == list(beetles.NAMES[:3]) and '"tail"' in run.notes[0]
    assert np.isfinite(run.scores["nme"].value)


def test_the_report_shows_the_evidence_and_keeps_names_as_text(tmp_path, page):
    beetles.as_table(folder := tmp_path / "set", beetles.draw_set(folder, 24), boxes=True)
    table = folder / "points.csv"
    table.write_text(table.read_text().replace("tail", "<img src=x>"))
    run = keenlens.train(folder, points="head,3", settings=TINY | {"finder": 0})
    page.goto(run.report.absolute().as_uri())
    text = page.inner_text("main")
    assert all(part in text for part in ("Worst cases", "Best cases", "Cumulative error", "mean shape", "<img src=x>"))
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
    with pytest.raises(ModelError, match="without a finder"):
        keenlens.predict(run, folder / "shot0.png")


def test_the_nose_recipe_is_swept_and_compared(lone):
    sweep = keenlens.train(lone, recipe="nose-cnn", points="head", settings={"layers": [3, 4], "epochs": 12})
    assert [run.details["labels"] for run in sweep.runs] == [["head"]] * 2
    assert sweep.scores["nme"].value < 0.7 * sweep.details["baseline"]
    (difference,) = sweep.comparison.differences
    assert difference.samples > 0 and "error than" in difference.verdict
    assert keenlens.predict(sweep, lone / "shot0.png")[0].points.shape == (1, 3)


@pytest.mark.parametrize("asked", [{"recipe": "face-cnn"}, {"recipe": "resnet18"}, {"network": tiny_trunk()}])
def test_other_networks_train_and_ship(lone, asked):
    run = keenlens.train(lone, settings=TINY | {"size": 48}, **asked)
    assert keenlens.predict(run, lone / "shot0.png")[0].points.shape == (4, 3)


def test_two_pictures_give_a_model_and_no_score(tmp_path):
    beetles.as_pts(tmp_path / "few", beetles.draw_set(tmp_path / "few", 2))
    run = keenlens.train(tmp_path / "few", settings=TINY)
    assert not run.scores and "too few" in run.verdict and run.model.exists()


def test_lone_points_that_stand_close_get_boxes_that_tell_them_apart(tmp_path):
    beetles.draw_set(tmp_path / "cells", 1)
    beetles.write(tmp_path / "cells/cells.csv", ["path,x,y", *(f"shot0.png,{x},50" for x in (20, 30, 40, 150))])
    assert study_points(read_points(tmp_path / "cells")).boxes[0].tolist() == [12.5, 42.5, 27.5, 57.5]


def test_a_copy_of_a_test_picture_is_not_learned_from(tmp_path):
    for split, seed in (("train", 0), ("test", 1)):
        beetles.as_pts(tmp_path / "set" / split, beetles.draw_set(tmp_path / "set" / split, 12, seed))
    for suffix in ("png", "pts"):
        shutil.copy(tmp_path / f"set/test/shot3.{suffix}", tmp_path / f"set/train/again.{suffix}")
    partition = plan_partition(study_points(read_points(tmp_path / "set")).pool, 0.1, 64, (), 0)
    assert [entry.path for entry in partition.left_out] == [str(tmp_path / "set/train/again.png")]
    assert partition.scored.sum() == 12 and not (partition.training & partition.validation).any()


def test_check_finds_points_outside_swapped_and_misplaced(tmp_path, monkeypatch):
    monkeypatch.setattr(check, "_BRIEF", check._BRIEF.override({"size": 64, "least_epoch": 1200}))
    labels = beetles.draw_set(folder := tmp_path / "set", 40)
    labels["shot1.png"][3] = (90, 170)
    labels["shot2.png"] = labels["shot2.png"][[0, 2, 1, 3]]
    # The shape is a usual one, so only the picture can show this mistake.
    labels["shot3.png"] += (14, 0)
    beetles.as_table(folder, labels)
    found = {(one.kind, one.paths[0].rpartition("shot")[2]) for one in keenlens.check(folder).findings}
    assert {("point_outside", "1.png"), ("left_right_swapped", "2.png"), ("suspect_label", "3.png")} <= found
    assert {name for _, name in found} == {"1.png", "2.png", "3.png"}


def test_wrong_calls_name_the_remedy(lone, lone_run, drawn, tmp_path):
    with pytest.raises(UsageError, match="nose-cnn"):
        keenlens.train(lone, recipe="finetune")
    with pytest.raises(UsageError, match="was trained with size=64"):
        keenlens.train(lone, from_run=lone_run, settings={"size": 96})
    with pytest.raises(DataError, match="review DATA --task points"):
        keenlens.train(drawn, task="points")
    beetles.as_pts(tmp_path / "other", beetles.draw_set(tmp_path / "other", 1))
    with pytest.raises(DataError, match="same layout"):
        keenlens.evaluate(lone_run, tmp_path / "other")


def test_the_range_test_and_the_torch_dataset_take_points(lone):
    assert keenlens.find_lr(lone, settings={"size": 32}).high > 1e-5
    picture, target = keenlens.torch_dataset(lone, size=100)[0]
    x, y = (target[0] * 100).int()
    assert picture[:, y, x].tolist() == pytest.approx([1, 0, 0], abs=0.1)


def test_muon_keeps_a_gradients_directions_and_evens_out_their_sizes():
    torch.manual_seed(0)
    left, right = (torch.linalg.qr(torch.randn(side, 8))[0] for side in (30, 12))
    result = left.T @ orthogonalise(left * torch.linspace(0.1, 1, 8) @ right.T) @ right
    assert torch.allclose(result, result.diag().diag(), atol=1e-4)
    assert result.diag().min() > 0.6 and result.diag().max() < 1.3
