"""Making, checking and reviewing a data set."""

import webbrowser
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from keenlens.datasets import GroupBy, Origin
from keenlens.datasets.corrections import journal_path
from keenlens.errors import UsageError
from keenlens.media.files import RUN_MARKER
from keenlens.model.file import MODEL_NAME, open_model
from keenlens.model.run_folder import claim_run_folder, finish_run, holding_run, read_metrics
from keenlens.progress import log
from keenlens.results import Audit, Reviewed, Synthesised
from keenlens.storage import StrPath
from keenlens.tasks import infer_task, task_function
from keenlens.threads import run_in_own_loop, start_daemon

_MOST_LINES = 1_000_000


def check(
    data: StrPath,
    *,
    out: StrPath | None = None,
    test: StrPath | None = None,
    task: str | None = None,
    group_by: GroupBy | None = None,
    overwrite: bool = False,
) -> Audit:
    """Find broken files, duplicates, leaks, suspect labels and odd pictures. `data` need not be labelled.

    The page of findings goes to `out`, or to a new folder under `runs/`. The other arguments are `train`'s.
    """
    origin = Origin(Path(data), None if test is None else Path(test), group_by)
    task = infer_task(origin.data, task)
    dataset = task_function(task, "read")(origin)
    with claim_run_folder(out, f"{origin.name}-check", overwrite=overwrite) as folder:
        audit = task_function(task, "check")(dataset, folder)
        finish_run(folder, audit.to_dict() | {"task": task, "origin": origin.to_dict()})
    return audit


def review(
    data: StrPath,
    *,
    task: str | None = None,
    model: StrPath | None = None,
    group_by: GroupBy | None = None,
    port: int = 0,
    browser: bool = True,
) -> Reviewed:
    """Serve a local page to keep, drop and label pictures, place points or type text, until Finish or Ctrl-C.

    `data` is a data set, labelled or not, or the folder that `train` or `check` wrote. A `model`, by default
    that run's, proposes points or text. Decisions go to a file that `train`, `check` and `evaluate` apply.
    On the folder that `discover` wrote, the page names concepts.
    """

    def announce(address: str) -> None:
        log.warning("Review at %s (Ctrl-C to finish)", address)
        if browser:
            start_daemon(lambda: webbrowser.open(address))

    def serve(task: str, *arguments: object) -> Any:
        desk = task_function(task, "review")(*arguments)
        with suppress(KeyboardInterrupt):
            run_in_own_loop(import_module(f"keenlens.web.{task}").serve(desk, port, announce))
        return desk

    run = Path(data) if Path(data, RUN_MARKER).is_file() else None
    metrics = read_metrics(run) if run else {}
    if run and metrics.get("task") == "discover":
        with holding_run(run):
            return Reviewed((desk := serve("discover", run)).labelled, desk.table, (str(run),))
    origin = Origin.from_dict(metrics["origin"]) if run else Origin(Path(data), None, group_by)
    task = task or (open_model(Path(model)).metadata.task if model and not run else None)
    inferred = metrics.get("task", "classify") if run else infer_task(origin.data, task)
    # Voices need no labels, so unlabelled videos are here to have points placed on them.
    task = "points" if inferred == "voice" and not (run or task) else inferred
    if model and task == "classify":
        raise UsageError("Only points and text are proposed by a model. Leave it out.")
    dataset = task_function(task, "read")(origin)
    if task != "classify":
        proposer = Path(model) if model else run if run and (run / MODEL_NAME).exists() else None
        desk = serve(task, dataset, run, proposer)
        return Reviewed(desk.corrected, desk.journal, origin.arguments)
    from keenlens.features.library import Library
    from keenlens.web.review import serve_review

    with Library() as library:
        desk = task_function(task, "review")(dataset, library, run)
        library.commit()
        with suppress(KeyboardInterrupt):
            run_in_own_loop(serve_review(desk, library, port, announce))
    corrected = sum(sample.correction is not None for sample in desk.samples)
    return Reviewed(corrected, journal_path(dataset.source), origin.arguments)


def synth(
    source: StrPath,
    *,
    out: StrPath,
    count: int = 1000,
    test_count: int | None = None,
    length: int | str | None = None,
    words: StrPath | None = None,
    alphabet: str = "",
    height: int | None = None,
    blur: float = 0.0,
    noise: float = 0.0,
    distort: float = 0.0,
    seed: int = 0,
    overwrite: bool = False,
) -> Synthesised:
    """Write `count` labelled lines to train on, and `test_count` from other glyphs. Training then draws fresh ones.

    `source` is a folder with MNIST's idx files, one folder a character or fonts, or is one font. A line has `length`
    characters of `alphabet`, such as 9 or "4-12", or that many rows of the file `words`. Each line gets a random
    amount up to `blur` (a Gaussian's deviation in pixels), `noise` (as a share of white) and `distort` (0 to 1).
    """
    from keenlens.tasks.text.plans import Plan, parse_length, read_words

    test_count = min(count, 1000) if test_count is None else test_count
    if not (1 <= count <= _MOST_LINES and 0 <= test_count <= _MOST_LINES and seed >= 0):
        raise UsageError(f"Give a count of 1 to {_MOST_LINES:,} lines, and a test count and a seed from 0.")
    shortest, longest = parse_length(str((1 if words else 9) if length is None else length))
    plan = Plan(
        source=str(Path(source).absolute()),
        shortest=shortest,
        longest=longest,
        words=read_words(Path(words)) if words else [],
        alphabet=alphabet,
        height=height,
        blur=blur,
        noise=noise,
        distort=distort,
    )
    counts = {"train": count, "val": min(max(test_count // 5, 20), 200), "test": test_count}
    return task_function("text", "synth")(plan, Path(out), counts, seed, overwrite=overwrite)
