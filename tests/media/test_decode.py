import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from drawing import encoded, scene, shot_at
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from keenlens import PictureError
from keenlens.media.decode import load_picture, shrink_factor

UPRIGHT = scene(0, (96, 64))
# How a camera that writes each orientation tag stores an upright scene.
STORED = {
    1: None,
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def gap(picture, expected):
    return np.abs(picture.pixels.astype(float) - np.asarray(expected.convert("RGB"))).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF"])
def test_format_is_told_by_content_not_suffix(kind, tmp_path):
    content = encoded(UPRIGHT, kind, quality=95) if kind not in ("HEIF", "TIFF") else encoded(UPRIGHT, "TIFF")
    if kind == "HEIF":
        pillow_heif.from_pillow(UPRIGHT).save(tmp_path / "a.heic", quality=95)
        content = (tmp_path / "a.heic").read_bytes()
    (tmp_path / "picture.jpg;w=960").write_bytes(content)
    assert gap(load_picture(tmp_path / "picture.jpg;w=960"), UPRIGHT) < 9


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_rotated_photo_comes_out_upright(orientation, kind):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    stored = UPRIGHT if orientation == 1 else UPRIGHT.transpose(STORED[orientation])
    picture = load_picture(encoded(stored, kind, exif=tags, **({} if kind == "TIFF" else {"quality": 95})))
    assert picture.size == UPRIGHT.size
    assert gap(picture, UPRIGHT) < 9


@pytest.mark.parametrize("top", [4095, 65535])
def test_deep_grey_keeps_its_tones(top):
    grey = UPRIGHT.convert("L")
    deep = Image.fromarray((np.asarray(grey) / 255 * top).astype(np.uint16))
    assert gap(load_picture(encoded(deep)), grey) < 1


def test_cmyk_keeps_its_colours():
    assert gap(load_picture(encoded(UPRIGHT.convert("CMYK"), "JPEG", quality=95)), UPRIGHT) < 4


def test_transparent_parts_are_white():
    assert load_picture(encoded(Image.new("RGBA", (8, 8), (0, 0, 0, 0)))).pixels.min() == 255


def test_arrays_of_any_usual_range_are_one_picture():
    pixels = np.asarray(UPRIGHT)
    for array in (pixels, pixels / 255, pixels.astype(np.int64)):
        assert gap(load_picture(array), UPRIGHT) == 0


def test_large_picture_is_shrunk_but_keeps_its_size():
    picture = load_picture(encoded(scene(0, (2000, 1500)), "JPEG"))
    assert (picture.size, picture.image.size) == ((2000, 1500), (500, 375))


def test_camera_and_time_are_read():
    first, second = (load_picture(encoded(UPRIGHT, "JPEG", exif=shot_at(moment))) for moment in (5, 65))
    assert (first.camera, second.taken - first.taken) == ("Pinhole 1", 60)


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"", "empty"), (b"<html>", "not a JPEG"), (encoded(scene(0), "JPEG")[:3000], "truncated")],
    ids=["empty", "text", "cut"],
)
def test_broken_file_gives_its_reason(content, reason):
    with pytest.raises(PictureError, match=reason):
        load_picture(content)


def test_pixel_bomb_is_refused_from_its_header():
    header = b"IHDR" + struct.pack(">IIBBBBB", 13000, 13000, 8, 2, 0, 0, 0)
    content = encoded(UPRIGHT)
    with pytest.raises(PictureError, match="too large"):
        load_picture(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


@given(st.sampled_from(["JPEG", "PNG", "GIF", "BMP", "WEBP"]), st.integers(0, 400), st.binary(min_size=1, max_size=4))
def test_damaged_bytes_give_a_picture_or_a_reason(kind, place, damage):
    content = encoded(UPRIGHT, kind)
    try:
        outcome = load_picture(content[:place] + damage + content[place + len(damage) :]).image.mode
    except PictureError as error:
        outcome = "RGB" if str(error) else None
    assert outcome == "RGB"


@given(st.integers(1, 20000), st.integers(1, 20000))
def test_shrinking_stops_just_above_the_least_side(width, height):
    left = min(width, height) // shrink_factor((width, height), 336)
    assert min(336, width, height) <= left < 2 * 336
