"""Connections go only to these tests' loopback servers. Other addresses are tried on the predicate alone."""

import base64
import ssl
import subprocess

import pytest
from downloads.loopback_site import Site, entries, fetch_lines, outcomes, reply

from keenlens.downloads import addresses
from keenlens.downloads.addresses import is_public
from keenlens.downloads.urls import shown_url

LOOPBACK_SPELLINGS = ["127.0.0.1", "one.test", "127.1", "2130706433", "0x7f000001", "0177.0.0.1"]
LOOPBACK_SPELLINGS += ["127.0.0.1.", "[::ffff:127.0.0.1]", "[::ffff:7f00:1]", "user@127.0.0.1"]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=one.test -addext subjectAltName=DNS:one.test"
    subprocess.run(
        [*command.split(), "-out", path, "-keyout", path.with_suffix(".key")], check=True, capture_output=True
    )
    return path


@pytest.fixture
def secure_site(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))
    with Site(context) as server:
        yield server


@pytest.fixture
def public_name(names, monkeypatch):
    """The first address that is checked passes for public, and no later one does."""
    verdicts = iter([True])
    monkeypatch.setattr(addresses, "is_public", lambda address: next(verdicts, False))
    names["public.test"] = ["127.0.0.1"]
    return "public.test"


@pytest.mark.parametrize(
    "address",
    [
        *("0.0.0.0", "10.1.2.3", "100.64.0.1", "127.9.9.9", "169.254.1.1", "172.16.0.1", "192.0.0.100"),
        *("192.168.1.1", "198.18.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "::10.0.0.1"),
        *("::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::", "2001::1", "2001:db8::1", "fc00::1"),
        *("fe80::1%eth0", "fec0::1", "ff0e::1"),
    ],
)
def test_address_outside_the_public_internet_is_recognised(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2a00::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"])
def test_public_address_is_recognised(address):
    assert is_public(address)


@pytest.mark.parametrize("through_proxy", [False, True])
def test_loopback_is_refused_however_it_is_spelt(tmp_path, site, proxy, monkeypatch, through_proxy):
    if through_proxy:
        monkeypatch.setenv("http_proxy", proxy.url(""))
    result = fetch_lines(tmp_path, *(site.url("/a", host) for host in LOOPBACK_SPELLINGS), allow_private=False)
    assert result.reasons == {"private_address": len(LOOPBACK_SPELLINGS)}
    assert "--allow-private" in entries(result.record)[0]["reason"]
    assert site.requests == proxy.requests == []


@pytest.mark.parametrize("target", ["127.0.0.1", "two.test"])
def test_redirect_to_a_private_address_is_refused(tmp_path, site, public_name, target):
    site.script("/a", reply(302, Location=site.url("/secret", target)))
    assert outcomes(fetch_lines(tmp_path, site.url("/a", public_name), allow_private=False)) == ["private_address"]
    assert site.paths == ["/a"]


def test_name_with_one_private_address_among_public_ones_is_refused(tmp_path, site, names, public_name):
    names[public_name] *= 2
    assert outcomes(fetch_lines(tmp_path, site.url("/a", public_name), allow_private=False)) == ["private_address"]


def test_other_schemes_are_refused_in_lists_and_in_redirects(tmp_path, site):
    local = (tmp_path / "bears.txt").as_uri()
    urls = [local, "x-raw-image:///d937", site.url("/a").replace("http", "ftp")]
    assert fetch_lines(tmp_path, *urls, site.script("/b", reply(302, Location=local))).reasons == {"scheme": 4}


def test_certificate_must_be_trusted_and_name_the_host(tmp_path, secure_site, certificate, monkeypatch):
    urls = [secure_site.url("/a", "one.test"), secure_site.url("/b", "two.test")]
    assert outcomes(fetch_lines(tmp_path, *urls)) == ["tls", "tls"]
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert outcomes(fetch_lines(tmp_path, *urls)) == ["saved", "tls"]


def test_private_proxy_serves_public_hosts_and_unknown_names_stay_refused(tmp_path, proxy, public_name, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"two.test:{proxy.port}")
    urls = [proxy.url("/a", public_name), proxy.url("/b", "unknown.test")]
    assert outcomes(fetch_lines(tmp_path, *urls, allow_private=False)) == ["saved", "unknown_host"]
    assert proxy.paths == urls[:1]


def test_no_proxy_names_are_asked_directly(tmp_path, site, proxy, monkeypatch):
    monkeypatch.setenv("http_proxy", proxy.url(""))
    monkeypatch.setenv("no_proxy", "other.test,one.test")
    assert fetch_lines(tmp_path, site.url("/a", "one.test"), site.url("/b", "two.test")).saved == 2
    assert (site.paths, proxy.paths) == (["/a"], [site.url("/b", "two.test")])


def test_proxy_password_goes_to_the_proxy_alone(tmp_path, secure_site, proxy, certificate, monkeypatch):
    proxy.tunnel_port = secure_site.port
    monkeypatch.setenv("https_proxy", proxy.url("", "me:hunter2@127.0.0.1"))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert fetch_lines(tmp_path, secure_site.url("/a", "one.test")).saved == 1
    token = base64.b64encode(b"me:hunter2").decode()
    assert proxy.requests[0].headers["Proxy-Authorization"] == f"Basic {token}"
    assert token not in str(secure_site.requests)


def test_unusable_proxy_is_reported_and_never_bypassed(tmp_path, site, proxy, monkeypatch):
    monkeypatch.setenv("all_proxy", f"socks5://me:hunter2@127.0.0.1:{proxy.port}")
    result = fetch_lines(tmp_path, site.url("/a"))
    assert (result.reasons, site.requests) == ({"proxy": 1}, [])
    assert "hunter2" not in result.record.read_text()


def test_netrc_passwords_are_not_sent(tmp_path, site, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password hunter2")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    fetch_lines(tmp_path, site.url("/a"))
    assert "Authorization" not in site.requests[0].headers


def test_password_in_a_url_reaches_neither_the_next_host_nor_the_record(tmp_path, site):
    site.script("/a", reply(302, Location="/b"))
    site.script("/b", reply(302, Location=site.url("/c", "two.test")))
    result = fetch_lines(tmp_path, site.url("/a", "me:hunter2@one.test"), site.url("/", "me:hunter2/x@one.test"))
    assert ["Authorization" in request.headers for request in site.requests] == [True, True, False]
    assert "hunter2" not in result.record.read_text()


@pytest.mark.parametrize("start", ["http://one.test", "http://one.test:80", "http://[::1]:80", "http://a/b:c/"])
def test_at_sign_in_a_path_is_not_taken_for_a_password(start):
    assert shown_url(f"{start}/logo@2x.png") == f"{start}/logo@2x.png"
