import html

import pytest
from drawing import scene
from jupyter_client.manager import run_kernel

import keenlens


@pytest.mark.parametrize(
    ("model", "data", "files", "column"),
    [
        ("run", "drawn", "*.jpg", "p(star)"),
        ("lone_run", "lone", "*.png", "left"),
        ("reader", "printed", "*.png", "text"),
        ("voice_run", "talks", "*.wav", "seconds"),
    ],
)
def test_data_runs_and_predictions_show_pictures_and_become_data_frames(request, model, data, files, column):
    run, folder = request.getfixturevalue(model), request.getfixturevalue(data)
    samples, answers = keenlens.read(folder), keenlens.predict(run, sorted(folder.rglob(files))[:3])
    assert samples.task == run.task and len(samples.to_dataframe()) == len(samples) > 30
    assert samples._repr_html_().count("<img") > 6
    assert answers._repr_html_().count("<img") == len(answers.to_dataframe()[column]) == 3
    assert list(run.to_dataframe()["score"]) == list(run.scores) and "<iframe sandbox" in run._repr_html_()


def test_labels_and_names_stay_text(shapes, run):
    (shapes / "star").rename(shapes / (label := "<img src=x onerror=alert(1)>"))
    assert label not in (shown := keenlens.read(shapes)._repr_html_()) and html.escape(label) in shown
    assert "<table" in keenlens.predict(run, scene(0))._repr_html_()


def test_a_kernel_shows_progress_and_fetches_inside_its_running_loop(drawn, tmp_path):
    code = f"""
import functools, http.server, pathlib, threading, keenlens
files = functools.partial(http.server.SimpleHTTPRequestHandler, directory={str(drawn)!r})
site = http.server.ThreadingHTTPServer(("127.0.0.1", 0), files)
threading.Thread(target=site.serve_forever, daemon=True).start()
urls = (f"http://127.0.0.1:{{site.server_port}}/star/star-0{{n}}.jpg" for n in range(5))
pathlib.Path("star.txt").write_text("\\n".join(urls))
assert keenlens.fetch("star.txt", out="fetched", allow_private=True).saved == 5
keenlens.train({str(drawn)!r})
"""
    shown = []
    with run_kernel(kernel_name="python3") as kernel:
        reply = kernel.execute_interactive(code, timeout=120, output_hook=lambda one: shown.append(one["content"]))
    assert reply["content"]["status"] == "ok", reply["content"]
    texts = " ".join(str(one.get("data")) for one in shown)
    assert "Fetching 5 URLs" in texts and "Looking at 48 pictures" in texts and "<iframe" in texts
