import numpy as np
import pytest
from drawing import scene

from keenlens.features.library import Library
from keenlens.features.looks import GLANCE, Look


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KEENLENS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def features(path):
    with Library() as library:
        return library.survey([path], GLANCE).features


def test_a_renamed_picture_is_not_looked_at_again(cache, tmp_path, monkeypatch):
    scene(0).save(tmp_path / "a.png")
    first = features(tmp_path / "a.png")
    monkeypatch.delattr(Look, "build")
    assert np.array_equal(features((tmp_path / "a.png").rename(tmp_path / "b.png")), first)


def test_a_changed_picture_is_looked_at_again(cache, tmp_path):
    scene(0).save(tmp_path / "a.png")
    first = features(tmp_path / "a.png")
    scene(1).save(tmp_path / "a.png")
    assert not np.array_equal(features(tmp_path / "a.png"), first)


@pytest.mark.parametrize("start", [0, 0.6])
def test_a_damaged_cache_changes_no_result(cache, tmp_path, start):
    scene(0).save(tmp_path / "a.png")
    first = features(tmp_path / "a.png")
    (file,) = cache.iterdir()
    content = file.read_bytes()
    cut = int(start * len(content))
    file.write_bytes(content[:cut] + b"\x55" * (len(content) - cut))
    assert np.array_equal(features(tmp_path / "a.png"), first)
