"""What the benchmarks share: timing a whole process, and naming the machine."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SETS = ("bears", "flowers", "pets", "trash", "blood-cells")
KEENLENS = (sys.executable, "-m", "keenlens")

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    output: str

    @property
    def result(self):
        return json.loads(self.output.splitlines()[-1])


def measure(*command, cache=None, folder=None):
    """Wall time and peak memory of a process. `cache` is the folder that keenlens keeps features in."""
    environment = os.environ | ({"KEENLENS_CACHE": str(cache)} if cache else {})
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, env=environment, cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{errors.read()}")
        return Measured(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output.read())


def keenlens(*arguments, cache=None):
    return measure(*KEENLENS, *arguments, "--json", cache=cache)


@dataclass(frozen=True)
class Scored:
    """`run` is what `train` printed, and `accuracy` is its model file's on a test split that training never saw."""

    seconds: float
    accuracy: float
    run: dict

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.accuracy:.1%}"

    @property
    def outside_network(self):
        loop = self.run.get("training")
        return f"{1 - loop['network_seconds'] / loop['seconds']:.1%}" if loop else "–"


def train_and_score(train, test, *options):
    with tempfile.TemporaryDirectory() as scratch:
        run = keenlens("train", train, "--out", f"{scratch}/run", *options, cache=scratch)
        scores = keenlens("evaluate", f"{scratch}/run", test).result["scores"]
    return Scored(run.seconds, scores["accuracy"]["value"], run.result)


def median_of(runs, job):
    """The run with the median time. `job` is given the run's number."""
    return sorted((job(number) for number in range(runs)), key=lambda measured: measured.seconds)[runs // 2]


def machine():
    details = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    fields = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in details.splitlines())}
    square = np.ones((2048, 2048), np.float32)
    fastest = np.inf
    for _ in range(8):
        started = time.perf_counter()
        square @ square
        fastest = min(fastest, time.perf_counter() - started)
    return (
        f"{fields.get('model name', platform.processor())} (family {fields.get('cpu family', 'unknown')}), "
        f"{os.cpu_count()} cores, {'with' if 'vnni' in details else 'no'} VNNI, "
        f"{2 * 2048**3 / fastest / 1e9:.0f} GFLOP/s"
    )


def table(*cells, header=False):
    """Print one row of a Markdown table."""
    print("\n|" if header else "|", " | ".join(map(str, cells)), "|", flush=True)
    if header:
        print("|" + "---|" * len(cells))
