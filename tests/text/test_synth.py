import gzip
from pathlib import Path

import numpy as np
import printing
import pytest
from drawing import contents
from PIL import Image
from printing import QUICK

import keenlens
from keenlens.datasets.text import read_lines
from keenlens.tasks.text.plans import find_plan
from keenlens.tasks.text.press import Press


def write_idx(path, array):
    header = bytes([0, 0, 8, array.ndim]) + b"".join(side.to_bytes(4) for side in array.shape)
    path.write_bytes(gzip.compress(header + array.astype(np.uint8).tobytes()))


@pytest.fixture
def digits(tmp_path):
    """Every glyph is one grey, whose last digit is its label. The test ones are from 200 up."""
    (tmp_path / "mnist").mkdir()
    for name, greys in (("train", np.arange(200)), ("t10k", np.arange(200, 250))):
        write_idx(tmp_path / f"mnist/{name}-images-idx3-ubyte.gz", np.tile(greys[:, None, None], (1, 16, 16)))
        write_idx(tmp_path / f"mnist/{name}-labels-idx1-ubyte.gz", greys % 10)
    return tmp_path / "mnist"


@pytest.fixture
def font(tmp_path):
    (tmp_path / "font.ttf").write_bytes(printing.FONT.font_bytes)
    return tmp_path / "font.ttf"


def test_no_glyph_is_in_two_splits_even_in_fresh_lines(digits):
    made = keenlens.synth(digits, out="set", count=60, length="2-5")
    greys = {"train": set(), "val": set(), "test": set()}
    for line in read_lines(Path(made)).lines:
        own = np.asarray(Image.open(line.path))[0, ::16]
        assert "".join(str(grey % 10) for grey in own) == line.text
        assert 2 <= len(own) <= 5
        greys[line.split].update(own)
    press, random = Press.of(find_plan(Path("set")), "train"), np.random.default_rng(0)
    greys["train"].update(grey for _ in range(500) for grey in np.asarray(press.print_line(random)[0])[0])
    assert made.lines == {"train": 60, "val": 20, "test": 60}
    assert min(greys["test"]) >= 200 > max(greys["train"])
    assert not greys["train"] & greys["val"]


def test_folders_of_glyphs_print_the_words_that_they_can(tmp_path):
    for name, character in (("A", "A"), ("U+002F", "/"), ("notes", "x")):
        (tmp_path / "glyphs" / name).mkdir(parents=True)
        for number in range(8):
            printing.line(character).point(lambda value, n=number: value + n).save(f"glyphs/{name}/{number}.png")
    Path("words.txt").write_text("A/A\n\nAB\n")
    made = keenlens.synth("glyphs", out="set", count=5, words="words.txt", length=2)
    assert {line.text for line in read_lines(Path("set")).lines} == {"A/A A/A"}
    assert '"AB" cannot be printed' in made.notes[0]
    assert (made.inputs.used, len(made.inputs.skipped)) == (16, 8)


def test_a_seed_repeats_and_each_effect_changes_the_lines(font):
    def pictures(out, **options):
        keenlens.synth(font, out=out, count=3, test_count=0, alphabet="01\u4e2d", **options)
        return [path.read_bytes() for path in sorted(Path(out).glob("*/*.png"))]

    plain = pictures("plain")
    assert pictures("again") == plain
    assert all(pictures(name, **{name: 1}) != plain for name in ("blur", "noise", "distort", "seed"))
    assert {*"".join(line.text for line in read_lines(Path("plain")).lines)} == {"0", "1"}


def test_training_draws_fresh_lines_and_writes_none(font):
    before = contents(keenlens.synth(font, out="set", count=1, test_count=20, alphabet="0147", length=4).folder)
    run = keenlens.train("set", settings={"epochs": 2, "epoch_steps": 80, "filters": 16, "hidden": 16, "batch": 12})
    assert run.scores["cer"].value < 0.05
    assert contents(Path("set")) == before
    font.unlink()
    assert "No fresh lines" in keenlens.train("set", settings=QUICK).notes[-1]


def test_its_training_folder_alone_is_scored_on_other_glyphs(digits):
    keenlens.synth(digits, out="set", count=30, test_count=7)
    assert "the test split, 7 lines" in keenlens.train("set/train", settings=QUICK).verdict


def test_only_its_own_earlier_set_is_replaced(font, digits):
    with pytest.raises(keenlens.OutputError, match="other files"):
        keenlens.synth(font, out=digits, overwrite=True)
    keenlens.synth(font, out="set", count=9)
    Path("set/train/mine.txt").write_text("kept")
    with pytest.raises(keenlens.OutputError, match="--overwrite"):
        keenlens.synth(font, out="set")
    keenlens.synth(font, out="set", count=2, overwrite=True)
    assert len(list(Path("set/train").iterdir())) == 4


@pytest.mark.parametrize("wrong", [{"length": "5-2"}, {"length": "x"}, {"blur": -1}, {"count": 0}, {"noise": np.nan}])
def test_impossible_settings_are_refused(font, wrong):
    with pytest.raises(keenlens.UsageError):
        keenlens.synth(font, out="set", **wrong)


def test_a_truncated_idx_file_is_named(digits):
    path = digits / "train-images-idx3-ubyte.gz"
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(keenlens.DataError, match=r"train-images.*Download it again"):
        keenlens.synth(digits, out="set")
