import base64
import io
import re
import shutil
from pathlib import Path

import pytest
from downloads.loopback_site import entries, picture, reply
from PIL import Image
from playwright.sync_api import sync_playwright

from keenlens.downloads import fetch

HERE = Path(__file__).parent
CHROMIUM = shutil.which("chromium")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def data_url(content):
    return "data:image/png;base64," + base64.b64encode(content).decode()


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
def test_snippet_in_the_docs_saves_a_list_that_fetch_reads(tmp_path, site):
    manual = (HERE.parents[1] / "docs/fetch.md").read_text(encoding="utf-8")
    [snippet] = re.findall(r"```js\n(.*?)```", manual, re.DOTALL)
    Image.new("RGB", (1, 1)).save(dot := io.BytesIO(), "PNG")
    html = (HERE / "search_page.html").read_text()
    html = html.replace("INLINE", data_url(picture())).replace("PLACEHOLDER", data_url(dot.getvalue()))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
        page.on("dialog", lambda dialog: dialog.accept("grizzly"))
        page.goto(site.script("/search", reply(body=html.encode(), Content_Type="text/html")))
        with page.expect_download() as download:
            page.evaluate(snippet)
        saved = tmp_path / download.value.suggested_filename
        download.value.save_as(saved)
    paths = ["/plain,1", "/chosen", "/deferred", "/far-below"]
    assert sorted(saved.read_text().splitlines()) == sorted([*map(site.url, paths), data_url(picture())])
    result = fetch(saved, out=tmp_path / "out", allow_private=True)
    assert [(entry["label"], entry["outcome"]) for entry in entries(result.record)] == [("grizzly", "saved")] * 5
