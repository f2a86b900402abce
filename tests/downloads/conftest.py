import os
import socket

import pytest
from downloads.loopback_site import Site


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Made-up host names and their addresses. No real name is looked up, and no real proxy is used."""
    for variable in list(os.environ):
        if variable.lower().endswith("_proxy"):
            monkeypatch.delenv(variable)
    monkeypatch.setenv("no_proxy", "unused.test")  # Keeps macOS and Windows from using the system's proxy.
    known = {"127.0.0.1": ["127.0.0.1"], "one.test": ["127.0.0.1"], "two.test": ["127.0.0.1"]}

    def look_up(host, port, *_, **__):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port)) for address in known[host]]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return known


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("keenlens.downloads.client.BACKOFF", (0.001,))


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def proxy():
    with Site() as server:
        yield server
