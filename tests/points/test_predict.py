import csv
import json
import shutil
from pathlib import Path

import av
import beetles
import numpy as np
import pytest
from drawing import cli_here
from PIL import Image

import keenlens
from keenlens import DataError, ModelError, OutputError, UsageError
from keenlens.media.decode import load_picture
from keenlens.media.video import Frame, open_video, write_video
from keenlens.model.file import open_model
from keenlens.model.runtime import onnxruntime
from keenlens.tasks.points.stages import Stages

RANDOM = np.random.default_rng(5)
ONE = beetles.pose((120, 70), 60, 10)
PICTURE = beetles.draw([ONE], RANDOM)


def off_by(entry, points):
    return np.linalg.norm(entry.points[:, :2] - points, axis=1).mean()


def film(path, frames):
    pictures = (beetles.draw(poses, np.random.default_rng(1), (320, 240)) for poses in frames)
    write_video(path, (Frame(number / 10, np.asarray(picture)) for number, picture in enumerate(pictures)))
    return path


def rows_of(path):
    return list(csv.reader(Path(path).read_text().splitlines()))


def test_each_subject_is_found_and_none_where_there_is_none(boxed_run):
    poses = [beetles.pose((80, 70), 50), beetles.pose((300, 100), 70, 15), beetles.pose((180, 260), 140, -10)]
    found = keenlens.predict(boxed_run, [beetles.draw(poses, RANDOM, (400, 360)), beetles.draw([], RANDOM)])
    assert [entry.path for entry in found] == ["input 1"] * 3 and found.inputs.used == 2
    assert all(min(off_by(entry, pose) for entry in found) < 6 for pose in poses)


def test_two_boxes_that_lead_to_one_subject_give_one_answer(boxed_run):
    class Finder:
        def run(self, pixels):
            return {"boxes": beetles.box_of(ONE) + np.array([[0] * 4, [5] * 4]), "scores": np.ones(2)}

    assert len(Stages(open_model(boxed_run.model), Finder()).place(load_picture(PICTURE))) == 1


def test_a_model_of_lone_subjects_always_answers_and_says_when_it_is_unsure(lone_run):
    there, absent = keenlens.predict(lone_run, [PICTURE, beetles.draw([], RANDOM)])
    assert off_by(there, ONE) < 3 and not there.unsure and absent.unsure
    assert absent.points[:, 2].mean() < 0.8 * there.points[:, 2].mean()


def test_coordinates_are_those_of_the_upright_original(lone_run, tmp_path):
    tags = Image.Exif()
    tags[0x112] = 6
    PICTURE.resize((4000, 3200)).transpose(Image.Transpose.ROTATE_90).save(tmp_path / "large.jpg", exif=tags)
    assert off_by(keenlens.predict(lone_run, tmp_path / "large.jpg")[0], 20 * (ONE + 0.5) - 0.5) < 20 * 3


def test_given_boxes_are_used(boxed_run, tmp_path):
    poses = [beetles.pose((50, 80)), beetles.pose((150, 80))]
    beetles.draw(poses, RANDOM).save(tmp_path / "two.png")
    beetles.as_table(tmp_path, {"two.png": poses[1]}, boxes=True)
    for boxes in (beetles.box_of(poses[1]), tmp_path / "points.csv"):
        (entry,) = keenlens.predict(boxed_run, tmp_path / "two.png", boxes=boxes)
        assert entry.box == pytest.approx(beetles.box_of(poses[1])) and off_by(entry, poses[1]) < 3
    assert np.isfinite(keenlens.predict(boxed_run, PICTURE, boxes=[900, -900, 950, -850])[0].points).all()
    with pytest.raises(UsageError, match="four numbers"):
        keenlens.predict(boxed_run, PICTURE, boxes=[50, 50, 20, 20])


def test_plain_onnxruntime_gives_the_same_points(boxed_run):
    finder, placer = (onnxruntime.InferenceSession(boxed_run.folder / name) for name in ("finder.onnx", "model.onnx"))
    image = np.asarray(PICTURE)
    answers = [placer.run(None, {"image": image, "box": box}) for box in finder.run(["boxes"], {"image": image})[0]]
    expected = [entry.points for entry in keenlens.predict(boxed_run, image)]
    np.testing.assert_allclose([points for points, present in answers if present], expected, atol=1e-3)


def test_a_missing_or_foreign_finder_is_refused(boxed_run, lone_run, tmp_path):
    model = shutil.copy(boxed_run.model, tmp_path)
    assert keenlens.predict(model, PICTURE, boxes=beetles.box_of(ONE))
    with pytest.raises(ModelError, match="does not exist"):
        keenlens.predict(model, PICTURE)
    shutil.copy(lone_run.folder / "finder.onnx", tmp_path)
    with pytest.raises(ModelError, match="another model"):
        keenlens.predict(model, PICTURE)


def test_a_video_gives_a_row_for_every_frame_and_a_drawn_copy(lone_run, tmp_path):
    frames = [[] if 3 <= step < 5 else [beetles.pose((80 + 10 * step, 120), 80)] for step in range(8)]
    video = film(tmp_path / "walk.mp4", frames)
    keenlens.predict(lone_run, video, out="walk.csv", draw="drawn.mp4")
    scorer, parts, coords, *rows = rows_of("walk.csv")
    assert (scorer[0], parts[:2], coords[:4]) == ("scorer", ["bodyparts", "head"], ["coords", "x", "y", "likelihood"])
    assert [(int(row[0]), float(row[-1])) for row in rows] == [(step, step / 10) for step in range(8)]
    assert [any(row[1:-1]) for row in rows] == list(map(bool, frames))
    assert float(rows[7][1]) == pytest.approx(150, abs=5)
    with open_video(Path("drawn.mp4")) as drawn:
        assert len(list(drawn.frames())) == 8
    with pytest.raises(OutputError, match="never changed"):
        keenlens.predict(lone_run, video, draw=tmp_path, overwrite=True)


def test_several_subjects_keep_their_columns(boxed_run, tmp_path):
    frames = [[beetles.pose((60 + 20 * step, 60)), beetles.pose((260 - 20 * step, 170))] for step in range(10)]
    keenlens.predict(boxed_run, [film(tmp_path / "pair.mp4", frames), PICTURE], out="all.csv")
    table = rows_of("all-pair.csv")
    heights = np.array([[row[2], row[14]] for row in table[4:]], float)
    assert table[1][0] == "individuals" and len(table[0]) == 26 and np.ptp(heights, axis=0).max() < 8
    assert len(rows_of("all.csv")) == 2


def test_a_video_is_turned_upright_and_sampled_evenly(tmp_path):
    with av.open(tmp_path / "turned.mp4", "w") as file:
        stream = file.add_stream("libx264", rate=1, width=64, height=32)
        stream.set_display_rotation(90)
        for second in range(60):
            pixels = np.full((32, 64, 3), 4 * second, np.uint8)
            pixels[:, 48:] = 255
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())
    with open_video(tmp_path / "turned.mp4") as video:
        frames = list(video.sample(6))
    assert [frame.time for frame in frames] == [0, 10, 20, 30, 40, 50]
    assert frames[2].pixels.shape == (64, 32, 3) and frames[2].pixels[[4, 60], 9, 0] == pytest.approx([255, 80], abs=4)


def test_a_video_that_is_cut_short_is_read_as_far_as_it_goes_and_listed(lone_run, tmp_path):
    with av.open(whole := tmp_path / "cut.mkv", "w") as file:
        stream = file.add_stream("mjpeg", rate=2, width=200, height=160, pix_fmt="yuvj420p")
        for _ in range(20):
            file.mux(stream.encode(av.VideoFrame.from_image(PICTURE)))
    whole.write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    result = keenlens.predict(lone_run, whole)
    assert 5 < len(result) < 15 and "cut short" in result.inputs.skipped[0].reason


def test_a_playlist_named_as_a_video_is_not_followed(lone_run, tmp_path):
    film(tmp_path / "other.mp4", [[ONE]])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(DataError, match="not a readable video"):
        keenlens.predict(lone_run, tmp_path / "list.mp4")


def test_the_command_prints_a_table_or_json(lone_run, lone):
    arguments = ["predict", str(lone_run.folder), str(lone / "shot0.png")]
    assert cli_here(*arguments).stdout.startswith("path,unsure,left,top,right,bottom,head_x,head_y")
    (entry,) = json.loads(cli_here(*arguments, "--box", "1,2,90,91", "--json").stdout)["predictions"]
    assert entry["box"] == [1, 2, 90, 91] and np.shape(entry["points"]) == (4, 3)
