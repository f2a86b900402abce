import csv
import io
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keenlens.downloads.lists import parse_list, read_lists
from keenlens.errors import DataError
from keenlens.media.files import is_clutter
from keenlens.media.folder_names import name_folders

A, B, C = "http://one.test/a.jpg", "https://one.test/b?resize=620,413&x=1;y", "http://one.test/f_auto,q/c.png"
DATA = "data:image/png;base64," + "AB+/" * 100_000

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
urls = st.text("abc019/?=&%,;:._-", max_size=20).map("http://one.test/{}.jpg".format)
labels = st.text("abé熊 ,;\"'", max_size=6).map("x{}y".format)


def read(text, name="bears.csv"):
    return [(row.url, row.label) for row in parse_list(text, Path(name))]


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}\n{C}",
        f"\n\n {A} \n\n{B}\n,,\n{C}\n",
        f'URL\n{A}\n"{B}"\n{C}',
        f"# Bears, from a search\n{A}\n# more\n{B}\n{C}",
        f"Bears, 2024\nImage URL\n{A}\n{B}\n{C}",
        f"id,url,width\n1,{A},5\n2,{B},5\n3,{C},5",
        f",url\n0,{A}\n1,{B}\n2,{C}",
    ],
)
def test_list_without_labels_keeps_whole_urls_and_takes_its_class_from_its_name(text):
    assert read(text) == [(A, "bears"), (B, "bears"), (C, "bears")]


@pytest.mark.parametrize("name", ["urls_black.csv", "black.txt", "black-URLs.txt"])
def test_the_word_urls_is_not_part_of_the_class(name):
    assert read(A, name) == [(A, "black")]


@pytest.mark.parametrize("tail", ["?resize=620,413", "?crop=3071,1727,x0,y1303", ",q_auto/a", ";w=960"])
def test_list_in_which_every_url_has_a_separator_is_not_a_table(tail):
    lines = [f"http://one.test/{number}{tail}" for number in range(3)]
    assert read("\n".join(lines)) == [(line, "bears") for line in lines]


@pytest.mark.parametrize(
    "row", ["{url},{label}", "{label},{url}", '"{url}", "{label}"', "{url}\t{label}", "{url};{label}"]
)
@pytest.mark.parametrize("above", [None, "", "Bears of 2024\n\n", "Source,https://one.test/\n"])
def test_table_gives_each_url_its_label(row, above):
    pairs = [(A, "black bear"), (B, "teddy"), (C, "teddy"), (DATA, "grizzly")]
    header = "" if above is None else above + row.format(url="Image_URL", label="CLASS") + "\n"
    assert read(header + "\n\n".join(row.format(url=url, label=label) for url, label in pairs)) == pairs


@pytest.mark.parametrize(
    "text",
    [
        f"{A} 0\n{C} 1",
        f"{A},0\n{C},1",
        f"url,animal\n{A},0\n{C},1",
        f"url,label\n{A},0,\n{C},1,",
        f"url,label\n{A},0\nurl,label\n{C},1",
        f"page,image url,label\n{A}x,{A},0\n{A}y,{C},1",
    ],
)
def test_columns_are_found_in_less_usual_tables(text):
    assert read(text) == [(A, "0"), (C, "1")]


def test_column_of_unique_names_is_not_taken_for_labels():
    assert set(read("\n".join(f"n01_{number}\t{A}" for number in range(30)))) == {(A, "bears")}


def test_table_with_two_possible_label_columns_asks_for_a_header():
    with pytest.raises(DataError, match=r"bears\.csv: cannot tell which column"):
        read(f"{A},black,wild\n{A},teddy,tame")


def test_row_with_an_unquoted_separator_outside_its_url_is_named():
    with pytest.raises(DataError, match=r"bears\.csv, row 3: has more cells"):
        read(f"url,label\n{A},Rome\n{A},Paris, Texas")


def test_rows_are_numbered_as_in_the_file_despite_a_byte_order_mark_and_crlf(tmp_path):
    (tmp_path / "all.csv").write_bytes(f"\ufeffurl;label\r\n;\r\n{A};ours brun\r\n".encode())
    assert [(row.url, row.label, row.row) for row in read_lists([tmp_path])] == [(A, "ours brun", 3)]


def test_folder_is_read_once_and_its_files_without_urls_are_reported(tmp_path, caplog):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/black.txt").write_text(A)
    (tmp_path / "cleaned.csv").write_text("name,label\nblack\\0.jpg,black")
    assert [row.label for row in read_lists([tmp_path, tmp_path / "more/black.txt"])] == ["black"]
    assert "cleaned.csv: holds no URL" in caplog.text
    with pytest.raises(DataError, match="no URL was found"):
        read_lists([tmp_path / "cleaned.csv"])


@quick
@given(st.lists(urls, min_size=1), st.sampled_from(["\n", "\n\n", " \n"]))
def test_any_plain_list_is_read_line_for_line(lines, gap):
    assert [url for url, _ in read(gap.join(lines))] == lines


@quick
@given(st.lists(st.tuples(urls, labels), min_size=1), st.sampled_from(",;\t|"), st.booleans())
def test_any_exported_table_is_read_back(pairs, separator, quote_all):
    table = io.StringIO()
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    writer = csv.writer(table, delimiter=separator, lineterminator="\n", quoting=quoting)
    writer.writerows([("url", "label"), *pairs])
    assert read(table.getvalue()) == pairs


@quick
@given(st.lists(st.sampled_from([A, B, "data:,", "url", "label", "x", *',;|\t"#\n\n \0'])).map("".join))
def test_any_text_gives_rows_in_order_or_a_clear_error(text):
    with suppress(DataError):
        numbers = [row.row for row in parse_list(text, Path("bears.csv"))]
        assert numbers == sorted(set(numbers))


@quick
@given(st.lists(st.text(min_size=1) | st.text("aA./\\_ ", min_size=1) | st.just("熊" * 200)))
def test_any_labels_get_separate_visible_folders(labels):
    folders = name_folders(labels, {}).values()
    assert len({folder.casefold() for folder in folders}) == len(set(labels))
    for folder in folders:
        assert Path(folder).name == folder == folder.strip(". ")
        assert not is_clutter(folder)
        assert 0 < len(folder.encode()) < 256


def test_awkward_labels_are_renamed_aloud_and_plain_ones_keep_their_names(caplog):
    wanted = {"a/b": "a_b-2", "a_b": "a_b", "Cat": "Cat", "cat": "cat-2", "NUL": "_NUL", "..": "_"}
    assert name_folders(wanted, {}) == wanted
    assert len(caplog.records) == 4
    assert name_folders(["keenlens", "Keenlens", "keenlens-x"], {})["keenlens-x"] == "_keenlens-x"
