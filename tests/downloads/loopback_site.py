"""A scripted HTTP server on loopback, which can also play a proxy, and a short way to fetch from it."""

import io
import json
import select
import socket
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from PIL import Image

from keenlens.downloads import fetch


def picture(name="", kind="PNG"):
    """A different picture for each name."""
    file = io.BytesIO()
    Image.new("RGB", (32, 24), zlib.crc32(name.encode()) & 0xFFFFFF).save(file, kind)
    return file.getvalue()


def reply(status=200, body=b"", **headers):
    def send(handler):
        handler.send_response_only(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            if value is not None:
                handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(body)

    return send


def hang_up(handler):
    handler.close_connection = True


def stall(handler):
    handler.server.stalled.set()
    handler.server.closing.wait()


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    port: int


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # Clients are meant to hang up on some replies.
            super().handle()

    def do_GET(self):
        self.note()
        script = self.server.scripts.get(self.path) or [reply(body=picture(self.path))]
        (script.pop(0) if len(script) > 1 else script[0])(self)

    def do_CONNECT(self):
        self.note()
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", self.server.tunnel_port)) as far:
            reply(Content_Length=None)(self)
            other = {far: self.connection, self.connection: far}
            while chunk := (near := select.select(other, [], [])[0][0]).recv(65536):
                other[near].sendall(chunk)

    def note(self):
        self.server.requests.append(Request(self.path, dict(self.headers), self.client_address[1]))


class Site(ThreadingTCPServer):
    """Any path gives a picture of its own, unless `script` says otherwise."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.scheme = "https" if tls else "http"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self.server_address[1]
        self.scripts, self.requests = {}, []
        self.stalled, self.closing = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def url(self, path, host="127.0.0.1"):
        return f"{self.scheme}://{host}:{self.port}{path}"

    def script(self, path, *replies):
        """Give the replies in turn, and the last one from then on."""
        self.scripts[path] = list(replies)
        return self.url(path)

    @property
    def paths(self):
        return [request.path for request in self.requests]


def write_list(folder, lines, name="bears.txt"):
    (folder / name).write_text("\n".join(lines), encoding="utf-8")
    return folder / name


def fetch_lines(folder, *lines, name="bears.txt", **options):
    return fetch(write_list(folder, lines, name), out=folder / "out", **{"allow_private": True} | options)


def entries(record):
    return [json.loads(line) for line in record.read_bytes().splitlines()[1:]]


def outcomes(result):
    return [entry["outcome"] for entry in entries(result.record)]
