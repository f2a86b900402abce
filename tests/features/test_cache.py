import json
import os
from contextlib import closing

import pytest
from drawing import cli

import keenlens
from keenlens.features.cache import Cache


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KEENLENS_CACHE", str(tmp_path / "cache"))


def fill(entries):
    with closing(Cache()) as store:
        for number in range(entries):
            store.put({str(number): os.urandom(10_000)})


def test_a_full_cache_sheds_its_oldest_entries(monkeypatch):
    monkeypatch.setenv("KEENLENS_CACHE_MB", "3")
    fill(1000)
    assert 1e6 < keenlens.cache().size <= 3e6
    with closing(Cache()) as store:
        assert store.get("999") and not store.get("0")


def test_a_job_larger_than_the_cache_gives_the_same_scores(monkeypatch, drawn, run):
    monkeypatch.setenv("KEENLENS_CACHE_MB", "0")
    assert keenlens.train(drawn).scores == run.scores


def test_clearing_frees_the_space_and_spares_a_running_job():
    fill(300)
    with closing(Cache()) as running:
        cleared = json.loads(cli("cache", "--clear", "--json").stdout)
        assert cleared["entries"] == 0 and cleared["size"] < 50_000
        assert running.remember("1", lambda: b"again") == b"again"
    assert keenlens.cache().entries == 1


def test_a_limit_that_is_no_number_is_named(monkeypatch):
    monkeypatch.setenv("KEENLENS_CACHE_MB", "2 GB")
    with pytest.raises(keenlens.UsageError, match="KEENLENS_CACHE_MB"):
        keenlens.cache()
