import gzip
import http.client
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
from drawing import encoded, scene
from PIL import Image
from playwright.sync_api import expect
from reviewing import serving

import keenlens
from keenlens.web.endpoint import MOST_BYTES, MOST_WAITING_BYTES

FORM = {"Content-Type": "multipart/form-data; boundary=cut"}


def ask(address, path, body=None, headers=None):
    with closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=30)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def form(*files):
    head = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="%s"\r\n\r\n'
    return b"".join(head % name + content + b"\r\n" for name, content in files) + b"--cut--\r\n"


@pytest.fixture(scope="module")
def address(run):
    with serving(run.folder) as address:
        yield address


def test_many_clients_get_predicts_answers(address, run, unseen):
    expected = keenlens.predict(run, unseen)
    with ThreadPoolExecutor(10) as pool:
        answers = pool.map(lambda one: ask(address, "/predict", (unseen / one.path).read_bytes()), expected)
    assert [answer["predictions"][0]["probabilities"] for _, answer in answers] == [
        one.probabilities for one in expected
    ]


def test_a_form_accounts_for_each_file_and_opens_none_by_name(address, unseen):
    star = next((unseen / "star").iterdir())
    status, answer = ask(address, "/predict", form((b"a.jpg", star.read_bytes()), (bytes(star), b"junk")), FORM)
    assert status == 200 and [(one["path"], one["label"]) for one in answer["predictions"]] == [("a.jpg", "star")]
    assert len(answer["inputs"]["skipped"]) == 1


def test_it_describes_itself_and_listens_on_loopback(address):
    assert address.startswith("http://127.0.0.1:")
    assert ask(address, "/health")[1]["labels"] == ["flower", "gear", "leaf", "star"]
    schemas = ask(address, "/openapi.json")[1]["components"]["schemas"]
    assert schemas["Answers"]["properties"]["predictions"]["items"]["$ref"].endswith("/classify")


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("/predict", b"", {}, 400),
        ("/predict", b"junk", {}, 422),
        ("/predict", b"junk", FORM, 400),
        ("/predict", b"junk", {"Content-Type": "multipart/form-data"}, 400),
        ("/predict", form(*[(b"a", b"x")] * 65), FORM, 413),
        ("/predict", b"x", {"Content-Length": str(MOST_BYTES + 1)}, 413),
        ("/predict", gzip.compress(bytes(10**7)), {"Content-Encoding": "gzip"}, 415),
        ("/predict?box=1,2,3,4", encoded(scene(0)), {}, 400),
        ("/predict?boxes=labels.csv", encoded(scene(0)), {}, 400),
        ("/predict", encoded(scene(0)), {"Origin": "http://other.example"}, 403),
        ("/health", None, {"Host": "other.example"}, 403),
        ("/predict", None, {}, 405),
        ("/../metrics.json", None, {}, 404),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_bad_request_is_refused_with_a_reason(address, path, body, headers, status):
    answered, answer = ask(address, path, body, headers)
    assert answered == status and answer["error"]


def test_an_endless_body_is_cut_off(address):
    assert ask(address, "/predict", (bytes(2**20) for _ in range(40)))[0] == 413


def test_too_many_requests_are_refused_until_there_is_room(address):
    def settles_at(status):
        return any(time.sleep(0.05) or ask(address, "/predict", b"junk")[0] == status for _ in range(100))

    head = f"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {MOST_BYTES}\r\n\r\n".encode()
    with ExitStack() as stalled:
        for _ in range(MOST_WAITING_BYTES // MOST_BYTES + 4):
            stalled.enter_context(socket.create_connection(("127.0.0.1", urlsplit(address).port))).sendall(head)
        assert settles_at(429) and ask(address, "/health")[0] == 200
    assert settles_at(422)


def test_a_port_in_use_is_named(address, run):
    with pytest.raises(keenlens.KeenlensError, match="cannot be used"):
        keenlens.serve(run, port=urlsplit(address).port)


def test_the_page_answers_for_a_file_a_tiff_junk_and_the_camera(address, unseen, page, tmp_path):
    page.goto(address)
    expect(page.locator("#kind")).to_have_text("A classifier")
    page.set_input_files("#file", next((unseen / "star").iterdir()))
    expect(page.locator("#title")).to_have_text("star")
    Image.open(next((unseen / "gear").iterdir())).save(tmp_path / "gear.tiff")
    page.set_input_files("#file", tmp_path / "gear.tiff")
    expect(page.locator("#title")).to_have_text("gear")
    page.set_input_files("#file", __file__)
    expect(page.locator("#error")).to_contain_text("not a JPEG")
    page.click("#live")
    expect(page.locator("#answer label")).to_have_count(4)


@pytest.mark.parametrize(
    ("model", "data", "files", "title"),
    [
        ("lone_run", "lone", "*.png", "subject"),
        ("reader", "printed", "*.png", "1 line"),
        ("found", "pile", "*.jpg", "oncept"),
        ("voice_run", "talks", "*.wav", "typical of this voice"),
    ],
)
def test_the_page_draws_each_tasks_answer(request, page, model, data, files, title):
    with serving(request.getfixturevalue(model).folder) as address:
        page.goto(address)
        expect(page.locator("#kind")).not_to_be_empty()
        page.set_input_files("#file", min(request.getfixturevalue(data).rglob(files)))
        expect(page.locator("#title")).to_contain_text(title)
        expect(page.locator("#canvas")).to_be_visible()
