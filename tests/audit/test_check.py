import shutil
from pathlib import Path

import pytest
from drawing import scene, touch
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import keenlens


def found(audit, kind):
    return [sorted(Path(path).name for path in finding.paths) for finding in audit.findings if finding.kind == kind]


@pytest.fixture
def pile(tmp_path):
    (tmp_path / "pile").mkdir()
    for number in range(16):
        scene(number).save(tmp_path / f"pile/{number}.jpg", quality=92)
    return tmp_path / "pile"


def test_a_clean_set_has_no_findings(drawn):
    assert keenlens.check(drawn).findings == []


def test_every_kind_of_copy_is_found_in_an_unlabelled_folder(pile):
    shutil.copy(pile / "0.jpg", pile / "exact.jpg")
    scene(1).resize((160, 120)).save(pile / "resized.png")
    scene(2).save(pile / "recompressed.jpg", quality=40)
    scene(3).crop((30, 15, 300, 220)).save(pile / "cropped.jpg")
    ImageOps.mirror(scene(4)).save(pile / "mirrored.jpg")
    names = ["exact.jpg", "resized.png", "recompressed.jpg", "cropped.jpg", "mirrored.jpg"]
    assert sorted(found(keenlens.check(pile), "duplicate")) == [
        [f"{number}.jpg", name] for number, name in enumerate(names)
    ]


def test_one_background_with_a_small_mark_is_no_copy(tmp_path):
    (tmp_path / "frames").mkdir()
    for number in range(14):
        frame = scene(0, (640, 480))
        left, top = 40 + 40 * number, 60 + 25 * number
        pen = ImageDraw.Draw(frame)
        pen.ellipse((left, top, left + 18, top + 18), "black", "white", 3)
        frame.save(tmp_path / f"frames/{number}.jpg", quality=90)
    assert found(keenlens.check(tmp_path / "frames"), "duplicate") == []


def test_shots_of_one_part_that_shifts_are_no_copies(tmp_path):
    (tmp_path / "parts").mkdir()
    for number in range(36):
        shift = (3 * (number % 6), 3 * (number // 6))
        scene(0).rotate(0.1 * number, translate=shift).save(tmp_path / f"parts/{number}.jpg", quality=90)
    shutil.copy(tmp_path / "parts/0.jpg", tmp_path / "parts/again.jpg")
    assert found(keenlens.check(tmp_path / "parts"), "duplicate") == [["0.jpg", "again.jpg"]]


def test_poor_and_broken_pictures_are_found(pile):
    Image.new("RGB", (320, 240), "grey").save(pile / "blank.jpg")
    scene(20).filter(ImageFilter.GaussianBlur(5)).save(pile / "blurred.jpg")
    scene(21).resize((32, 24)).save(pile / "tiny.png")
    touch(pile, "unreadable.jpg")
    audit = keenlens.check(pile)
    assert [found(audit, kind) for kind in ("blank", "blurred", "tiny", "unreadable")] == [
        [["blank.jpg"]], [["blurred.jpg"]], [["tiny.png"]], [["unreadable.jpg"]]
    ]  # fmt: skip
    assert [finding.certainty for finding in audit.findings] == sorted(
        (f.certainty for f in audit.findings), reverse=True
    )


def test_wrong_labels_conflicts_and_strangers_are_found_by_check_and_by_train(shapes):
    (shapes / "star/star-00.jpg").rename(shapes / "leaf/misplaced.jpg")
    shutil.copy(shapes / "gear/gear-00.jpg", shapes / "flower/twice.jpg")
    Image.effect_noise((224, 224), 80).save(shapes / "gear/stranger.png")
    audit = keenlens.check(shapes)
    assert ["misplaced.jpg"] in found(audit, "suspect_label")
    assert len(found(audit, "suspect_label")) <= 3
    assert found(audit, "conflicting_labels") == [["gear-00.jpg", "twice.jpg"]]
    assert found(audit, "outlier") == [["stranger.png"]]
    run = keenlens.train(shapes)
    assert run.details["findings"] == audit.to_dict()["findings"]
    assert "misplaced.jpg" in audit.report.read_text() and "looks like &#34;star&#34;" in run.report.read_text()


def test_leak_between_splits_is_found(shapes, unseen):
    shutil.copy(unseen / "leaf/leaf-00.jpg", shapes / "leaf/leak.jpg")
    assert found(keenlens.check(shapes, test=unseen), "leak") == [["leaf-00.jpg", "leak.jpg"]]


def test_a_rare_class_is_an_imbalance_and_not_suspect(shapes):
    (shapes / "rare").mkdir()
    for name in ("star/star-00.jpg", "gear/gear-00.jpg"):
        shutil.move(shapes / name, shapes / "rare")
    assert "rare" in next(finding.message for finding in keenlens.check(shapes).findings if finding.kind == "imbalance")
