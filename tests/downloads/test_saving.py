import asyncio
import base64
import gzip
import json
from urllib.parse import quote

import pytest
from downloads.loopback_site import entries, fetch_lines, outcomes, picture, reply, write_list

from keenlens.downloads import fetch
from keenlens.errors import DataError, OutputError, UsageError
from keenlens.media.files import walk_files


def contents(result):
    return [(path.parent.name, path.read_bytes()) for path in walk_files(result.folder)]


def test_lists_become_one_folder_a_class_and_a_record_of_every_row(tmp_path, site):
    black = write_list(tmp_path, ["", site.url("/a"), site.script("/b", reply(404))], "urls_black.csv")
    teddy = write_list(tmp_path, [site.url("/c")], "teddy.txt")
    result = fetch([black, str(teddy)], out=tmp_path / "out", allow_private=True)
    assert contents(result) == [("black", picture("/a")), ("teddy", picture("/c"))]
    assert [(row["url"], row["source"], row["row"], row["outcome"]) for row in entries(result.record)] == [
        (site.url("/a"), str(black), 2, "saved"),
        (site.url("/b"), str(black), 3, "http_error"),
        (site.url("/c"), str(teddy), 1, "saved"),
    ]
    printed = json.loads(json.dumps(result.to_dict()))
    assert (printed["saved"], printed["skipped"], printed["reasons"]) == (2, 1, {"http_error": 1})


@pytest.mark.parametrize(
    ("kind", "suffix"),
    [("JPEG", ".jpg"), ("PNG", ".png"), ("WEBP", ".webp"), ("GIF", ".gif"), ("TIFF", ".tif"), ("AVIF", ".avif")],
)
def test_suffix_comes_from_the_bytes(tmp_path, site, kind, suffix):
    content = picture(kind=kind)
    url = site.script("/a.bmp;w=960", reply(body=content, Content_Type="text/html"))
    [path] = walk_files(fetch_lines(tmp_path, url).folder)
    assert (path.suffix, path.read_bytes()) == (suffix, content)


def test_picture_compressed_for_the_journey_is_saved_unpacked(tmp_path, site):
    url = site.script("/a", reply(body=gzip.compress(picture()), Content_Encoding="gzip"))
    assert contents(fetch_lines(tmp_path, url)) == [("bears", picture())]


@pytest.mark.parametrize("body", [b"", b"<html>", b"<svg/>", picture(kind="JPEG")[:-12], picture(kind="PCX")])
def test_what_does_not_decode_is_not_saved(tmp_path, site, body):
    result = fetch_lines(tmp_path, site.script("/a.jpg", reply(body=body, Content_Type="image/jpeg")))
    assert (result.reasons, contents(result)) == ({"not_a_picture": 1}, [])


def test_data_urls_are_saved_within_the_size_cap_and_recorded_briefly(tmp_path):
    def encoded(content):
        return "data:image/png;base64," + base64.b64encode(content).decode().rstrip("=")

    long = picture("long") + bytes(200_000)
    urls = [encoded(long), "data:image/png," + quote(picture()), encoded(long * 2)]
    result = fetch_lines(tmp_path, *urls, max_megabytes=0.3, allow_private=False)
    assert {content for _, content in contents(result)} == {long, picture()}
    assert result.reasons == {"too_large": 1}
    assert result.record.stat().st_size < 2000


def test_each_picture_is_saved_once_and_a_second_label_is_reported(tmp_path, site):
    first, copy = site.url("/a"), site.script("/copy", reply(body=picture("/a")))
    rows = ["url,label", f"{first},black", f"{first},black", f"{copy},black", f"{first},teddy", f"{copy},"]
    fetch_lines(tmp_path, *rows[:3], rows[4])
    for _ in range(2):
        result = fetch_lines(tmp_path, *rows)
        assert outcomes(result) == ["saved", "duplicate", "duplicate", "two_labels", "no_label"]
        assert contents(result) == [("black", picture("/a"))]
        assert site.paths == ["/a", "/copy"]


def test_copies_that_arrive_together_are_saved_once(tmp_path, site):
    result = fetch_lines(tmp_path, *(site.script(f"/{number}", reply(body=picture())) for number in range(20)))
    assert (result.reasons, contents(result)) == ({"duplicate": 19}, [("bears", picture())])


def test_list_that_outgrows_the_window_and_the_backlog_is_finished(tmp_path, site, monkeypatch):
    monkeypatch.setattr("keenlens.downloads.schedule.WINDOW", 2)
    monkeypatch.setattr("keenlens.downloads.schedule.BACKLOG_BYTES", 0)
    site.script("/0", reply(404))
    site.script("/1", reply(body=b"<html>"))
    assert fetch_lines(tmp_path, *(site.url(f"/{number}") for number in range(10))).saved == 8


def test_labels_cannot_leave_the_output_folder(tmp_path, site):
    labels = ["../up", str(tmp_path / "absolute"), ".hidden", "..\\back"]
    result = fetch_lines(tmp_path, "url,label", *(f"{site.url(f'/{n}')},{x}" for n, x in enumerate(labels)))
    assert [path.parent.parent for path in walk_files(result.folder)] == [result.folder] * 4
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bears.txt", "out"]


def test_fetch_works_inside_a_running_event_loop(tmp_path, site):
    async def notebook_cell():
        return fetch_lines(tmp_path, site.url("/a"))

    assert asyncio.run(notebook_cell()).saved == 1


def test_unwritable_class_folder_fails_the_job_with_one_plain_error(tmp_path, site):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/bears").write_text("mine")
    with pytest.raises(OutputError, match="cannot be written"):
        fetch_lines(tmp_path, site.url("/a"), site.url("/b"))


@pytest.mark.parametrize("option", [{"timeout": 0}, {"max_megabytes": float("nan")}, {"per_host": 0}, {"retries": -1}])
def test_option_out_of_range_is_a_wrong_call(tmp_path, site, option):
    with pytest.raises(UsageError, match=next(iter(option)).replace("_", "-")):
        fetch_lines(tmp_path, site.url("/a"), **option)


def test_missing_list_leaves_no_output_folder(tmp_path):
    with pytest.raises(DataError, match="does not exist"):
        fetch(tmp_path / "absent.txt", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
