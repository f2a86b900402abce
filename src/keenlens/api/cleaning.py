"""Gathering, checking and reviewing a data set."""

import webbrowser
from contextlib import suppress
from pathlib import Path

from keenlens.datasets import GroupBy, Origin
from keenlens.datasets.corrections import journal_path
from keenlens.errors import UsageError
from keenlens.media.files import RUN_MARKER
from keenlens.model.file import MODEL_NAME
from keenlens.model.run_folder import claim_run_folder, finish_run, read_metrics
from keenlens.progress import log
from keenlens.results import Audit, Reviewed
from keenlens.storage import StrPath
from keenlens.tasks import infer_task, task_function
from keenlens.threads import run_in_own_loop, start_daemon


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
    """Serve a local page to keep, drop and label pictures or place points, until its Finish button or Ctrl-C.

    `data` is a data set, labelled or not, or the folder that `train` or `check` wrote. A keypoint `model`, by
    default that run's, proposes points. Decisions go to a file that `train`, `check` and `evaluate` apply.
    """

    def announce(address: str) -> None:
        log.warning("Review at %s (Ctrl-C to finish)", address)
        if browser:
            start_daemon(lambda: webbrowser.open(address))

    run = Path(data) if Path(data, RUN_MARKER).is_file() else None
    metrics = read_metrics(run) if run else {}
    origin = Origin.from_dict(metrics["origin"]) if run else Origin(Path(data), None, group_by)
    task = metrics.get("task", "classify") if run else infer_task(origin.data, task or ("points" if model else None))
    if model and task != "points":
        raise UsageError("Only points are proposed by a model. Leave it out.")
    dataset = task_function(task, "read")(origin)
    if task == "points":
        from keenlens.web.points import serve_points

        proposer = Path(model) if model else run if run and (run / MODEL_NAME).exists() else None
        desk = task_function(task, "review")(dataset, run, proposer)
        with suppress(KeyboardInterrupt):
            run_in_own_loop(serve_points(desk, port, announce))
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
