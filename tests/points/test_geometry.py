from pathlib import Path

import beetles
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from torch import nn

from keenlens import UsageError
from keenlens.datasets.points import Scene
from keenlens.datasets.points.records import rescale
from keenlens.media.decode import Picture
from keenlens.model.runtime import Session
from keenlens.tasks.points.collages import CELL, LARGEST, PRESENT, SMALLEST, Sheet, Source, cell_targets
from keenlens.tasks.points.drawing import cut_patch
from keenlens.tasks.points.framing import Framing
from keenlens.tasks.points.groups import find_groups
from keenlens.tasks.points.layout import choose_points
from keenlens.tasks.points.placer_graph import build_placer_graph
from keenlens.tasks.points.shapes import box_around, centres, fit_similarity, into_box, out_of_box
from keenlens.tasks.points.stages import Found
from keenlens.tasks.points.symmetry import mirror_pairs
from keenlens.tasks.points.tracking import Tracker
from keenlens.tasks.points.windows import WOBBLES, cover, draw_windows, into_windows
from keenlens.training.augment import DRAWS, recolour, resample
from keenlens.training.export import export_network

seeds = st.integers(0, 2**32 - 1)
shapes = arrays(float, (5, 2), elements=st.floats(-100, 100), unique=True)
wobbles = st.sampled_from(list(WOBBLES.values()))
PARTNERS = torch.tensor([0, 2, 1])


def draws_of(seed):
    return torch.from_numpy(np.random.default_rng(seed).random((4, DRAWS), np.float32))


def blob(size, spot, spread=3):
    x, y = np.meshgrid(np.arange(size[0]), np.arange(size[1]))
    return (250 * np.exp(-((x - spot[0]) ** 2 + (y - spot[1]) ** 2) / (2 * spread**2))).round().astype(np.uint8)


def centre_of_light(plane):
    plane = np.asarray(plane, float)
    return np.array([plane.sum(axis) @ np.arange(plane.shape[1 - axis]) for axis in (0, 1)]) / plane.sum()


@given(seeds, wobbles, st.booleans(), st.sampled_from([1, 0.75]))
def test_points_move_with_the_picture(seed, wobble, mirror, aspect):
    size = np.array([80, 80 * aspect], int)
    spots = np.random.default_rng(seed).uniform(-0.2, 0.2, (3, 2))
    planes = np.stack([blob(size, (spot + 1) * size / 2 - 0.5) for spot in spots])
    windows = draw_windows(draws_of(seed), wobble, aspect, mirror=mirror)
    shown = resample(torch.from_numpy(planes).float().expand(4, -1, -1, -1), windows, size[::-1].tolist(), "zeros")
    moved = into_windows(torch.from_numpy(spots).float().expand(4, -1, -1), windows, PARTNERS)
    for picture, points, window in zip(shown, moved, windows, strict=True):
        planes = picture[PARTNERS] if window[:, :2].det() < 0 else picture
        np.testing.assert_allclose(
            [centre_of_light(plane) for plane in planes], (points.numpy() + 1) * size / 2 - 0.5, atol=0.1
        )


@given(seeds, wobbles, shapes)
def test_a_window_undoes_the_move_into_it(seed, wobble, points):
    windows = draw_windows(draws_of(seed), wobble, 0.75, mirror=True)
    moved = into_windows(torch.from_numpy(points).float().expand(4, -1, -1), windows, None)
    np.testing.assert_allclose(moved @ windows[:, :, :2].mT + windows[:, None, :, 2], [points] * 4, atol=1e-3)


@given(seeds, wobbles)
def test_a_change_of_colour_moves_nothing(seed, wobble):
    pixels = torch.full((4, 3, 9, 9), 100.0)
    pixels[:, :, 2, 6] = 140
    assert (recolour(pixels, draws_of(seed), wobble.colours).flatten(2).argmax(2) == 2 * 9 + 6).all()


@given(seeds)
def test_covering_leaves_three_quarters_of_a_picture_where_it_was(seed):
    pixels = torch.arange(4 * 3 * 32 * 24.0).view(4, 3, 32, 24)
    changed = (cover(pixels.clone(), draws_of(seed), 1) != pixels).float().mean((1, 2, 3))
    assert changed.any() and changed.max() <= 0.25


@given(shapes, arrays(float, 2, elements=st.floats(0.1, 50)))
def test_boxes_and_resizing_have_inverses(points, size):
    box = box_around(points[0], size)
    np.testing.assert_allclose(out_of_box(into_box(points, box), box), points, atol=1e-6)
    np.testing.assert_allclose(rescale(rescale(points, size), 1 / size), points, atol=1e-6)
    assert rescale(np.array([-0.5, -0.5]), size).tolist() == [-0.5, -0.5]


@given(st.floats(-170, 170), st.floats(1, 300), st.integers(0, 3))
def test_a_similarity_is_recovered_despite_a_missing_point(degrees, size, hidden):
    target = beetles.pose((7, -3), size, degrees)
    fitted, turn = fit_similarity(beetles.SHAPE, np.where(np.arange(4)[:, None] == hidden, np.nan, target))
    np.testing.assert_allclose(fitted, target, atol=1e-6)
    assert np.degrees(turn) == pytest.approx(degrees, abs=1e-6)


class CentreOfLight(nn.Module):
    def forward(self, pixels):
        places = (2 * torch.arange(48) + 1) / 48 - 1
        light = pixels[:, 0] / pixels[:, 0].sum()
        return torch.stack([light.sum(1) @ places, light.sum(2) @ places, light.sum((1, 2))], 1)[:, None]


@pytest.fixture(scope="module")
def pointer():
    framing, network = Framing(np.zeros(0), 1.2, False, False, 1, 720), export_network(CentreOfLight(), (1, 3, 48, 48))
    return Session(build_placer_graph(network, framing, (48, 48), 4, np.array([0]), None, 0))


@given(seeds, st.floats(50, 400))
def test_the_model_file_and_training_both_cut_to_a_fraction_of_a_pixel(pointer, seed, side):
    spot, off = (random := np.random.default_rng(seed)).uniform(25, 90, 2), random.uniform(-8, 8, 2)
    pixels, box = np.dstack([blob((160, 120), spot, 5)] * 3), box_around(spot + off, np.full(2, side))
    np.testing.assert_allclose(pointer.run(pixels, box.astype(np.float32))["points"][0, :2], spot, atol=0.2)
    patch = cut_patch(Picture(Image.fromarray(pixels), (160, 120)), box, (96, 96))
    seen = (centre_of_light(patch.getchannel(0))[None] + 0.5) / 48 - 1
    np.testing.assert_allclose(out_of_box(seen, box)[0], spot, atol=0.2)


@given(st.floats(-3, 3), st.floats(0.3, 1.5), st.sampled_from([-1, 1]))
def test_boxes_move_with_a_collage(tmp_path, angle, scale, mirror):
    Image.fromarray(blob((200, 160), (120, 70), 6)).save(tmp_path / "a.png")
    sheet = Sheet(Source(tmp_path / "a.png", np.array([[100.0, 60, 140, 80]]), None), 640)
    forward = scale * np.array([[mirror * np.cos(angle), -mirror * np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    shift = 60 - forward @ (110, 75)
    seen = centre_of_light(sheet.cut(forward, shift, (128, 128)).getchannel(0)) + 0.5
    np.testing.assert_allclose(centres(sheet.moved_boxes(forward, shift))[0], seen, atol=0.3)


@given(arrays(float, 2, elements=st.floats(0, 120)), st.floats(SMALLEST + 0.1, LARGEST - 0.1))
def test_every_cell_that_sees_a_subject_leads_to_its_box(centre, side):
    targets = cell_targets([(box := box_around(centre, np.array([side, side / 2])), 1.0)])
    rows, columns = np.nonzero(targets[PRESENT])
    middles = (np.column_stack([columns, rows]) + targets[3:5, rows, columns].T) * CELL + 0.5
    assert len(rows)
    np.testing.assert_allclose(
        box_around(middles, np.exp(targets[5:, rows, columns].T) * CELL), [box] * len(rows), atol=1e-3
    )


@pytest.mark.parametrize(
    ("names", "partners"),
    [
        ("snout leftear rightear tailbase", [0, 2, 1, 3]),
        ("eyeL eyeR legL1 legR1 tail", [1, 0, 3, 2, 4]),
        ("LT RT LB RB", [1, 0, 3, 2]),
        ("l_wrist r_wrist lip Ear_Left Ear_Right", [1, 0, 2, 4, 3]),
        ("nose left_eye tail", None),
        ("l_ear r_ear l_paw", None),
    ],
)
def test_names_pair_left_with_right(names, partners):
    found = mirror_pairs(names.split(), np.zeros((1, len(names.split()), 2)))
    assert (None if found is None else found.tolist()) == partners


@given(seeds, st.sampled_from([10, 180]))
def test_a_symmetric_mean_shape_pairs_numbered_points_and_a_lopsided_one_does_not(seed, turn):
    random = np.random.default_rng(seed)
    poses = np.array([beetles.pose(random.normal(size=2), 60, random.uniform(-turn, turn)) for _ in range(30)])
    assert mirror_pairs("0123", poses + random.normal(size=poses.shape)).tolist() == [0, 2, 1, 3]
    assert mirror_pairs(["head", "wing1", "wing2", "tail"], poses).tolist() == [0, 2, 1, 3]
    assert mirror_pairs(["back", "head", "tail", "belly"], poses) is None
    poses[:, 1] = (poses[:, 0] + poses[:, 1]) / 2
    assert mirror_pairs("0123", poses) is None


def test_points_are_chosen_by_name_number_or_range():
    assert choose_points(beetles.NAMES, ["Tail", 0, "left wing"], None) == [0, 1, 3]
    assert choose_points(["36", "37", "38"], ["37-38"], None) == [1, 2]
    with pytest.raises(UsageError, match='no point "4"'):
        choose_points(beetles.NAMES, [4], None)


def groups_of(names):
    return find_groups([Scene(Path(name)) for name in names], np.arange(len(names))).numbers


def test_one_person_is_one_group_and_a_video_is_cut_into_stretches():
    people = groups_of([f"{person:02}-{pose}m.jpg" for person in range(8) for pose in range(6)])
    assert (people.reshape(8, 6) == people[::6, None]).all() and len(set(people)) == 8
    frames = groups_of([f"img{number}.png" for number in range(140)])
    assert (frames == np.arange(140) // 10 * 10).all()


def test_subjects_keep_their_numbers_as_they_pass_each_other_and_vanish():
    tracker, numbers = Tracker(), []
    for frame in range(40):
        poses = [beetles.pose((10 * frame, 50)), beetles.pose((400 - 10 * frame, 60))][: 1 if 22 < frame < 28 else 2]
        order = -1 if frame % 2 else 1
        numbers.append(tracker.follow(frame / 25, [Found(beetles.box_of(one), one) for one in poses[::order]])[::order])
    assert all(row == [0, 1][: len(row)] for row in numbers)
    assert tracker.follow(60, [Found(beetles.box_of(poses[0]), poses[0])]) == [2]
