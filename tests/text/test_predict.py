import json
from pathlib import Path

import printing
import pytest
from drawing import python
from PIL import Image, ImageDraw
from rapidfuzz.distance import Levenshtein

import keenlens

LEFT, RIGHT = printing.texts(7, 11, 4), printing.texts(7, 12, 4)


def assert_reads(lines, wanted):
    assert len(lines) == len(wanted)
    assert all(Levenshtein.distance(line.text, text) <= 1 for line, text in zip(lines, wanted, strict=True))


def test_a_skewed_page_is_read_heading_first_and_column_by_column(reader):
    heading = printing.texts(1, 13, 6)[0]
    result = keenlens.predict(reader, printing.page([LEFT, RIGHT], 5, heading))
    assert_reads(result, [heading, *LEFT, *RIGHT])
    assert [line.block for line in result] == [1] + [2] * 7 + [3] * 7
    assert result.pages[0].flags == ()


def test_each_side_of_a_spread_is_straightened_by_itself(reader):
    left, right = printing.page([LEFT], 2.5), printing.page([RIGHT], -2)
    spread = Image.new("L", (left.width + right.width + 60, left.height + 40), 10)
    spread.paste(left, (20, 20))
    spread.paste(right, (left.width + 40, 20))
    assert_reads(keenlens.predict(reader, spread), LEFT + RIGHT)


@pytest.mark.parametrize("name", ["scan.tif", "scan.pdf"])
def test_every_page_of_a_file_is_read_and_its_alto_gives_the_lines_back(reader, name):
    printing.page([LEFT], 3).save(
        name, save_all=True, append_images=[Image.new("L", (300, 400), 255), printing.page([RIGHT])]
    )
    result = keenlens.predict(reader, name, out="out")
    assert_reads(result, LEFT + RIGHT)
    assert [line.page for line in result] == [1] * 7 + [3] * 7
    assert result.pages[1].flags == ("No line was found.",)
    assert [page.splitlines() for page in Path("out/scan.txt").read_text().split("\f")] == [
        [line.text for line in page.lines] for page in result.pages
    ]
    again = keenlens.evaluate(reader, "out/scan.xml")
    assert (again.inputs.used, again.scores["cer"].value < 0.01) == (14, True)
    with pytest.raises(keenlens.OutputError, match="exists"):
        keenlens.predict(reader, name, out="out")


def test_one_line_is_never_split(reader):
    gapped = printing.line("HEAT" + " " * 40 + "1470")
    crowded = printing.page([LEFT]).crop((55, 90 + 38 - 16, 380, 90 + 38 + 46))
    tall = Image.new("L", (200, 300), 245)
    tall.paste(printing.line("TAKE 7"), (40, 100))
    result = keenlens.predict(reader, [gapped, crowded, printing.line("7"), Image.new("L", (1, 1)), tall])
    assert [line.path for line in result] == [f"input {number}" for number in (1, 2, 3, 4, 5)]
    assert result[4].text == "TAKE 7"


def test_two_lines_are_a_page_unless_told_otherwise(reader):
    image = printing.page([LEFT[:2]])
    image = image.crop((50, 88, image.width - 50, 164))
    assert_reads(keenlens.predict(reader, image), LEFT[:2])
    assert len(keenlens.predict(reader, image, layout="line")) == 1


def test_crumbs_at_a_books_edge_and_a_lone_streak_are_no_text(reader):
    scan = Image.new("L", (700, 700), 245)
    scan.paste(printing.page([LEFT + RIGHT]), (150, 0))
    for top in range(10, 480, 24):
        ImageDraw.Draw(scan).rectangle((5 + top % 7, top, 20, top + 16), 0)
    streak = Image.new("L", (3, 9000), 255)
    streak.paste(0, (1, 100, 2, 8000))
    assert_reads(keenlens.predict(reader, [scan, streak]), LEFT + RIGHT)


def test_layouts_that_it_cannot_follow_are_flagged(reader):
    figure = printing.page([LEFT, RIGHT[:1]])
    ImageDraw.Draw(figure).ellipse((figure.width - 260, 160, figure.width - 60, 360), outline=0, width=5)
    table = printing.page([[f"{text[:2]}{' ' * 8}{text[-2:]}{' ' * 8}17" for text in LEFT]])
    flags = [page.flags for page in keenlens.predict(reader, [figure, table, printing.page([LEFT], 90)]).pages]
    assert "pictures" in flags[0][0]
    assert "table" in flags[1][0]
    assert flags[2]


def test_broken_files_are_skipped_and_other_tasks_options_refused(reader):
    Path("bad.pdf").write_bytes(b"%PDF-1.4 nothing")
    result = keenlens.predict(reader, ["bad.pdf", Image.new("L", (6000, 10)), printing.line("AX")])
    assert [one.path for one in result.inputs.skipped] == ["bad.pdf", "input 2"]
    with pytest.raises(keenlens.UsageError, match="--copy-to is for a classifier"):
        keenlens.predict(reader, "bad.pdf", copy_to="sorted")


def test_the_command_gives_json_without_pytorch(reader):
    printing.line("007").save("a.png")
    script = "import sys; sys.modules['torch'] = None; from keenlens.cli import main; main()"
    done = python("-c", script, "predict", reader.model, "a.png", "--json", "--out", "a.csv")
    (entry,) = json.loads(done.stdout)["predictions"]
    assert (entry.keys(), entry["text"]) == ({"path", "text", "confidence"}, "007")
    assert Path("a.csv").read_text().splitlines()[1].startswith("a.png,007,")
