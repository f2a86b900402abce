import gzip
import threading
from types import SimpleNamespace

import pytest
from downloads.loopback_site import entries, fetch_lines, hang_up, outcomes, picture, reply, stall

from keenlens.downloads import client, slots
from keenlens.downloads.failures import read_retry_after

GOOD = reply(body=picture())


def after(seconds, then):
    def send(handler):
        handler.server.closing.wait(seconds)
        then(handler)

    return send


def drip(handler):
    reply(Content_Length=10**6)(handler)
    while not handler.server.closing.wait(0.02):
        handler.wfile.write(b"x")


def flood(handler):
    reply(Content_Length=None)(handler)
    while not handler.server.closing.is_set():
        handler.wfile.write(bytes(65536))


def cut_short(handler):
    reply(body=picture()[:40], Content_Length=1000)(handler)
    hang_up(handler)


@pytest.fixture
def waits(monkeypatch):
    """The waits before retries, which are noted instead of being sat out."""
    noted = []

    async def sleep(seconds):
        noted.append(seconds)

    monkeypatch.setattr(client, "asyncio", SimpleNamespace(**vars(client.asyncio) | {"sleep": sleep}))
    return noted


def test_host_gets_exactly_its_limit_of_connections_and_they_are_reused(tmp_path, site):
    together = threading.Barrier(3, timeout=10)

    def wait_for_the_others(handler):
        together.wait()
        reply(body=picture(handler.path))(handler)

    urls = [site.script(f"/{number}", wait_for_the_others) for number in range(30)]
    assert fetch_lines(tmp_path, *urls, per_host=3).saved == 30
    assert len({request.port for request in site.requests}) == 3


def test_crowded_host_does_not_hold_up_another(tmp_path, site):
    other_was_asked = threading.Event()
    site.script("/first", lambda handler: other_was_asked.wait(10) and GOOD(handler))
    site.script("/other", lambda handler: other_was_asked.set() or reply(404)(handler))
    urls = [site.url("/first", "one.test"), site.url("/second", "one.test"), site.url("/other", "two.test")]
    assert outcomes(fetch_lines(tmp_path, *urls, per_host=1, timeout=5)) == ["saved", "saved", "http_error"]


def test_stalls_and_drips_meet_the_deadline_but_waiting_behind_them_does_not(tmp_path, site):
    site.script("/moved", reply(302, Location=site.url("/target")))
    urls = [site.script("/stall", stall), site.script("/drip", drip), site.url("/queued")]
    result = fetch_lines(tmp_path, *urls, site.url("/moved", "two.test"), per_host=1, timeout=0.5)
    assert outcomes(result) == ["timeout", "timeout", "saved", "saved"]
    assert site.paths.count("/stall") == 1


def test_redirects_share_one_deadline(tmp_path, site):
    url = site.script("/slow", after(0.2, reply(302, Location="/slow")))
    assert fetch_lines(tmp_path, url, timeout=0.5).reasons == {"timeout": 1}


@pytest.mark.parametrize(
    "large",
    [reply(Content_Length=10**9), flood, reply(body=gzip.compress(bytes(10**7)), Content_Encoding="gzip")],
    ids=["declared", "endless", "compressed"],
)
def test_size_cap_stops_a_large_reply(tmp_path, site, large):
    assert fetch_lines(tmp_path, site.script("/a", large), max_megabytes=0.1).reasons == {"too_large": 1}


@pytest.mark.parametrize("failure", [reply(500), reply(429), hang_up, cut_short])
def test_passing_failure_is_retried(tmp_path, site, failure):
    assert fetch_lines(tmp_path, site.script("/a", failure, failure, GOOD)).saved == 1


def test_retries_are_counted_and_a_missing_page_gets_none(tmp_path, site):
    result = fetch_lines(tmp_path, site.script("/a", reply(503)), site.script("/b", reply(404)), retries=3)
    assert sorted(site.paths) == ["/a"] * 4 + ["/b"]
    assert [entry["reason"] for entry in entries(result.record)] == [
        "HTTP 503 Service Unavailable",
        "HTTP 404 Not Found",
    ]


@pytest.mark.parametrize("value", ["7", "Sun, 06 Nov 1994 08:49:37 GMT", "Sun Nov  6 08:49:37 1994"])
def test_retry_waits_as_long_as_the_server_asks(tmp_path, site, waits, value):
    url = site.script("/a", reply(503, Retry_After=value, Date="Sun, 06 Nov 1994 08:49:30 GMT"), GOOD)
    assert fetch_lines(tmp_path, url).saved == 1
    assert waits == [7]


@pytest.mark.parametrize("value", ["", "soon", "-5", "nan", "²", "Sun, 06 Nov 1994 08:49:37 GMT"])
def test_useless_retry_after_asks_for_no_wait(value):
    assert read_retry_after(value, "") == 0


def test_wait_beyond_the_cap_leaves_only_that_url_for_later(tmp_path, site):
    url = site.script("/a", reply(429, Retry_After="3600"), GOOD)
    assert outcomes(fetch_lines(tmp_path, url, site.url("/b"), per_host=1)) == ["busy", "saved"]


def test_too_many_requests_pauses_the_whole_host(tmp_path, site):
    limited = site.script("/limited", reply(429, Retry_After="1"))
    site.script("/other", after(0.1, reply(302, Location="/meanwhile")))
    urls = [limited, site.url("/next"), site.url("/other", "two.test")]
    assert fetch_lines(tmp_path, *urls, per_host=1, retries=0).saved == 2
    assert site.paths[-2:] == ["/meanwhile", "/next"]


def test_host_that_only_asks_for_pauses_is_given_up(tmp_path, site, monkeypatch):
    monkeypatch.setattr(slots, "PATIENCE", 0.25)
    urls = [site.script(f"/{number}", reply(429, Retry_After="0.1")) for number in range(20)]
    assert fetch_lines(tmp_path, *urls, per_host=1).reasons == {"busy": 20}
    assert len(site.paths) == 3


def test_escapes_reach_the_server_as_listed(tmp_path, site):
    fetch_lines(tmp_path, site.url("/a%2Fb%7e,c/bär 1.jpg?q=tbn%3Ax&s=a+b#top"))
    assert site.paths == ["/a%2Fb%7e,c/b%C3%A4r%201.jpg?q=tbn%3Ax&s=a+b"]


def test_each_kind_of_broken_url_is_skipped_with_its_own_outcome(tmp_path, site):
    expected = {
        site.script("/loop", reply(302, Location="/loop")): "redirects",
        site.script("/nowhere", reply(302)): "http_error",
        site.script("/odd", reply(302, Location="http://[")): "invalid_url",
        site.script("/garbled", lambda handler: handler.wfile.write(b"hello\r\n\r\n")): "connection",
        site.script("/packed", reply(body=b"not gzip", Content_Encoding="gzip")): "connection",
        site.script("/cut", cut_short): "connection",
        site.url("/a", "unknown.test"): "unknown_host",
        site.url("/a").replace("http", "https"): "tls",
        "http://one.test:port/a": "invalid_url",
        "http:///a": "invalid_url",
        "one.test/a.jpg": "invalid_url",
        "data:image/png;base64,A": "invalid_url",
    }
    assert outcomes(fetch_lines(tmp_path, *expected, timeout=5)) == list(expected.values())
