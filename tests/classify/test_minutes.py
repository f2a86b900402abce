"""The budget is far above what these jobs need, so that no outcome depends on the machine's speed."""

from dataclasses import replace

import numpy as np
import pytest
from drawing import scene
from PIL import Image, ImageDraw

import keenlens
from keenlens.tasks.classify import ladder


def test_an_easy_set_keeps_its_frozen_model_and_says_why(drawn, unseen):
    run = keenlens.train(drawn, test=unseen, minutes=60)
    assert "too few mistakes" in run.notes[-1]
    assert run.scores["accuracy"].value >= 0.95


def draw_plates(folder, good, bad, seed):
    random, plate = np.random.default_rng(seed), scene(0, (700, 700))
    for number in range(good + bad):
        picture = plate.rotate(random.uniform(-20, 20), fillcolor="grey")
        if number < bad:
            ImageDraw.Draw(picture).circle(random.uniform(100, 600, 2).tolist(), 4, "black", "white")
        (place := folder / ("bad" if number < bad else "good")).mkdir(parents=True, exist_ok=True)
        picture.save(place / f"{number}.jpg", quality=90)
    return folder


def test_small_marks_are_found_with_more_time(tmp_path):
    plates, new = draw_plates(tmp_path / "plates", 26, 12, 0), draw_plates(tmp_path / "new", 6, 6, 1)
    assert "More time is likely to help" in keenlens.train(plates).report.read_text()
    run = keenlens.train(plates, minutes=60)
    assert run.details["settings"]["features"] == "unusual spots"
    assert keenlens.evaluate(run, new).scores["accuracy"].value > 0.8


@pytest.fixture
def noisy(shapes, monkeypatch):
    """Shapes with a third of their labels wrong, and a network that stops after two epochs."""
    folders = sorted(shapes.iterdir())
    for number, path in enumerate(sorted(shapes.glob("*/*"))[::3]):
        path.rename(folders[(folders.index(path.parent) + 1 + number % 3) % 4] / path.name)
    monkeypatch.setattr(ladder, "_NETWORK", replace(ladder._NETWORK, most_epochs=2))
    monkeypatch.setattr(ladder, "_LEAST_MISTAKES", 0)
    return shapes


def test_with_a_network_in_the_running_the_score_is_still_the_model_files(noisy, unseen):
    run = keenlens.train(noisy, test=unseen, minutes=60)
    assert "mobilenet" in run.details["tried"][-1]["name"]
    assert "first layer's filters" in run.report.read_text()
    assert keenlens.evaluate(run, unseen).scores == run.scores
    assert keenlens.predict(run, Image.effect_noise((200, 200), 90))[0].unsure


@pytest.mark.parametrize(
    ("trouble", "note"), [(KeyboardInterrupt, "interrupted"), (keenlens.TrainingError, "diverged")]
)
def test_trouble_with_the_network_still_ships_the_best_so_far(noisy, monkeypatch, trouble, note):
    def fail(*_):
        raise trouble

    monkeypatch.setattr(ladder, "tune", fail)
    run = keenlens.train(noisy, minutes=60)
    assert note in run.notes[-1]
    assert len(keenlens.predict(run, noisy)) == 48
