import pytest
from drawing import touch

from keenlens import DataError
from keenlens.datasets import read_dataset
from keenlens.datasets.corrections import decide, journal_path, record


@pytest.fixture
def data(tmp_path):
    return touch(tmp_path / "data", "train/cat/a.jpg", "train/dog/b.jpg", "test/cat/c.jpg")


def find(source, name):
    return next(sample for sample in read_dataset(source).samples if sample.path.name == name)


def test_the_last_decision_on_a_picture_counts(data):
    record(data, [decide(find(data, "a.jpg"), "drop"), decide(find(data, "b.jpg"), "drop")])
    record(data, [decide(find(data, "a.jpg"), "label", ("dog",)), decide(find(data, "b.jpg"), None)])
    relabelled = find(data, "a.jpg")
    assert (relabelled.labels, relabelled.original_labels, relabelled.usable) == (("dog",), ("cat",), True)
    assert find(data, "b.jpg").correction is None
    assert "1 labelled" in read_dataset(data).notes[0]


def test_a_set_and_its_splits_share_corrections(data):
    record(data, [decide(find(data, "c.jpg"), "drop")])
    record(data / "train", [decide(find(data / "train", "a.jpg"), "drop")])
    assert find(data / "test", "c.jpg").dropped
    assert find(data, "a.jpg").dropped


def test_corrections_move_with_the_folder(data):
    record(data, [decide(find(data, "a.jpg"), "drop")])
    assert find(data.rename(data.with_name("moved")), "a.jpg").dropped


def test_a_replaced_picture_is_not_judged_by_the_old_decision(data):
    record(data, [decide(find(data, "a.jpg"), "drop")])
    (data / "train/cat/a.jpg").write_bytes(b"another picture")
    assert not find(data, "a.jpg").dropped
    assert "1 correction not applied" in read_dataset(data).notes[0]


def test_a_line_cut_short_by_a_crash_loses_nothing_else(data):
    record(data, [decide(find(data, "a.jpg"), "drop")])
    with journal_path(data).open("a") as journal:
        journal.write('{"path": "train/dog/b.j')
    record(data, [decide(find(data, "c.jpg"), "drop")])
    assert [find(data, name).dropped for name in ("a.jpg", "b.jpg", "c.jpg")] == [True, False, True]


def test_read_only_data_keeps_its_corrections_elsewhere(data, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)
    record(data, [decide(find(data, "a.jpg"), "drop")])
    assert not list(data.glob("keenlens-*"))
    assert find(data, "a.jpg").dropped


@pytest.mark.parametrize(
    ("text", "cause"), [('{"format": 2}\n', "newer keenlens"), ('{"format": 1}\n{"path": 3}\n', "line 2")]
)
def test_unreadable_journal_names_the_cause(data, text, cause):
    journal_path(data).write_text(text)
    with pytest.raises(DataError, match=cause):
        read_dataset(data)
