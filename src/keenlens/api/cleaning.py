"""Gathering, checking and reviewing a data set."""

from pathlib import Path

from keenlens.datasets import GroupBy, Origin
from keenlens.model.run_folder import claim_run_folder, finish_run
from keenlens.results import Audit
from keenlens.storage import StrPath
from keenlens.tasks import task_function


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
