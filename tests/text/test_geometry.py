import numpy as np
import printing
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keenlens.intervals import rate_with_interval
from keenlens.tasks.text.ink import find_ink
from keenlens.tasks.text.layout import find_layout
from keenlens.tasks.text.outlines import rectangle, rectangle_around
from keenlens.tasks.text.report import mark_differences
from keenlens.tasks.text.script import Script, unify_marks
from keenlens.tasks.text.splicing import Splicer, find_cuts

MIXED = "אבג abc12.-"


@given(st.text(MIXED).map(str.strip), st.booleans())
def test_reading_order_and_back_gives_the_text(text, from_right):
    script = Script(tuple(MIXED), from_right)
    assert script.decode(script.encode(text)) == text


@pytest.mark.parametrize(
    ("text", "met"),
    [("אבגד 12.5 אב", "אבגד 5.21 אב"), ("אבגדא ab cd 1 2", "אבגדא dc ba 1 2"), ("abcde אב גד", "abcde דג בא")],
)
def test_runs_against_the_line_are_met_from_their_end(text, met):
    script = Script.of([text])
    assert "".join(script.alphabet[number - 1] for number in script.encode(text)) == met


def test_only_mixed_spellings_of_a_letter_are_unified():
    assert unify_marks(["e\u0301 a\u0303", "e\u0301", "\xe9"]) == ["e\u0301 a\u0303", "e\u0301", "e\u0301"]


@given(st.text("ab \u0304"), st.text("ab \u0304"))
def test_marked_differences_keep_both_texts(truth, answer):
    first, second = mark_differences(truth, answer)
    assert ["".join(text for text, _ in one) for one in (first, second)] == [truth, answer]
    assert any(differs for _, differs in first) == (truth != answer)


@given(st.floats(-0.7, 0.7), st.floats(100, 900), st.floats(10, 40))
def test_the_rectangle_around_a_turned_line_is_its_own(angle, width, height):
    corners = rectangle(5, 7, 5 + width, 7 + height, angle)
    assert rectangle_around(corners[[2, 1, 0, 3]]) == pytest.approx(corners, abs=1)


@settings(max_examples=12)
@given(st.floats(-12, 12), st.integers(1, 3), st.booleans())
def test_a_turned_page_gives_its_angle_and_its_columns(degrees, columns, inverted):
    image = printing.page([printing.texts(8, seed, 4) for seed in range(columns)], degrees)
    rows = find_layout(find_ink(image.point(lambda value: 255 - value if inverted else value))).rows
    assert [row.block for row in rows] == [1 + place // 8 for place in range(8 * columns)]
    assert np.degrees([row.angle for row in rows]) == pytest.approx(-degrees, abs=0.5)


def test_lines_are_cut_in_the_gaps_and_never_before_a_mark():
    pixels = np.zeros((64, 32, 1), np.uint8)
    for start in (1, 16, 34, 50):
        pixels[start : start + 12, 10:20] = 255
    numbers, best = np.array([1, 2, 3, 1]), np.zeros(18, int)
    best[[2, 6, 11, 15]] = numbers
    cuts = find_cuts(0, pixels, numbers, best, np.array([False, False, False, True]))
    assert cuts.characters == [0, 1, 3, 4]
    assert not pixels[cuts.columns[1:-1]].any()
    assert find_cuts(0, pixels, numbers[::-1], best, np.zeros(4, bool)) is None
    pieces = list(Splicer([cuts], [numbers]).pieces(100, np.random.default_rng(0)))
    assert 50 < sum(piece.columns.stop - piece.columns.start for piece in pieces) <= 100


def test_errors_that_cluster_in_one_line_widen_the_interval():
    lengths, groups = np.full(20, 50), np.arange(20)
    even, clustered = (rate_with_interval(one, lengths, groups) for one in (np.ones(20), 20.0 * (groups == 0)))
    assert even.value == clustered.value == 0.02
    assert clustered.low < even.low < even.high < clustered.high
