import http.client
import json
import shutil
from contextlib import closing
from urllib.parse import urlsplit

from drawing import contents
from playwright.sync_api import expect
from reviewing import reviewing

import keenlens
from keenlens.datasets import read_dataset


def decisions(data):
    samples = read_dataset(data).samples
    return {sample.path.name: (sample.correction.action, sample.labels) for sample in samples if sample.correction}


def status(address, path, body=None, **headers):
    with closing(http.client.HTTPConnection(urlsplit(address).netloc)) as connection:
        connection.request("POST" if body else "GET", path, body, headers)
        return connection.getresponse().status


def test_findings_are_settled_by_keyboard_and_mouse_and_training_follows(shapes, page):
    shutil.copy(shapes / "gear/gear-00.jpg", shapes / "gear/twin.jpg")
    (shapes / "star/star-00.jpg").rename(shapes / "leaf/misplaced.jpg")
    before, first = contents(shapes), keenlens.train(shapes)
    with reviewing(first.folder) as address:
        page.goto(address)
        expect(page.locator("#title")).to_have_text("Duplicate")
        for key in "kkud":
            page.keyboard.press(key)
        expect(page.locator("#message")).to_contain_text('looks like "star"')
        page.get_by_role("button", name="star").click()
        expect(page.locator("#title")).to_have_text("Top loss")
        page.wait_for_function("() => [...document.images].every(image => image.naturalWidth)")
    assert decisions(shapes) == {
        "gear-00.jpg": ("keep", ("gear",)),
        "twin.jpg": ("drop", ("gear",)),
        "misplaced.jpg": ("confirm", ("star",)),
    }
    assert before.items() < contents(shapes).items()

    second = keenlens.train(shapes)
    assert "Corrections applied" in second.notes[0] and "Without the corrections" in second.verdict
    assert second.details["scored"] == 47
    assert second.scores["accuracy_uncorrected"].value < second.scores["accuracy"].value
    assert keenlens.check(shapes).findings == []
    assert "Corrections applied" in keenlens.evaluate(first, shapes).notes[0]


def test_an_unsorted_folder_is_labelled_from_a_few_answers(drawn, tmp_path, page):
    (pile := tmp_path / "pile").mkdir()
    for path in drawn.glob("*/*"):
        shutil.copy(path, pile)
    with reviewing(pile) as address:
        page.goto(address)
        for answered in range(10):
            expect(page.locator("[data-count=unlabelled]")).to_have_text(str(48 - answered))
            expect(page.locator("#title")).to_have_text("Which class is this?")
            name = page.locator("figure").get_attribute("title").rpartition("/")[2]
            page.keyboard.press("n")
            page.keyboard.type(name.partition("-")[0] + "\n")
        expect(page.locator("[data-count=unlabelled]")).to_have_text("38")
        page.keyboard.press("g")
        expect(page.locator("#title")).to_contain_text("Are these all")
        unticked = page.locator("figure").first.get_attribute("title").rpartition("/")[2]
        page.locator("figure").first.click()
        for _ in range(12):
            page.keyboard.press("Enter")
        expect(page.locator("[data-count=unlabelled]")).to_have_text("1")
        page.get_by_role("button", name="Finish").click()
        expect(page.locator("main")).to_contain_text("Every decision is saved")
    decided = decisions(pile)
    assert unticked not in decided
    assert sum(labels == (name.partition("-")[0],) for name, (_, labels) in decided.items()) >= 45
    run = keenlens.train(pile)
    assert (run.inputs.used, run.details["scored"]) == (47, 10)


def test_only_its_own_page_is_answered_and_only_with_the_sets_pictures(shapes):
    drop = json.dumps({"queue": "findings", "choices": [{"row": 0, "action": "drop"}]})
    with reviewing(shapes) as address:
        base = urlsplit(address).path
        assert urlsplit(address).hostname == "127.0.0.1"
        assert [status(address, base + path) for path in ("", "small/0", "large/47")] == [200] * 3
        assert [status(address, base + path) for path in ("small/48", "../review.py", "large/..%2fx")] == [404] * 3
        assert status(address, "/") == status(address, "/guess/small/0") == 403
        assert status(address, base, Host="rebound.example") == 403
        assert status(address, base + "step", drop, Origin="http://other.example") == 403
        for malformed in ("[", "[]", drop.replace("0", "99"), drop.replace("drop", "delete")):
            assert status(address, base + "step", malformed) == 400
    assert decisions(shapes) == {}
