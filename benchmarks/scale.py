"""Time and memory of `train`, and the response of `review`, as a set grows to 50,000 pictures.

    python benchmarks/scale.py PHOTOS [COUNT...]

PHOTOS has one folder a class. Each picture is a different turned, tinted window of one of its photographs.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from measuring import KEENLENS, keenlens, machine, table
from PIL import Image, ImageChops


def make_pictures(photos, folder, count):
    sources = [
        (path.parent.name, Image.open(path).convert("RGB").resize((240, 240))) for path in sorted(photos.glob("*/*"))
    ]

    def make(number):
        random = np.random.default_rng([count, number])
        label, photo = sources[number % len(sources)]
        left, top = random.integers(20, 60, 2).tolist()
        window = photo.rotate(random.uniform(0, 360)).crop((left, top, left + 160, top + 160))
        (folder / label).mkdir(parents=True, exist_ok=True)
        ImageChops.multiply(window, Image.new("RGB", window.size, tuple(random.integers(180, 256, 3).tolist()))).save(
            folder / label / f"{number}.jpg"
        )

    with ThreadPoolExecutor() as pool:
        list(pool.map(make, range(count)))


def time_review(folder, cache):
    """Seconds until the first question about the pictures, unlabelled, and the median and worst of 30 answers."""
    (pile := folder.with_name("pile")).mkdir()
    labels = {path.name: path.parent.name for path in folder.glob("*/*")}
    for name, label in labels.items():
        (pile / name).hardlink_to(folder / label / name)
    started, command = time.perf_counter(), [*KEENLENS, "review", pile, "--no-browser"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | {"KEENLENS_CACHE": str(cache)}
    ) as server:
        address = next(line for line in server.stderr if line.startswith("Review at")).split()[2]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        asked, times = {"classes": sorted(set(labels.values()))}, [started]
        for _ in range(31):
            with direct.open(address + "step", json.dumps(asked | {"queue": "question"}).encode()) as response:
                (picture,) = json.load(response)["card"]["pictures"]
            times.append(time.perf_counter())
            asked = {
                "choices": [{"row": picture["row"], "action": "label", "labels": [labels[Path(picture["path"]).name]]}]
            }
        server.kill()
    waits = np.diff(times)
    return waits[0], np.median(waits[1:]), waits[1:].max()


def main(photos, *counts):
    print(machine())
    table("Pictures", "`train`", "A second", "Peak memory", "`review` opens", "An answer: median, worst", header=True)
    for count in map(int, counts or (5000, 50000)):
        with tempfile.TemporaryDirectory() as scratch:
            make_pictures(Path(photos), folder := Path(scratch, "pictures"), count)
            run = keenlens("train", folder, "--out", f"{scratch}/run", cache=scratch)
            opening, median, worst = time_review(folder, scratch)
        table(
            f"{count:,}",
            f"{run.seconds:.0f} s at {run.result['settings']['size']} px",
            f"{count / run.seconds:.0f}",
            f"{run.megabytes:,.0f} MB",
            f"{opening:.0f} s",
            f"{median:.2f} s, {worst:.2f} s",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
