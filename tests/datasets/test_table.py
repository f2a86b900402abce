import csv
import io

import pytest
from drawing import touch
from hypothesis import given
from hypothesis import strategies as st

from keenlens import DataError
from keenlens.datasets import read_dataset

EXPECTED = [("cats/a.jpg", ("cat",)), ("dogs/b c.jpg", ("dog",))]


@pytest.fixture
def read(tmp_path):
    touch(tmp_path, "cats/a.jpg", "dogs/b c.jpg", "dogs/d.jpg")

    def read(text):
        (tmp_path / "labels.csv").write_bytes(text.encode())
        return read_dataset(tmp_path / "labels.csv")

    return read


def labelled(dataset):
    return [("/".join(sample.path.parts[-2:]), sample.labels) for sample in dataset.samples]


@pytest.mark.parametrize(
    "text",
    [
        "path,label\ncats/a.jpg,cat\ndogs/b c.jpg,dog\n",
        "cats/a.jpg,cat\ndogs/b c.jpg,dog",
        "\ufeffFile Name;CLASS\r\ncats\\a.jpg;cat\r\n\r\n;\r\ndogs\\b c.jpg;dog\r\n",
        "My pets, 2020\n\nlabel\tpath\ncat\tcats/a.jpg\ndog\tdogs/b c.jpg\n",
        "name,label\r\r\ncats\\a.jpg,cat\r\r\ndogs\\b c.jpg,dog\r\r\n",
        ',path,label\n0,"A.JPG", cat \n1,"b c.jpg","dog"\n',
    ],
)
def test_table_as_people_save_it_reads_like_a_clean_one(read, text):
    assert labelled(read(text)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "path,labels\ncats/a.jpg,fur;tail\ndogs/b c.jpg,\ndogs/d.jpg,tail\n",
        'path,tags\ncats/a.jpg,"fur, tail"\ndogs/b c.jpg,\ndogs/d.jpg,tail\n',
        "path,fur,tail\ncats/a.jpg,1,1\ndogs/b c.jpg,0,0\ndogs/d.jpg,0,1\n",
        "path,label\ncats/a.jpg,fur\ncats/a.jpg,tail\ndogs/b c.jpg,\ndogs/d.jpg,tail\n",
    ],
)
def test_a_picture_may_have_several_labels_or_none(read, text):
    assert [sample.labels for sample in read(text).samples] == [("fur", "tail"), (), ("tail",)]


def test_split_and_group_columns_are_read(read):
    samples = read("path,label,split,patient\ncats/a.jpg,cat,Train,7\ndogs/d.jpg,dog,test,8\n").samples
    assert [(sample.split, sample.group) for sample in samples] == [("train", "7"), ("test", "8")]


def test_missing_file_is_skipped_with_its_row(read):
    (skipped,) = read("path,label\ncats/a.jpg,cat\ncats/07.jpg,cat\n").skipped
    assert 'labels.csv, row 3: "cats/07.jpg" does not exist' in skipped.reason


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,colour,size\ncats/a.jpg,red,big\n", "which column"),
        ("path,label,split\ncats/a.jpg,cat,later\n", 'row 2: the split "later"'),
        ("path,label\ncats/a.jpg,Paris, Texas\n", "more cells than the header"),
        ("path,label\n", "no picture is named"),
    ],
)
def test_ambiguous_table_names_the_cause(read, text, cause):
    with pytest.raises(DataError, match=cause):
        read(text)


@given(st.sampled_from(",;\t|"), st.text("abé漢0 ,\"'", min_size=1).map(lambda text: f"x{text}x"), st.booleans())
def test_any_quoted_label_survives(read, separator, label, quote_all):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows([("path", "label"), ("cats/a.jpg", label), ("dogs/d.jpg", "dog")])
    assert read(text.getvalue()).samples[0].labels == (label,)


@given(st.lists(st.sampled_from(["path", "label", "cats/a.jpg", "x.png", ",", ";", "\t", "\n", '"', " ", "\0", "1"])))
def test_any_text_gives_samples_or_a_message(read, pieces):
    try:
        outcome = read("".join(pieces)).samples
    except DataError as error:
        outcome = "labels.csv" in str(error)
    assert outcome
