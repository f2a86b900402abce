from dataclasses import replace

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from keenlens.training.augment import AUGMENTATIONS, DRAWS, augment, draw_windows

seeds = st.integers(0, 2**32 - 1)


def batch(seed):
    random = np.random.default_rng(seed)
    return torch.from_numpy(random.integers(0, 256, (6, 20, 20, 3), np.uint8)), torch.from_numpy(
        random.random((6, DRAWS), np.float32)
    )


@given(seeds, st.sampled_from(list(AUGMENTATIONS.values())))
def test_the_fast_resampling_equals_the_plain_one(seed, augmentation):
    pictures, draws = batch(seed)
    augmentation, pixels = replace(augmentation, light=0, saturation=0), pictures.permute(0, 3, 1, 2).float()
    grid = functional.affine_grid(draw_windows(draws, augmentation), pixels.shape, align_corners=False)
    plain = functional.grid_sample(pixels, grid, padding_mode="reflection", align_corners=False)
    assert torch.allclose(augment(pictures, draws, augmentation), plain, atol=0.01)


@given(seeds)
def test_an_unturned_crop_stays_inside_its_picture(seed):
    windows = draw_windows(batch(seed)[1], replace(AUGMENTATIONS["photo"], turn=0))
    assert windows.abs().sum(2).max() <= 1 + 1e-6


@given(seeds)
def test_a_picture_is_augmented_alike_in_any_batch(seed):
    (pictures, draws), augmentation = batch(seed), AUGMENTATIONS["any-way-up"]
    together = augment(pictures, draws, augmentation)
    assert torch.allclose(together[2:3], augment(pictures[2:3], draws[2:3], augmentation), atol=0.01)
    assert together.min() >= 0 and together.max() <= 255
