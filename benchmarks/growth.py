"""Each job at one size and at ten times that, by the command and in Python, with the cache empty.

    python benchmarks/growth.py [TASK...]

The inputs are the tests' drawings, which no setting was tuned on. Networks train for a fixed number of steps, so that
what grows with the data is not hidden by them.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from measuring import keenlens as command
from measuring import machine, table

import keenlens
from keenlens.api.demo import draw_shapes

sys.path.insert(0, str(Path(__file__).absolute().parent.parent / "tests"))
import beetles
import printing
import talking

# For each task: the small size, how to make the data, and settings.
TASKS = {
    "classify": (120, lambda folder, size: draw_shapes(folder, size // 4), {}),
    "points": (
        100,
        lambda folder, size: beetles.as_table(folder, beetles.draw_set(folder, size), boxes=True),
        {"epochs": 1, "finder": 0.06},
    ),
    "text": (
        100,
        lambda folder, size: printing.write_lines(folder, printing.texts(size, 0)),
        {"epochs": 1, "epoch_steps": 100},
    ),
    "voice": (20, talking.write_table, {}),
}


def jobs(task, settings):
    """The function's name, its arguments and its keywords."""
    yield "train", ["data"], {"out": "run", "settings": settings}
    yield "predict", ["run", "data"], {"out": "answers.json"}
    yield "evaluate", ["run", "data"], {}
    if task == "classify":
        yield "check", ["data"], {"out": "checked"}
        yield "discover", ["data"], {"out": "found"}


def by_command(name, arguments, keywords):
    flags = [word for key, value in keywords.get("settings", {}).items() for word in ("--set", f"{key}={value}")]
    return command(name, *arguments, *flags, *(("--out", keywords["out"]) if "out" in keywords else ())).seconds


def in_python(name, arguments, keywords):
    started = time.perf_counter()
    getattr(keenlens, name)(*arguments, **keywords, **({"overwrite": True} if "out" in keywords else {}))
    return time.perf_counter() - started


def time_task(task):
    size, make, settings = TASKS[task]
    seconds = {}
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            make(Path("data"), times * size)
            for job in jobs(task, settings):
                for way in (by_command, in_python):
                    shutil.rmtree("cache", ignore_errors=True)
                    seconds.setdefault(job[0], []).append(way(*job))
    for name, (small, small_python, large, large_python) in seconds.items():
        cells = (f"{a:.1f} s, {b:.1f} s: {b / a:.1f}x" for a, b in ((small, large), (small_python, large_python)))
        table(f"`{name}`, {task}", f"{size}, {10 * size:,}", *cells)


if __name__ == "__main__":
    os.environ["KEENLENS_CACHE"] = "cache"
    print(machine())
    table("Job", "Samples", "By the command", "In Python", header=True)
    for task in sys.argv[1:] or TASKS:
        time_task(task)
