"""Training one model, or a sweep of them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from keenlens.api.discovery import on_discovered_features
from keenlens.datasets import GroupBy, Origin
from keenlens.errors import TrainingError, UsageError
from keenlens.media.folder_names import name_folders
from keenlens.model.run_folder import METRICS_NAME, begin_writing, claim_run_folder, finish_run, read_run
from keenlens.progress import log
from keenlens.report.comparison import compare_runs
from keenlens.results import Run, Sweep
from keenlens.storage import StrPath
from keenlens.tasks import infer_task, task_function
from keenlens.training import team
from keenlens.training.options import Options
from keenlens.training.recipe import sweep

if TYPE_CHECKING:
    from torch import nn


def train(
    data: StrPath,
    *,
    out: StrPath | None = None,
    test: StrPath | None = None,
    task: str | None = None,
    points: str | int | Sequence[str | int] | None = None,
    landmarks: StrPath | None = None,
    group_by: GroupBy | None = None,
    recall: float | None = None,
    positive: str | None = None,
    minutes: float | None = None,
    recipe: str | None = None,
    settings: Mapping[str, object] | None = None,
    network: nn.Module | None = None,
    from_run: StrPath | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Run:
    """Train on `data`, a folder or a file of labels, whose `task` is inferred: classify, points, text or voice.

    The run goes to `out`, or to a new folder under `runs/`. It is scored on `test`, else on the data's own test
    or validation split, else on pictures that it holds out. `group_by` names the folders whose pictures stay on
    one side of every split: "subfolder" for CLASS/GROUP/ and "parent" for GROUP/CLASS/. `recall` sets a threshold
    that finds that share of the class `positive`, by default the rarest. `points` are the ones to learn, by name or
    number; by default all. `landmarks` is a keypoint model that aligns a voice model's faces.

    `minutes` is a budget to spend where it helps. `recipe` trains a network instead, with `settings` overriding
    its own; a list of values makes a `Sweep`. `network` is a PyTorch module to train a copy of, from normalised
    [n, 3, size, size] pictures to vectors. `from_run` is an earlier run to start from.
    """
    origin = Origin(Path(data), None if test is None else Path(test), group_by)
    options = Options(
        seed=seed,
        recall=recall,
        positive=positive,
        points=tuple(str(points).split(",") if isinstance(points, str | int) else points or ()),
        landmarks=None if landmarks is None else Path(landmarks),
        minutes=minutes,
        recipe=recipe,
        network=network,
        from_run=None if from_run is None else Path(from_run),
    )
    combinations = sweep(settings or {})
    task = infer_task(origin.data, task)
    if landmarks is not None and task != "voice":
        raise UsageError("Landmarks align the faces of a voice model. Leave them out.")
    for combination in combinations:
        task_function(task, "recipes")().override(combination)

    def job() -> Run:
        with claim_run_folder(out, origin.name, overwrite=overwrite) as folder:
            if len(combinations) == 1:
                return train_into(folder, origin, task, replace(options, settings=combinations[0]))
            return _sweep_into(folder, origin, task, options, combinations, overwrite)

    return team.lead(job)


def train_into(folder: Path, origin: Origin, task: str, options: Options) -> Run:
    """Train in a folder that is already claimed."""
    options = on_discovered_features(options) if task == "classify" else options
    run: Run = task_function(task, "train")(task_function(task, "read")(origin), folder, options)
    run = replace(run, details=run.details | {"origin": origin.to_dict()})
    finish_run(folder, run.to_dict())
    return run


def _sweep_into(
    folder: Path, origin: Origin, task: str, options: Options, combinations: list[dict[str, object]], overwrite: bool
) -> Sweep:
    """One run in a subfolder for each combination. A rerun keeps the finished ones, and Ctrl-C starts no more."""
    swept = [key for key in combinations[0] if len({str(one[key]) for one in combinations}) > 1]
    names = [",".join(f"{key}={one[key]}".replace(":", "-to-") for key in swept) for one in combinations]
    folders = name_folders(names, {})
    runs: list[Run] = []
    failures: list[str] = []
    begin_writing(folder)
    for name, combination in zip(names, combinations, strict=True):
        log.info("Run %d of %d: %s", len(runs) + len(failures) + 1, len(names), name)
        place, own = (
            folder / folders[name],
            replace(options, settings=combination, swept=True, started=time.monotonic()),
        )
        request = repr((origin, replace(own, started=0), *own.points, *filter(None, [own.landmarks])))
        if (
            not overwrite
            and (place / METRICS_NAME).exists()
            and (done := read_run(place)).details.get("request") == request
        ):
            runs.append(done)
            continue
        try:
            with claim_run_folder(place, name, overwrite=overwrite):
                runs.append(run := train_into(place, origin, task, own))
                finish_run(place, run.to_dict() | {"request": request})
        except TrainingError as error:
            failures.append(f"{name}: {error}")
            continue
        if run.details["training"]["interrupted"]:
            break
    if not runs:
        raise TrainingError(failures[0])
    # The best is picked by validation, so its held-out score stays honest.
    runs.sort(key=lambda run: run.details["validation_loss"])
    comparison = compare_runs([run.folder for run in runs], folder) if len(runs) > 1 else None
    result = Sweep(**vars(replace(runs[0], notes=(*runs[0].notes, *failures))), runs=runs, comparison=comparison)
    finish_run(folder, {"best": runs[0].folder.name, "runs": [run.folder.name for run in runs]})
    return result
