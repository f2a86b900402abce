"""Training."""

from dataclasses import replace
from pathlib import Path

from keenlens.datasets import GroupBy, Origin
from keenlens.model.run_folder import claim_run_folder, finish_run
from keenlens.results import Run
from keenlens.storage import StrPath
from keenlens.tasks import task_function
from keenlens.tasks.options import Options


def train(
    data: StrPath,
    *,
    out: StrPath | None = None,
    test: StrPath | None = None,
    task: str = "classify",
    group_by: GroupBy | None = None,
    recall: float | None = None,
    positive: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Run:
    """Train on `data`, a folder with one folder a class or a table of paths and labels.

    The run goes to `out`, or to a new folder under `runs/`. It is scored on `test`, else on the data's own test
    or validation split, else by cross-validation. `group_by` names the folders whose pictures stay on one side
    of every split: "subfolder" for CLASS/GROUP/ and "parent" for GROUP/CLASS/. `recall` sets a threshold that
    finds that share of the class `positive`, by default the rarest.
    """
    options = Options(seed=seed, recall=recall, positive=positive)
    origin = Origin(Path(data), None if test is None else Path(test), group_by)
    with claim_run_folder(out, origin.name, overwrite=overwrite) as folder:
        return train_into(folder, origin, task, options)


def train_into(folder: Path, origin: Origin, task: str, options: Options) -> Run:
    """Train in a folder that is already claimed."""
    run: Run = task_function(task, "train")(origin.read(), folder, options)
    run = replace(run, details=run.details | {"origin": origin.to_dict()})
    finish_run(folder, run.to_dict())
    return run
