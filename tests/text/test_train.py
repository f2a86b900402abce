import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import printing
import pytest
import torch
from drawing import contents
from PIL import Image
from printing import QUICK
from safetensors.torch import load_file

import keenlens
from keenlens.datasets.text import read_lines
from keenlens.tasks.text import check
from keenlens.tasks.text.framing import Framing, normalise
from keenlens.tasks.text.reader_graph import build_reader_graph
from keenlens.tasks.text.script import Script
from keenlens.training.export import export_network


def test_it_reads_unseen_lines_and_evaluate_agrees(reader, printed):
    assert reader.task == "text"
    assert reader.scores["cer"].value < 0.02 < 0.5 < reader.details["baseline"]
    assert reader.inputs.used == 80
    assert keenlens.evaluate(reader, printed).scores == reader.scores
    assert "flatters" in keenlens.evaluate(reader, printed / "train").notes[0]


def test_validation_lines_leave_the_curves_once_they_are_learned_from(reader):
    assert [point["step"] for point in reader.details["training"]["points"]] == [100, 200, 300]


def test_plain_onnxruntime_gives_the_same_answer_at_any_size(reader):
    session = onnxruntime.InferenceSession(reader.model)
    for text, scale in (("007", 1), (printing.texts(1, 5, 40)[0], 1), ("AXE 14", 3)):
        image = printing.line(text).convert("RGB")
        image = image.resize((image.width * scale, image.height * scale))
        characters, confidence = session.run(None, {"image": np.asarray(image)})
        (answer,) = keenlens.predict(reader, image)
        assert ("".join(characters), float(confidence)) == (answer.text, answer.confidence)
        assert answer.text.replace(" ", "") == text.replace(" ", "")


def test_confidence_falls_where_a_line_is_illegible(reader):
    clear = printing.line("HEAT 1470")
    answers = keenlens.predict(reader, [clear, clear.resize((18, 4)).resize(clear.size)], layout="line")
    assert answers[0].confidence > 0.7 > answers[1].confidence


class Echo(torch.nn.Module):
    """Its logits are its input's columns."""

    def forward(self, pixels):
        return pixels.flatten(1, 2).permute(2, 0, 1)[None]


@pytest.mark.parametrize(("channels", "from_right"), [(1, False), (3, True)])
def test_the_model_file_scales_a_line_as_training_does(channels, from_right):
    framing = Framing(16, 1.3, None, channels, from_right)
    image = Image.fromarray(np.random.default_rng(0).integers(0, 255, (9, 30, 3), np.uint8)).resize((170, 50))
    network = export_network(Echo(), (1, channels, 16, 8), free=(3,))
    graph = build_reader_graph(network, framing, Script(tuple(map(chr, range(65, 65 + 48))), from_right))
    graph.graph.output.add().name = next(node for node in graph.graph.node if node.op_type == "Pad").input[0]
    scaled = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"image": np.asarray(image)})[-1]
    assert pytest.approx(normalise(framing.prepare(image)), abs=0.06) == scaled[0].T


def test_right_to_left_text_with_numbers_and_marks_comes_back_as_written(printed, reader, tmp_path):
    letters = dict(zip("AEHKTX", ["א", "ב", "ג", "ד", "ה\u05bc", "ש"], strict=True))
    random = np.random.default_rng(0)
    pairs = []
    for _ in range(70):
        word, number = ("".join(random.choice(list(kind), 3)) for kind in ("AEHKTX", "0147"))
        pairs.append(("".join(map(letters.get, word)) + f" {number}", f"{number} {word[::-1]}"))
    printing.write_lines(tmp_path / "set", *map(list, zip(*pairs, strict=True)))
    run = keenlens.train("set", from_run=reader, settings={"epochs": 2, "epoch_steps": 100})
    assert run.scores["exact"].value >= 0.8
    assert [one.text for one in keenlens.predict(run, sorted(Path("set").glob("00[0-2].png")))] == [
        a for a, _ in pairs[:3]
    ]


def test_an_earlier_reader_keeps_its_characters_beside_new_ones(reader, tmp_path):
    printing.write_lines(tmp_path / "set/train", ["!B 0", "BB!", *printing.texts(6, 3)])
    printing.write_lines(tmp_path / "set/test", printing.texts(8, 4))
    run = keenlens.train("set", from_run=reader, settings={"epochs": 1, "epoch_steps": 2, "rate": 1e-6})
    assert {"!", "B"} < set(run.details["labels"])
    assert run.scores["cer"].value < 0.1
    with pytest.raises(keenlens.UsageError, match="filters=16"):
        keenlens.train("set", from_run=reader, settings={"filters": 32})


def test_leaks_and_overfull_lines_are_listed_and_files_stay_unchanged(printed, tmp_path):
    folder = shutil.copytree(printed, tmp_path / "set")
    for suffix in (".png", ".gt.txt"):
        shutil.copy(folder / f"test/000{suffix}", folder / f"train/copy{suffix}")
    (folder / "train/001.gt.txt").write_text("A" * 200)
    (folder / "test/001.gt.txt").write_text("<script>=" * 30)
    before, run = contents(folder), keenlens.train(folder, settings=QUICK)
    reasons = {Path(one.path).name: one.reason for one in run.inputs.skipped}
    assert "room for" in reasons["001.png"]
    assert "test split" in reasons["copy.png"]
    assert run.inputs.used == 79
    assert any("No training line has" in note for note in run.notes)
    assert "<script>" not in run.report.read_text()
    assert contents(folder) == before


def test_whole_pages_given_as_lines_are_refused(tmp_path):
    printing.page([printing.texts(9, 0)]).save("page.png")
    Path("page.gt.txt").write_text(" ".join(printing.texts(9, 0)))
    with pytest.raises(keenlens.DataError, match="one picture a line"):
        keenlens.train(tmp_path)


def test_the_same_seed_trains_the_same_weights(printed):
    first, second = (load_file(keenlens.train(printed, settings=QUICK).folder / "weights.safetensors") for _ in "12")
    assert all(torch.equal(first[name], second[name]) for name in first)


def test_a_sweep_keeps_its_validation_apart_and_compares_its_runs(printed):
    swept = keenlens.train(printed, settings=QUICK | {"epochs": 4, "distort": [0, 1]})
    assert [len(run.details["training"]["points"]) for run in swept.runs] == [4, 4]
    assert swept.comparison.differences[0].samples == 20


def test_the_taught_recipe_needs_one_length_and_never_merges_repeats(printed, tmp_path):
    with pytest.raises(keenlens.DataError, match="lines of one length"):
        keenlens.train(printed, recipe="digit-lstm")
    printing.write_lines(tmp_path / "set", [f"{number:04b}" for number in range(16)] * 2)
    run = keenlens.train("set", recipe="digit-lstm", settings={"epochs": 60, "batch": 8, "validation": 0, "hidden": 32})
    assert all(len(one.text) == 4 for one in keenlens.predict(run, "set"))
    assert run.details["training"]["points"][-1]["error"] < 0.1


def test_the_range_test_and_the_torch_dataset_take_text(printed):
    rates = keenlens.find_lr(printed, settings=QUICK)
    assert 0 < rates.low < rates.high < 1
    pixels, text = keenlens.torch_dataset(printed, split="test", size=16)[0]
    assert (pixels.shape[:2], text) == ((3, 16), printing.texts(1, 1)[0])


def test_check_finds_a_wrong_transcription_and_a_conflict(printed, tmp_path, monkeypatch):
    monkeypatch.setattr(check, "_BRIEF", check._BRIEF.override({"epoch_steps": 90, "filters": 16, "hidden": 32}))
    folder = shutil.copytree(printed / "train", tmp_path / "set")
    right = read_lines(folder).lines[3].text
    (folder / "003.gt.txt").write_text("XX" + right[2:].replace("X", "0"))
    shutil.copy(folder / "007.png", folder / "copy.png")
    (folder / "copy.gt.txt").write_text("HEAT")
    audit = keenlens.check(folder)
    found = {(one.kind, Path(one.paths[-1]).name): one.suggestion for one in audit.findings}
    assert found.keys() == {
        ("suspect_label", "003.png"),
        ("suspect_label", "copy.png"),
        ("conflicting_labels", "copy.png"),
    }
    assert found["suspect_label", "003.png"] == (right,)
    assert json.loads((audit.folder / "metrics.json").read_text())["task"] == "text"
