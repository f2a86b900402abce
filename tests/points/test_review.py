import shutil

import beetles
import numpy as np
import pytest
from drawing import contents
from playwright.sync_api import expect
from reviewing import reviewing

import keenlens
from keenlens.datasets import Origin
from keenlens.datasets.points import read_points
from keenlens.datasets.points.reviewed import Decision
from keenlens.media.video import Frame, write_video
from keenlens.tasks.points.read import read
from keenlens.tasks.points.review import review


def on_screen(page, spot):
    script = "([x, y]) => { const p = new DOMPoint(x, y).matrixTransform(stage.getScreenCTM()); return [p.x, p.y] }"
    return page.evaluate(script, list(map(float, spot)))


def drag(page, start, end):
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, end), steps=3)
    page.mouse.up()


def labelled(source):
    return [scene for scene in read_points(source).scenes if scene.action]


def test_points_are_named_clicked_and_dragged_on_a_video_and_training_reads_them(tmp_path, page):
    poses = [beetles.pose((60 + 80 * (step // 10), 80)) for step in range(20)]
    pictures = (beetles.draw([pose], np.random.default_rng(0)) for pose in poses)
    write_video(
        video := tmp_path / "in" / "walk.mp4", (Frame(at / 10, np.asarray(one)) for at, one in enumerate(pictures))
    )
    before, seconds = video.read_bytes(), []
    with reviewing(video) as address:
        page.goto(address)
        expect(page.locator("#typed")).to_be_focused()
        page.keyboard.type("nose, <b>tail</b>\n")
        for place in (1, 2):
            expect(page.locator("#place")).to_contain_text(f"{place} of")
            seconds.append(float(page.inner_text("#title").split()[-2]))
            for spot in ((30, 40), (90, 100)):
                page.mouse.click(*on_screen(page, spot))
            drag(page, (30, 40), (50, 20))
            expect(page.locator("#marks")).to_contain_text("<b>tail</b>")
            page.keyboard.press("Enter")
        expect(page.locator("#place")).to_contain_text("3 of")
    assert sorted(second < 1 for second in seconds) == [False, True]
    np.testing.assert_allclose(
        [scene.subjects[0].points for scene in labelled(video)], [[(50, 20), (90, 100)]] * 2, atol=1
    )
    run = keenlens.train(video.parent, settings={"size": 32, "epochs": 1, "least_epoch": 32, "finder": 0.001})
    assert run.details["labels"] == ["nose", "<b>tail</b>"] and run.inputs.used == 2 and video.read_bytes() == before


def test_a_model_proposes_points_least_confident_first_and_they_are_never_scored(tmp_path, lone_run, page):
    truth = beetles.draw_set(folder := tmp_path / "new", 3, seed=7)
    beetles.draw([], np.random.default_rng(0)).save(folder / "without.png")
    with reviewing(folder, "--model", lone_run.folder) as address:
        page.goto(address)
        expect(page.locator("#title")).to_have_text("new/without.png")
        page.keyboard.press("d")
        expect(page.locator("#message")).to_contain_text("A model proposed")
        page.keyboard.press("Enter")
        expect(page.locator("#place")).to_contain_text("3 of")
    confirmed, dropped = labelled(folder)
    assert (confirmed.action, dropped.action) == ("confirm", "drop")
    np.testing.assert_allclose(confirmed.subjects[0].points, truth[confirmed.path.name], atol=5)
    with pytest.raises(keenlens.DataError, match="no picture to score"):
        keenlens.evaluate(lone_run, folder)


def test_a_finding_is_mended_without_changing_the_labels_file(tmp_path, lone, page):
    folder = shutil.copytree(lone, tmp_path / "set")
    labels = {scene.path.name: scene.subjects[0].points for scene in read_points(folder).scenes}
    right, labels["shot5.png"] = labels["shot5.png"], labels["shot5.png"][[0, 2, 1, 3]]
    beetles.as_table(folder, labels)
    before = contents(folder)
    with reviewing(folder) as address:
        page.goto(address)
        expect(page.locator("#message")).to_contain_text("look swapped")
        drag(page, right[2], (5, 5))
        drag(page, right[1], right[2])
        drag(page, (5, 5), right[1])
        page.get_by_role("button", name="Finish").click()
        expect(page.locator("#title")).to_have_text("Every decision is saved")
    np.testing.assert_allclose(labelled(folder)[0].subjects[0].points, right, atol=1)
    assert before.items() <= contents(folder).items()
    assert all(card.queue != "findings" for card in review(read_points(folder), None, None).cards)
    beetles.as_table(folder, labels | {"shot5.png": right + 1})
    assert "not applied" in read_points(folder).notes[0]


def test_a_decision_about_a_test_picture_is_kept_with_the_test_set(tmp_path):
    for name in ("own", "other"):
        beetles.as_pts(tmp_path / name, beetles.draw_set(tmp_path / name, 1, seed=len(name)))
    desk = review(read(Origin(tmp_path / "own", tmp_path / "other")), None, None)
    desk.decide(1, Decision("drop", desk.names, None))
    assert [len(labelled(tmp_path / name)) for name in ("own", "other")] == [0, 1]
