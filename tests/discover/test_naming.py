import csv
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from reviewing import reviewing

import keenlens
from keenlens.tasks.discover.labels import propose_labels
from keenlens.tasks.discover.review import Desk
from keenlens.tasks.discover.stored import Details


def concepts_of(found, shape):
    return [
        one.number - 1 for one in found.concepts if all(Path(path).name.startswith(shape) for path in one.strongest)
    ]


def test_named_concepts_become_detectors_and_labels_for_train(found, own_run, unseen):
    desk = Desk(own_run)
    for shape in ("star", "gear"):
        for concept in concepts_of(found, shape):
            desk.decide(concept, shape, 0.5)
    (response,) = keenlens.predict(own_run / "model.onnx", min((unseen / "star").iterdir()))
    assert set(response.activations) == {"star", "gear"} and response.labels == ("star",)
    assert keenlens.predict(own_run, min((unseen / "leaf").iterdir()))[0].unsure

    run = keenlens.train(own_run)
    assert run.details["labels"] == ["gear", "other", "star"]
    assert any("named concepts" in note for note in run.notes)
    assert {entry.label for entry in keenlens.predict(run, unseen / "gear")} == {"gear"}


def test_only_clear_pictures_are_labelled():
    activations = np.array([[0.9, 0, 0.9], [0.9, 0.9, 0], [0.4, 0, 0], [0, 0.6, 0], *[[0, 0, 0.9]] * 10])
    labels = propose_labels(activations, Details(["a", "b", ""], [0.5] * 3, [], [], []))
    assert labels == {0: "a", 3: "b"} | dict.fromkeys(range(4, 14), "other")


def test_a_name_that_a_table_would_split_is_refused(own_run):
    with pytest.raises(keenlens.UsageError, match="none of"):
        Desk(own_run).decide(0, "cats; dogs", 0.5)
    assert keenlens.load(own_run).labels[0] == "concept 1"


def test_the_page_names_a_concept_and_moves_its_cut(own_run, page):
    def labelled():
        with (own_run / "labels.csv").open() as table:
            return sum(row["label"] == "<i>mine" for row in csv.DictReader(table))

    with reviewing(own_run) as address:
        page.goto(address)
        page.get_by_label("Name of Concept 1", exact=True).fill("<i>mine")
        page.keyboard.press("Enter")
        first = page.locator("figure").first
        expect(first).to_have_class("saved")
        before = labelled()
        for _ in range(9):
            first.get_by_text("Stricter").click()
        with pytest.raises(keenlens.OutputError, match="another job"):
            keenlens.discover(own_run / "report.html", out=own_run, overwrite=True)
        page.get_by_text("Finish").click()
        expect(page.locator("#title")).to_have_text("Every decision is saved")
    assert 0 < labelled() < before
    assert keenlens.load(own_run).labels[0] == "<i>mine"
