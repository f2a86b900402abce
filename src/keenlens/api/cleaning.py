"""Gathering, checking and reviewing a data set."""

import webbrowser
from contextlib import suppress
from pathlib import Path

from keenlens.datasets import GroupBy, Origin
from keenlens.datasets.corrections import journal_path
from keenlens.media.files import RUN_MARKER
from keenlens.model.run_folder import claim_run_folder, finish_run, read_metrics
from keenlens.progress import log
from keenlens.results import Audit, Reviewed
from keenlens.storage import StrPath
from keenlens.tasks import task_function
from keenlens.threads import run_in_own_loop, start_daemon


def check(
    data: StrPath,
    *,
    out: StrPath | None = None,
    test: StrPath | None = None,
    group_by: GroupBy | None = None,
    overwrite: bool = False,
) -> Audit:
    """Find broken files, duplicates, leaks, suspect labels and odd pictures. `data` need not be labelled.

    The page of findings goes to `out`, or to a new folder under `runs/`. The other arguments are `train`'s.
    """
    origin = Origin(Path(data), None if test is None else Path(test), group_by)
    dataset = origin.read()
    with claim_run_folder(out, f"{origin.name}-check", overwrite=overwrite) as folder:
        audit = task_function("classify", "check")(dataset, folder)
        finish_run(folder, audit.to_dict() | {"origin": origin.to_dict()})
    return audit


def review(data: StrPath, *, group_by: GroupBy | None = None, port: int = 0, browser: bool = True) -> Reviewed:
    """Serve a local page to keep, drop and label pictures, until its Finish button or Ctrl-C.

    `data` is a data set, labelled or not, or the folder that `train` or `check` wrote. Decisions go to a
    corrections file that `train`, `check` and `evaluate` apply.
    """
    from keenlens.features.library import Library
    from keenlens.web.review import serve_review

    def announce(address: str) -> None:
        log.warning("Review at %s (Ctrl-C to finish)", address)
        if browser:
            start_daemon(lambda: webbrowser.open(address))

    run = Path(data) if Path(data, RUN_MARKER).is_file() else None
    origin = Origin.from_dict(read_metrics(run)["origin"]) if run else Origin(Path(data), None, group_by)
    dataset = origin.read()
    with Library() as library:
        desk = task_function("classify", "review")(dataset, library, run)
        library.commit()
        with suppress(KeyboardInterrupt):
            run_in_own_loop(serve_review(desk, library, port, announce))
    corrected = sum(sample.correction is not None for sample in desk.samples)
    return Reviewed(corrected, journal_path(dataset.source), origin.arguments)
