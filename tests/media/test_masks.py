import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from keenlens.media.masks import blur, dilate, label_blots

sides = st.integers(1, 40)
masks = st.builds(
    lambda seed, height, width, share: np.random.default_rng(seed).random((height, width)) < share,
    *(st.integers(0, 999), sides, sides, st.floats(0, 1)),
)


@given(masks, st.booleans())
def test_blots_are_numbered_as_scipy_numbers_them(mask, diagonal):
    labels, count = label_blots(mask, diagonal=diagonal)
    expected, expected_count = ndimage.label(mask, np.ones((3, 3)) if diagonal else None)
    assert count == expected_count and (labels == expected).all()


@given(masks, st.integers(1, 12), st.integers(1, 12))
def test_dilation_is_scipys(mask, height, width):
    assert (dilate(mask, height, width) == ndimage.maximum_filter(mask, (height, width))).all()


@given(masks, st.floats(0.5, 8), st.booleans())
def test_blurring_is_scipys(mask, deviation, mirrored):
    expected = ndimage.gaussian_filter(mask * 1.0, deviation, mode="reflect" if mirrored else "constant")
    np.testing.assert_allclose(blur(mask * 1.0, deviation, 2, mirrored=mirrored), expected, atol=1e-9)
