import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from downloads.loopback_site import entries, fetch_lines, outcomes, picture, reply, stall, write_list

from keenlens.errors import DataError, OutputError
from keenlens.media.files import walk_files

JOB = """
import signal, socket, threading
from keenlens.downloads import fetch
signal.signal(signal.SIGINT, signal.default_int_handler)
socket.getaddrinfo = lambda *arguments: threading.Event().wait()
fetch({listed!r}, out={out!r}, allow_private=True, per_host=1, timeout=3600)
"""


@contextmanager
def stalled_job(folder, site, *more):
    """A process that has saved /a, is stuck on /b, and has yet to ask for /c. Its name look-ups never end."""
    urls = [site.url("/a"), site.script("/b", stall, reply(body=picture())), site.url("/c"), *more]
    code = JOB.format(listed=str(write_list(folder, urls)), out=str(folder / "out"))
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert site.stalled.wait(60)
            while b'"saved"' not in (folder / "out/keenlens-fetch.jsonl").read_bytes():
                assert process.poll() is None
                time.sleep(0.01)
            yield process, urls
        finally:
            process.kill()


def test_job_locks_its_folder_and_a_rerun_after_a_kill_does_only_what_is_left(tmp_path, site):
    with stalled_job(tmp_path, site) as (_, urls), pytest.raises(OutputError, match="another job"):
        fetch_lines(tmp_path, *urls)
    assert outcomes(fetch_lines(tmp_path, *urls)) == ["saved"] * 3
    assert sorted(site.paths) == ["/a", "/b", "/b", "/c"]


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent to one process")
def test_ctrl_c_stops_stuck_downloads_and_look_ups_and_leaves_a_whole_record(tmp_path, site):
    with stalled_job(tmp_path, site, site.url("/d", "stuck.test")) as (process, _):
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
    found = entries(tmp_path / "out/keenlens-fetch.jsonl")
    assert [entry["outcome"] for entry in found] == ["saved", "waiting", "waiting", "waiting"]


def test_what_a_kill_left_half_written_is_cleared_away(tmp_path, site):
    first = fetch_lines(tmp_path, site.url("/a"))
    header = first.record.read_bytes().splitlines(keepends=True)[0]
    first.record.write_bytes(header + b'{"url": "ht')
    (first.folder / "bears/.keenlens-0123.partial").write_bytes(b"half")
    assert fetch_lines(tmp_path, site.url("/a")).saved == 1
    assert [path.read_bytes() for path in (first.folder / "bears").iterdir()] == [picture("/a")]


def test_rerun_tries_failures_again_and_nothing_else(tmp_path, site):
    urls = [site.url("/a"), site.script("/b", reply(404), reply(body=picture()))]
    assert [fetch_lines(tmp_path, *urls).saved for _ in range(3)] == [1, 2, 2]
    assert sorted(site.paths) == ["/a", "/b", "/b"]


def test_pictures_that_the_user_deleted_moved_or_edited_stay_so(tmp_path, site):
    urls = [site.url(path) for path in ("/a", "/b", "/c")]
    first = fetch_lines(tmp_path, *urls)
    deleted, moved, edited = (first.folder / entry["file"] for entry in entries(first.record))
    deleted.unlink()
    moved.rename(tmp_path / "elsewhere.png")
    edited.write_bytes(b"cropped")
    mirror = site.script("/mirror", reply(body=picture("/a")))
    assert fetch_lines(tmp_path, mirror, name="other.txt").saved == 0
    result = fetch_lines(tmp_path, *reversed(urls))
    assert (result.saved, result.reasons) == (1, {"removed": 2})
    assert [path.read_bytes() for path in walk_files(first.folder)] == [b"cropped"]
    assert len(site.paths) == 4


def test_users_file_under_a_pictures_name_is_not_overwritten(tmp_path, site):
    first = fetch_lines(tmp_path, site.url("/a"))
    [path] = walk_files(first.folder)
    path.write_bytes(b"mine")
    first.record.unlink()
    [entry] = entries(fetch_lines(tmp_path, site.url("/a")).record)
    assert (path.read_bytes(), (first.folder / entry["file"]).read_bytes()) == (b"mine", picture("/a"))


def test_later_label_does_not_take_an_earlier_ones_folder(tmp_path, site):
    fetch_lines(tmp_path, "url,label", site.url("/a") + ",a/b")
    result = fetch_lines(tmp_path, "url,label", site.url("/b") + ",a_b")
    assert [path.parent.name for path in walk_files(result.folder)] == ["a_b", "a_b-2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 2}\n[]\n', "newer keenlens"),
        ("my notes\n", "cannot be read as a record"),
        ('{"format": 1, "folders": {"bears": "../up"}}\n', "unsafe folder"),
    ],
)
def test_newer_or_damaged_record_is_refused_and_left_alone(tmp_path, site, content, message):
    record = fetch_lines(tmp_path, site.url("/a")).record
    record.write_text(content)
    with pytest.raises(DataError, match=message):
        fetch_lines(tmp_path, site.url("/a"))
    assert record.read_text() == content
