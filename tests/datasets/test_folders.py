import pytest
from drawing import touch

from keenlens import DataError
from keenlens.datasets import read_dataset


def summary(dataset):
    return sorted((sample.path.name, sample.labels, sample.split, sample.group) for sample in dataset.samples)


def test_each_folder_is_a_class_and_clutter_is_none(tmp_path):
    touch(tmp_path, "cat/a.jpg", "dog/deep/b.jpg", "dog/Thumbs.db", "dog/._b.jpg", "__MACOSX/cat/a.jpg", ".git/x")
    dataset = read_dataset(tmp_path)
    assert summary(dataset) == [("a.jpg", ("cat",), "train", None), ("b.jpg", ("dog",), "train", None)]
    assert not dataset.skipped


def test_split_folders_are_read_in_any_spelling(tmp_path):
    touch(tmp_path, "Train/cat/a.jpg", "Train/cat/d.jpg", "valid/Cat/b.jpg", "TEST/cat/c.jpg")
    assert [(labels, split) for _, labels, split, _ in summary(read_dataset(tmp_path))] == [
        (("cat",), split) for split in ("train", "val", "test", "train")
    ]


def test_a_class_may_be_called_train(tmp_path):
    touch(tmp_path, "bus/a.jpg", "train/b.jpg")
    assert [sample.labels for sample in read_dataset(tmp_path).samples] == [("bus",), ("train",)]


@pytest.mark.parametrize(("group_by", "layout"), [("subfolder", "cat/ward1/a.jpg"), ("parent", "ward1/cat/a.jpg")])
def test_folders_can_name_groups(group_by, layout, tmp_path):
    assert summary(read_dataset(touch(tmp_path, layout), group_by)) == [("a.jpg", ("cat",), "train", "ward1")]


def test_link_to_a_parent_is_not_followed(tmp_path):
    touch(tmp_path / "data", "cat/a.jpg", "dog/b.jpg")
    (tmp_path / "data/cat/loop").symlink_to(tmp_path)
    assert len(read_dataset(tmp_path / "data").samples) == 2


def test_missing_and_empty_folders_say_so(tmp_path):
    with pytest.raises(DataError, match="nowhere: does not exist"):
        read_dataset(tmp_path / "nowhere")
    with pytest.raises(DataError, match="is empty"):
        read_dataset(tmp_path)
