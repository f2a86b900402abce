import csv
import io
import json
from pathlib import Path

import numpy as np
import printing
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keenlens
from keenlens.datasets.text import read_lines
from keenlens.tasks import infer_task
from keenlens.tasks.text.study import study_lines

AWKWARD = [
    "007",
    "NA",
    "0",
    '"Ja," sagt er',
    "12,5; 3",
    "שלום 12",
    "q\u0304 \uf158\u017f",
    "=1+1",
    "null",
    "a  b",
    "1e5",
]


def texts_of(source):
    return [line.text for line in read_lines(Path(source)).lines if line.usable]


@pytest.fixture
def names():
    Path("set/img").mkdir(parents=True)
    for number in range(len(AWKWARD)):
        printing.line(str(number)).save(f"set/img/{number:02}.png")
    return [f"img/{number:02}.png" for number in range(len(AWKWARD))]


def table(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("labels.csv", lambda rows: table([("path", "text"), *rows])),
        ("labels.csv", lambda rows: "\ufeff" + table([["Ours"], [], ("Image", "TEXT"), [], *rows], delimiter=";")),
        ("labels.csv", lambda rows: table([("n", "Transcription", "file"), *((1, b, a) for a, b in rows)])),
        ("labels.csv", lambda rows: table([("file", "label"), *rows])),
        ("labels.csv", lambda rows: table(rows)),
        ("labels.tsv", lambda rows: table([("path", "text"), *rows], delimiter="\t")),
        ("labels.txt", lambda rows: table(rows, delimiter="\t")),
        ("labels.tsv", lambda rows: "path\ttext\n" + "".join(f"{a}\t{b}\n" for a, b in rows)),
        ("rec_gt.txt", lambda rows: "".join(f"train_data/rec/{a}\t{b} \r\n" for a, b in rows)),
    ],
)
def test_tables_as_people_save_them_give_the_same_text(names, name, write):
    Path("set", name).write_bytes(write(list(zip(names, AWKWARD, strict=True))).encode())
    for source in ("set", f"set/{name}"):
        assert infer_task(Path(source), None) == "text"
        assert texts_of(source) == AWKWARD


@given(st.text(st.characters(exclude_categories=("Cc", "Cs", "Zl", "Zp")), min_size=1).map(str.strip).filter(bool))
def test_any_text_survives_a_paddle_list_and_a_sidecar(names, text):
    Path("set/list.txt").write_text(f"{names[0]}\t{text}\n{names[1]}\tx\n", encoding="utf-8")
    Path("set/img/05.gt.txt").write_text(f"{text} \n", encoding="utf-8")
    assert texts_of("set/list.txt") == [text, "x"]
    assert texts_of("set/img") == [text]


def test_class_tables_and_credits_beside_class_folders_stay_classes(names, shapes):
    Path("set/labels.csv").write_text(table([("path", "label"), *((name, len(name) % 2) for name in names)]))
    (shapes / "credits.txt").write_text("".join(f"{path}\tby{n}\n" for n, path in enumerate(shapes.glob("*/*"))))
    assert infer_task(Path("set"), None) == infer_task(shapes, None) == "classify"


def test_files_and_folders_name_the_splits(names):
    Path("set/train.csv").write_text(table([("image", "text"), (names[0], "a")]))
    Path("set/rec_gt_test.txt").write_text(f"{names[1]}\tb\n")
    Path("set/guesses.csv").write_text(table([("path", "text", "confidence"), (names[2], "c", 0.5)]))
    assert {line.text: line.split for line in read_lines(Path("set")).lines if line.usable} == {
        "a": "train",
        "b": "test",
    }


def test_of_a_lines_two_pictures_the_grey_one_is_read(tmp_path):
    for name in ("a.bin.png", "a.nrm.png", "b.bin.png", "c.v2.JPG"):
        printing.line("1").save(tmp_path / name)
        (tmp_path / f"{name[0]}{'.v2' * (name[0] == 'c')}.gt.txt").write_text("1")
    assert [line.path.name for line in read_lines(tmp_path).lines] == ["a.nrm.png", "b.bin.png", "c.v2.JPG"]


def test_a_text_is_never_paired_with_another_folders_picture_or_a_table_of_credits(tmp_path):
    printing.write_lines(tmp_path / "book", ["one", "two"])
    (tmp_path / "book/001.png").rename(tmp_path / "001.png")
    (tmp_path / "credits.csv").write_text("file,scanned by\n001.png,Ann\n")
    assert texts_of(tmp_path) == ["one"]


def test_every_unusable_line_is_listed_with_its_cause(tmp_path):
    printing.write_lines(tmp_path, ["ok", "x" * 2001, "two\nlines", "", "gone", "latin", "broken"], list("1234567"))
    (tmp_path / "004.png").unlink()
    (tmp_path / "005.gt.txt").write_bytes("é".encode("latin-1"))
    (tmp_path / "006.png").write_bytes(b"no")
    study = study_lines(read_lines(tmp_path))
    reasons = {Path(one.path).name[:3]: one.reason for one in study.skipped}
    causes = {"001": "2,001", "002": "several", "003": "no transcr", "004": "not exist", "005": "UTF-8", "006": "JPEG"}
    assert study.texts == ["ok"]
    assert reasons.keys() == causes.keys()
    assert all(cause in reasons[name] for name, cause in causes.items())


@pytest.mark.parametrize(
    ("content", "cause"),
    [("path,text\nimg/00.png,a,b\n", "row 2: has more cells"), ("img/00.png,a,b\n", "which columns")],
)
def test_an_ambiguous_table_is_refused(names, content, cause):
    Path("set/labels.csv").write_text(content)
    with pytest.raises(keenlens.DataError, match=cause):
        read_lines(Path("set/labels.csv"))


PAGE = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">
<Page imageFilename="C:\\scans\\p.png" imageWidth="300" imageHeight="100"><TextRegion>
<TextLine id="a"><Coords points="20,30 70,30 120,30 120,62 20,62"/>
<Word><TextEquiv><Unicode>word</Unicode></TextEquiv></Word>
<TextEquiv index="2"><Unicode>guess</Unicode></TextEquiv>
<TextEquiv index="1"><Unicode>007 &amp; A-</Unicode></TextEquiv>
</TextLine><TextLine id="b"><TextEquiv><Unicode>lost</Unicode></TextEquiv></TextLine></TextRegion></Page></PcGts>"""
ALTO = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v2#"><Description><MeasurementUnit>mm10</MeasurementUnit>
</Description><Layout><Page WIDTH="600" HEIGHT="200"><TextLine ID="a" HPOS="40" VPOS="60" WIDTH="200" HEIGHT="64">
<String CONTENT="007"/><SP/><String CONTENT="&amp;"/><String CONTENT="A"/><HYP CONTENT="-"/></TextLine>
<TextLine ID="b"><String CONTENT="lost"/></TextLine></Page></Layout></alto>"""
BOXES = [{"transcription": "007 & A-", "points": [[20, 30], [120, 30], [120, 62], [20, 62]]}]


@pytest.mark.parametrize(
    ("name", "content"), [("page/p.xml", PAGE), ("page/p.xml", ALTO), ("Label.txt", f"p.png\t{json.dumps(BOXES)}")]
)
def test_a_line_is_cut_from_its_page(tmp_path, name, content):
    pixels = np.random.default_rng(0).integers(0, 255, (100, 300, 3), np.uint8)
    printing.Image.fromarray(pixels).save(tmp_path / "p.png")
    (tmp_path / "page").mkdir()
    (tmp_path / name).write_text(content)
    study = study_lines(read_lines(tmp_path))
    assert study.texts == ["007 & A-"]
    assert np.abs(np.asarray(study.picture(0), int) - pixels[30:62, 20:120]).mean() < 1
    assert [Path(one.path).name for one in study.skipped] == ["p.png#b"] * name.endswith(".xml")


def test_xml_with_entities_is_refused(tmp_path):
    (tmp_path / "p.xml").write_text('<!DOCTYPE alto [<!ENTITY a "b">]><alto >&a;</alto>')
    with pytest.raises(keenlens.DataError, match=r"p\.xml: cannot be read as ALTO"):
        read_lines(tmp_path)
