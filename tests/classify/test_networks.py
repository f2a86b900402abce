import csv
import json
import shutil
from pathlib import Path

import pytest
import torch
from drawing import cli_here, python, scene, touch
from safetensors.torch import load_file
from tiny import QUICK, tiny_trunk, weights_of

import keenlens
from keenlens import UsageError

SMALL = {"size": 64, "epochs": 2, "batch": 8}


def held_out(run):
    with (run.folder / "predictions.csv").open(newline="") as table:
        return {row["path"]: float(row["confidence"]) for row in csv.DictReader(table)}


@pytest.fixture(scope="module")
def tuned(drawn, unseen, tmp_path_factory):
    return keenlens.train(drawn, test=unseen, out=tmp_path_factory.mktemp("tuned") / "run", settings=SMALL)


def test_a_fine_tuned_model_learns_and_its_score_is_the_model_files(tuned, unseen):
    answers = {entry.path: entry.confidence for entry in keenlens.predict(tuned, unseen)}
    assert held_out(tuned) == pytest.approx(answers, abs=1e-4)
    assert tuned.scores["accuracy"].value > 0.6
    assert not (tuned.folder / "checkpoint.safetensors").exists()


def test_its_model_predicts_without_pytorch(tuned, unseen):
    code = "import sys, keenlens; print(len(keenlens.predict(*sys.argv[1:])), 'torch' in sys.modules)"
    assert python("-c", code, tuned.folder, unseen).stdout == "20 False\n"


def test_its_report_has_curves_and_filters(tuned, page):
    page.set_viewport_size({"width": 380, "height": 800})
    page.goto(tuned.report.as_uri())
    assert page.locator(".chart > svg polyline").count() == 3
    assert page.locator(".filters img").count() == 64
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_classic_lesson_prints_an_error_rate_after_each_epoch(drawn):
    result = cli_here("train", drawn, "--recipe", "resnet", "--set", "size=32", "--json")
    assert result.stderr.count("error rate") == 6
    assert json.loads(result.stdout)["settings"]["rate"] == "0.0001:0.001"


def test_any_timm_network_can_be_named(drawn):
    settings = QUICK | {"network": "test_vit", "pretrained": False, "zoom": 2, "rate": "auto"}
    run = keenlens.train(drawn, settings=settings)
    assert run.details["settings"]["rate"] != "auto"
    assert len(keenlens.predict(run, drawn / "star")) == 12
    with pytest.raises(UsageError, match="Try resnet"):
        keenlens.train(drawn, settings={"network": "resnet19"})


def test_own_module_is_copied_and_scored_on_pictures_that_chose_nothing(drawn):
    module = tiny_trunk()
    run = keenlens.train(drawn, network=module, settings=QUICK)
    assert torch.equal(weights_of(module), weights_of(tiny_trunk()))
    assert "chose nothing" in run.verdict
    assert keenlens.evaluate(run, drawn).details["scored"] == len(held_out(run))


def test_a_network_learns_tags(drawn, tmp_path):
    tags = {"flower": "plant;round", "gear": "round", "leaf": "plant", "star": ""}
    rows = "".join(f"{path},{tags[path.parent.name]}\n" for path in drawn.glob("*/*"))
    (tmp_path / "tags.csv").write_text(f"path,labels\n{rows}")
    run = keenlens.train(tmp_path / "tags.csv", settings=SMALL)
    answers = keenlens.predict(run, drawn)
    assert sum(";".join(entry.labels) == tags[Path(entry.path).parent.name] for entry in answers) > 30


def test_from_a_network_keeps_its_trunk_and_takes_a_new_class(tuned, unseen, tmp_path):
    more = shutil.copytree(unseen, tmp_path / "more")
    (more / "busy").mkdir()
    for number in range(5):
        scene(number).save(more / "busy" / f"{number}.jpg")
    run = keenlens.train(more, from_run=tuned, settings={"epochs": 0, "head_epochs": 1})
    before, after = (load_file(one.folder / "weights.safetensors") for one in (tuned, run))
    assert torch.equal(before["network/trunk.conv1.weight"], after["network/trunk.conv1.weight"])
    assert keenlens.predict(run, scene(9))[0].label == "busy"


def test_from_a_network_is_never_scored_on_what_it_learned(tuned, drawn):
    with pytest.raises(keenlens.DataError, match="did not learn from"):
        keenlens.train(drawn, from_run=tuned)


def test_from_a_frozen_run_reuses_its_examples_but_not_copies_of_the_new_pictures(run, drawn, tmp_path):
    for name in ("star", "gear"):
        (tmp_path / "few" / name).mkdir(parents=True)
        for number in range(2):
            scene(number + len(name) * (name == "star")).save(tmp_path / "few" / name / f"{number}.jpg")
    few = keenlens.train(tmp_path / "few", from_run=run)
    assert "24 examples" in few.notes[-1]
    assert {entry.label for entry in keenlens.predict(few, drawn / "gear")} == {"gear"}
    assert " 0 examples" in keenlens.train(drawn, from_run=run).notes[-1]


def test_a_data_set_serves_a_pytorch_loader(shapes):
    touch(shapes, "star/broken.jpg")
    pictures = keenlens.torch_dataset(shapes, size=24)
    pixels, targets = next(iter(torch.utils.data.DataLoader(pictures, batch_size=48)))
    assert pixels.shape == (48, 3, 24, 24) and 0.9 < pixels.max() <= 1
    assert [pictures.classes[target] for target in targets] == [path.parent.name for path in pictures.paths]
    assert [Path(entry.path).name for entry in pictures.skipped] == ["broken.jpg"]


def test_without_pytorch_the_message_gives_the_install_line(drawn):
    code = "import sys; sys.modules['torch'] = None; from keenlens.cli import main; main()"
    result = python("-c", code, "train", drawn, "--minutes", 1)
    assert result.returncode == 1 and 'pip install ".[torch]"' in result.stderr
