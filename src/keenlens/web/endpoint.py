"""A model behind HTTP, with a description, a health check and a page to try it on."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aiohttp import BodyPartReader, web
from aiohttp.http_exceptions import HttpProcessingError

from keenlens._version import __version__
from keenlens.errors import DataError, UsageError
from keenlens.media.decode import load_picture
from keenlens.media.pages import count_pages, open_pages
from keenlens.media.thumbnails import make_thumbnail
from keenlens.model.inference import Input
from keenlens.progress import core_pool
from keenlens.report.pictures import data_uri
from keenlens.results import Drawing, Predictions
from keenlens.web.local import add_page, guarded_site, listen, on_loopback, run_site

MOST_BYTES = 32 * 2**20
MOST_FILES = MOST_PAGES = 64
# What may wait for a core, or be on its way in.
MOST_WAITING, MOST_WAITING_BYTES = 256, 512 * 2**20
UPLOAD_SECONDS = 30
_PREVIEW_SIDE = 1400

Answerer = Callable[..., Predictions[Any]]


class Endpoint:
    """`answer` takes inputs, with `boxes` and `layout`. `facts` describe the model, and include its `task`."""

    def __init__(self, answer: Answerer, facts: dict[str, Any]) -> None:
        self._answer, self._facts = answer, facts
        self._waiting = self._waiting_bytes = self.answered = 0

    async def serve(self, host: str, port: int, announce: Callable[[str, bool], None]) -> None:
        """Until it is cancelled. `announce` is given the address, and whether only this machine reaches it."""
        with listen(host, port) as listener, core_pool() as self._pool:
            site = guarded_site(listener, MOST_BYTES)
            site.add_routes([web.get("/health", self._health), web.get("/openapi.json", self._describe)])
            site.add_routes([web.post("/predict", self._predict), web.post("/preview", self._preview)])
            add_page(site, "serve")
            await run_site(site, listener, lambda address: announce(address, on_loopback(listener)), asyncio.Event())

    async def _health(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "ok", "version": __version__, **self._facts})

    async def _describe(self, _: web.Request) -> web.Response:
        described = json.loads(Path(__file__).with_name("openapi.json").read_bytes())
        schemas = described["components"]["schemas"]
        schemas["Answers"]["properties"]["predictions"]["items"] = {
            "$ref": f"#/components/schemas/{self._facts['task']}"
        }
        described["info"]["version"] = __version__
        return web.json_response(described)

    async def _predict(self, request: web.Request) -> web.Response:
        if unknown := request.query.keys() - {"box", "layout"}:
            raise UsageError(f'There is no parameter "{min(unknown)}". Give box or layout.')
        boxes = [box.split(",") for box in request.query.getall("box", [])] or None

        def answer(inputs: list[Input]) -> web.Response:
            if self._facts["task"] == "text" and sum(count_pages(item.source) for item in inputs) > MOST_PAGES:
                raise _too_large(f"{MOST_PAGES} pages")
            result = self._answer(inputs, boxes=boxes, layout=request.query.get("layout"))
            described = result.to_dict()
            for entry, fields in zip(result, described["predictions"], strict=True):
                fields |= {"drawn": data_uri(entry.png, "image/png")} if isinstance(entry, Drawing) else {}
            return web.json_response(described)

        response = await self._on_a_core(request, answer)
        self.answered += 1
        return response

    async def _preview(self, request: web.Request) -> web.Response:
        """For the page, as a browser cannot show a TIFF, HEIC or PDF file."""

        def show(inputs: list[Input]) -> web.Response:
            source = inputs[0].source
            picture = (
                next(open_pages(source, _PREVIEW_SIDE)).load()
                if self._facts["task"] == "text"
                else load_picture(source, _PREVIEW_SIDE)
            )
            small = data_uri(make_thumbnail(picture.image, _PREVIEW_SIDE), "image/jpeg")
            return web.json_response({"picture": small, "size": picture.size})

        return await self._on_a_core(request, show)

    async def _on_a_core(self, request: web.Request, work: Callable[[list[Input]], web.Response]) -> web.Response:
        with self._admitted(request):
            inputs = await _receive(request)
            try:
                return await asyncio.get_running_loop().run_in_executor(self._pool, work, inputs)
            except DataError as error:
                raise web.HTTPUnprocessableEntity(text=str(error)) from error

    @contextmanager
    def _admitted(self, request: web.Request) -> Iterator[None]:
        """Refuses before the body is read."""
        size = MOST_BYTES if request.content_length is None else request.content_length
        if size > MOST_BYTES:
            raise _too_large(f"{MOST_BYTES >> 20} MB")
        if request.headers.get("Content-Encoding", "identity") != "identity":
            raise web.HTTPUnsupportedMediaType(text="A compressed request is not read. Send the file as it is.")
        if self._waiting >= MOST_WAITING or self._waiting_bytes + size > MOST_WAITING_BYTES:
            raise web.HTTPTooManyRequests(
                text="Too many requests are waiting. Try again.", headers={"Retry-After": "1"}
            )
        self._waiting, self._waiting_bytes = self._waiting + 1, self._waiting_bytes + size
        try:
            yield
        finally:
            self._waiting, self._waiting_bytes = self._waiting - 1, self._waiting_bytes - size


async def _receive(request: web.Request) -> list[Input]:
    """A form's files, or else the body as one. A file's name is only ever repeated, never opened."""
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            is_form = request.content_type == "multipart/form-data"
            inputs = await _receive_form(request) if is_form else [Input("input 1", await request.read())]
    except TimeoutError as error:
        raise web.HTTPRequestTimeout(text=f"The request did not arrive within {UPLOAD_SECONDS} s.") from error
    except web.HTTPRequestEntityTooLarge as error:
        raise _too_large(f"{MOST_BYTES >> 20} MB") from error
    except (
        AssertionError,
        ConnectionError,
        HttpProcessingError,
        RuntimeError,
        ValueError,
        web.RequestPayloadError,
    ) as error:
        raise UsageError("The request is malformed. Send a file as the body, or files as a form.") from error
    if not any(item.source for item in inputs):
        raise UsageError("The request holds no file. Send one as the body, or files as a form.")
    return inputs


async def _receive_form(request: web.Request) -> list[Input]:
    inputs, size = list[Input](), 0
    async for part in await request.multipart():
        if not isinstance(part, BodyPartReader):
            raise ValueError("a form within a form")
        if len(inputs) == MOST_FILES:
            raise _too_large(f"{MOST_FILES} files")
        content = bytes(await part.read())
        if (size := size + len(content)) > MOST_BYTES:
            raise _too_large(f"{MOST_BYTES >> 20} MB")
        inputs.append(Input(part.filename or f"input {len(inputs) + 1}", content))
    return inputs


def _too_large(limit: str) -> web.HTTPRequestEntityTooLarge:
    return web.HTTPRequestEntityTooLarge(MOST_BYTES, MOST_BYTES, text=f"A request may hold {limit}. Send less at once.")
