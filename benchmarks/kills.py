"""Kill each writing command at random moments, then check what it left and run it again.

    python benchmarks/kills.py [KILLS]

Every kill falls after the job has made its folder. Jobs that end first are not counted. POSIX only.
"""

import csv
import http.server
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from measuring import KEENLENS, table
from PIL import Image, ImageFont

import keenlens
from keenlens.api.demo import draw_shapes
from keenlens.datasets import read_dataset

chance = random.Random(0)


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        time.sleep(0.02)


def whole(folder):
    """Every file that is there opens."""
    for path in Path(folder).rglob("[!.]*.*"):
        if path.name == "model.onnx":
            keenlens.load(path)
        elif path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix in (".jpg", ".png"):
            Image.open(path).load()
        elif path.suffix == ".html":
            assert path.read_text().rstrip().endswith("</html>")
    for path in Path("cache").glob("*.sqlite"):
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def listed():
    return sorted(str(path) for path in Path("out").rglob("[!.]*"))


def rows(name):
    with Path("out", name).open() as file:
        return list(csv.reader(file))


def start(arguments):
    for folder in ("out", "cache"):
        shutil.rmtree(folder, ignore_errors=True)
    process = subprocess.Popen([*KEENLENS, *arguments.split()], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while not Path("out").exists() and process.poll() is None:
        time.sleep(0.001)
    return process


def kill_job(arguments, rerun, kills):
    """`rerun` does the job in this process, and returns what must equal an undisturbed job's."""
    process, started = start(arguments), time.perf_counter()
    assert process.wait() == 0
    seconds, expected, killed, damaged = time.perf_counter() - started, (rerun(), listed()), 0, 0
    while killed < kills:
        process = start(arguments)
        # Files are written towards the end, so that is where most kills fall.
        time.sleep(seconds * chance.random() ** 0.5)
        process.kill()
        if process.wait():
            killed += 1
            try:
                whole("out")
                assert (rerun(), listed()) == expected
            except Exception as error:
                damaged += 1
                print(arguments, repr(error))
    table(arguments.split()[0], killed, damaged)


def kill_review(kills):
    """Every decision that the page was told is saved must be there."""
    damaged, saved, names = 0, 0, sorted(path.name for path in Path("shapes").iterdir())
    shutil.copytree("shapes", "reviewed")
    for _ in range(kills):
        with subprocess.Popen(
            [*KEENLENS, "review", "reviewed", "--no-browser"], stderr=subprocess.PIPE, text=True
        ) as job:
            address, told, sent = next(line for line in job.stderr if " at http://" in line).split()[2], {}, None
            threading.Timer(chance.uniform(0.05, 0.3), job.kill).start()
            with suppress(OSError, http.client.HTTPException):
                while True:
                    sent = (chance.randrange(12), chance.choice(names))
                    step = {"queue": "grid", "choices": [{"row": sent[0], "action": "label", "labels": sent[1:]}]}
                    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                        f"{address}step", json.dumps(step).encode()
                    ).read()
                    told[sent[0]] = sent[1]
        samples = read_dataset(Path("reviewed")).samples
        saved += len(told)
        damaged += any(
            samples[row].labels != (label,) and (row, *samples[row].labels) != sent for row, label in told.items()
        )
    assert saved
    table("review", kills, damaged)


def main(kills):
    os.environ["KEENLENS_CACHE"] = "cache"
    draw_shapes(Path("shapes"), 8)
    keenlens.train("shapes", out="model")
    Path("font.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
    site = http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory="shapes"))
    site.handle_error = lambda *_: None
    threading.Thread(target=site.serve_forever, daemon=True).start()
    urls = (f"http://127.0.0.1:{site.server_port}/{path.relative_to('shapes')}" for path in Path("shapes").glob("*/*"))
    Path("urls.txt").write_text("\n".join(urls))
    again = {"out": "out", "overwrite": True}
    jobs = {
        "train shapes --out out": lambda: (keenlens.train("shapes", **again).scores, rows("predictions.csv")),
        "check shapes --out out": lambda: keenlens.check("shapes", **again).findings,
        "discover shapes --out out": lambda: keenlens.discover("shapes", **again).concepts,
        "fetch urls.txt --out out --allow-private": lambda: (
            keenlens.fetch("urls.txt", out="out", allow_private=True).saved
        ),
        "synth font.ttf --out out --count 60": lambda: (
            keenlens.synth("font.ttf", count=60, **again).lines,
            rows("train/labels.csv"),
        ),
        "predict model shapes --copy-to out": lambda: len(keenlens.predict("model", "shapes", copy_to="out")),
    }
    table("Command", "Kills", "Damaged", header=True)
    each = -(-kills // (len(jobs) + 1))
    for arguments, rerun in jobs.items():
        kill_job(arguments, rerun, each)
    kill_review(each)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(int(sys.argv[1]) if sys.argv[1:] else 200)
