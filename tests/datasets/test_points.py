import json
import tempfile
from contextlib import suppress
from pathlib import Path

import beetles
import numpy as np
import pytest
from beetles import NAMES, SIZE, WRITERS, write
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from keenlens import DataError, PictureError
from keenlens.datasets.points import read_points
from keenlens.tasks import infer_task

POINTS = beetles.pose((100, 80))
named = pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer.__name__)


def blank(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", SIZE).save(folder / name)


def points_in(source):
    scenes = [scene.fitted(SIZE) for scene in read_points(source).scenes if scene.usable]
    return np.array([subject.points for scene in scenes for subject in scene.subjects])


@named
@given(arrays(float, (2, 4, 2), elements=st.floats(1, 150)), st.integers(0, 3))
def test_every_format_is_recognised_and_gives_the_same_points(writer, points, hidden):
    if writer is not beetles.as_asf:
        points[1, hidden] = np.nan
    with tempfile.TemporaryDirectory() as scratch:
        blank(folder := Path(scratch), "a.png", "b é.png")
        writer(folder, {"a.png": points[0], "b é.png": points[1]})
        assert infer_task(folder, None) == "points"
        assert read_points(folder).names in (NAMES, ("0", "1", "2", "3"))
        np.testing.assert_allclose(points_in(folder), points, atol=1e-6)


@named
@given(st.floats(0, 1), st.integers(0, 30), st.text('0-9.,;"<>{}[]e \n', max_size=3))
def test_a_damaged_file_is_read_or_refused_with_a_message(writer, share, cut, added):
    with tempfile.TemporaryDirectory() as scratch:
        blank(folder := Path(scratch), "a.png")
        writer(folder, {"a.png": POINTS})
        for path in (path for path in folder.rglob("*.*") if path.suffix != ".png"):
            text = path.read_text()
            path.write_text(text[: (at := int(share * len(text)))] + added + text[at + cut :])
        with suppress(DataError):
            labels = read_points(folder)
            subjects = [subject for scene in labels.scenes for subject in scene.subjects or ()]
            assert all(subject.points.shape == (len(labels.names), 2) for subject in subjects)


@pytest.mark.parametrize("writer", [beetles.as_table, beetles.as_long_table, beetles.as_deeplabcut])
def test_a_table_from_a_spreadsheet_gives_the_same_points(tmp_path, writer):
    blank(tmp_path, "a.png")
    writer(tmp_path, {"a.png": POINTS + 0.25})
    (table,) = tmp_path.glob("*.csv")
    text = table.read_text().replace(",", ";").replace(".25", ",25").upper().replace("\n", "\r\n;;\r\n")
    table.write_text(f"\ufeffMy beetles\r\n{text}", newline="")
    np.testing.assert_allclose(points_in(tmp_path), [POINTS + 0.25])


@pytest.mark.parametrize("header", ["x,y", "x1,y1", "tipX,tipY", "x_tip,y_tip", "Tip X,Tip Y", "tip.x,tip.y"])
def test_columns_may_be_spelt_in_many_ways(tmp_path, header):
    blank(tmp_path, "a.png")
    write(tmp_path / "t.csv", [f"file,{header}", "a.png,3,4"])
    assert points_in(tmp_path).tolist() == [[[3, 4]]]


def test_classes_stay_classes_beside_coordinates_predictions_or_a_stray_file(tmp_path):
    blank(tmp_path, *(f"{kind}/{number}.png" for kind in "ab" for number in range(10)))
    write(tmp_path / "table.csv", ["path,label,x,y", "a/0.png,a,1,2"])
    write(tmp_path / "out.csv", ["path,unsure,left,top,right,bottom,tip_x,tip_y", "a/0.png,False,0,0,1,1,1,2"])
    write(tmp_path / "broken.json", "{")
    beetles.as_pts(tmp_path / "a", {"0.png": POINTS})
    assert infer_task(tmp_path, None) == "classify"


def test_splits_come_from_the_names_of_files_and_folders(tmp_path):
    blank(tmp_path, "a.png", "b.png")
    for name, picture in (("labels_train", "a.png"), ("labels_test", "b.png")):
        beetles.as_dlib(tmp_path, {picture: POINTS})
        (tmp_path / "faces.xml").rename(tmp_path / f"{name}.xml")
    assert {scene.path.name: scene.split for scene in read_points(tmp_path).scenes} == {
        "a.png": "train",
        "b.png": "test",
    }
    assert read_points(tmp_path / "labels_test.xml").held_out_split is None


def test_a_missing_picture_is_not_taken_for_its_namesake(tmp_path):
    blank(tmp_path, "one/a.png")
    beetles.as_pts(tmp_path / "one", {"a.png": POINTS})
    beetles.as_pts(tmp_path / "two", {"a.png": POINTS + 9})
    np.testing.assert_allclose(points_in(tmp_path), [POINTS])
    assert "does not exist" in read_points(tmp_path).skipped[0].reason


def labelme(folder, *shapes):
    blank(folder, "a.png")
    kinds = [
        {"label": label, "shape_type": "point" if len(at) == 1 else "rectangle", "points": at} for label, *at in shapes
    ]
    write(folder / "a.json", json.dumps({"imagePath": "a.png", "shapes": kinds}))
    return read_points(folder)


def test_repeated_names_are_sorted_into_the_boxes_around_them(tmp_path):
    points = [("eye", [5, 5]), ("eye", [55, 5]), ("ear", [58, 8]), ("ear", [8, 8])]
    (scene,) = labelme(tmp_path, *points, ("cat", [0, 0], [20, 20]), ("dog", [50, 0], [70, 20])).scenes
    assert [subject.points[:, 0].tolist() for subject in scene.subjects] == [[4.5, 7.5], [54.5, 57.5]]
    with pytest.raises(DataError, match="Draw a box around each"):
        labelme(tmp_path, *points)


def test_points_of_one_name_are_each_a_subject(tmp_path):
    assert len(labelme(tmp_path, ("cell", [5, 5]), ("cell", [9, 9])).scenes[0].subjects) == 2


def test_labels_follow_a_resized_picture_and_refuse_a_turned_one(tmp_path):
    blank(tmp_path, "a.png")
    beetles.as_cvat(tmp_path, {"a.png": POINTS})
    (scene,) = read_points(tmp_path).scenes
    np.testing.assert_allclose(scene.fitted((400, 320)).subjects[0].points, 2 * POINTS + 0.5)
    with pytest.raises(PictureError, match="labelled at 200 x 160"):
        scene.fitted((160, 200))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.pts", "n_points: 3\n{\n1 2\n}", "promises 3 points"),
        ("a.xml", '<!DOCTYPE d [<!ENTITY a "aa">]><dataset><part name="&a;"/></dataset>', "Entit"),
        ("a.json", '{"keypoints": "images" "annotations"', "COCO"),
        ("a.json", "[" * 1_000_000, "Stack overflow"),
        ("a.csv", "path,tip_x,tip_y\na.png,1,far", "row 2"),
        ("a.csv", "path,tip_x,tip_y\na.png,1,1e99", "no coordinate"),
        ("a.csv", "path,x,y,x,y\na.png,1,2,3,4", 'several columns "x"'),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, text, cause):
    write(tmp_path / name, text)
    with pytest.raises(DataError, match=rf"{name}.*{cause}"):
        read_points(tmp_path / name)


def test_two_layouts_in_one_set_are_refused(tmp_path):
    write(tmp_path / "a.pts", "1 2\n3 4")
    write(tmp_path / "b.pts", "1 2")
    with pytest.raises(DataError, match=r"b.pts: has 1 points, but .*a.pts has 2"):
        read_points(tmp_path)
