"""Runs side by side, and whether their differences are more than noise."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from keenlens.errors import DataError, UsageError
from keenlens.intervals import paired_difference, paired_mean
from keenlens.model.run_folder import SAMPLES_NAME, folder_of, read_metrics, read_predictions
from keenlens.report.charts import curves
from keenlens.report.page import render
from keenlens.results import Comparison, Difference, Score
from keenlens.storage import write_whole


def compare_runs(runs: Sequence[Path], folder: Path) -> Comparison:
    """Each later run is tested against the first. The page goes into `folder`."""
    runs = list(dict.fromkeys(Path(os.path.abspath(folder_of(run))) for run in runs))  # noqa: PTH100
    if len(runs) < 2:
        raise UsageError("A comparison needs two different runs. Name another run's folder.")
    shared = Path(os.path.commonpath([run.parent for run in runs]))
    named = {str(run.relative_to(shared)): run for run in runs}
    metrics = {name: read_metrics(run) for name, run in named.items()}
    if strays := [named[name] for name, stored in metrics.items() if "scores" not in stored or "concepts" in stored]:
        raise DataError(f"{strays[0]}: is not a training run. Give folders that train wrote.")
    settings = {name: {"data": stored["origin"]["data"], **stored["settings"]} for name, stored in metrics.items()}
    keys = dict.fromkeys(key for one in settings.values() for key in one)
    differing = [key for key in keys if len({str(one.get(key)) for one in settings.values()}) > 1]
    first, *others = named
    comparison = Comparison(
        scores={
            name: {key: Score(**score) for key, score in stored["scores"].items()} for name, stored in metrics.items()
        },
        settings={name: {key: one.get(key) for key in differing} for name, one in settings.items()},
        differences=[_difference(name, first, named, len(others), metrics) for name in others],
        folder=folder,
    )
    histories = {name: stored["training"] for name, stored in metrics.items() if "training" in stored}
    samples = {name: (run / SAMPLES_NAME).read_bytes() for name, run in named.items() if (run / SAMPLES_NAME).is_file()}
    page = render(
        "compare.html", folder, result=comparison, charts=curves(histories) if histories else [], samples=samples
    )
    write_whole(comparison.report, page)
    return comparison


def _difference(name: str, against: str, runs: dict[str, Path], tests: int, metrics: dict[str, Any]) -> Difference:
    """On the samples that both runs held out under the same label."""
    if metrics[name]["task"] != metrics[against]["task"]:
        return Difference(name, against, 0, None, None)
    column = "right" if metrics[name]["task"] == "classify" else "error"
    own, base = (
        {(row["sha256"], row["truth"]): row for row in read_predictions(runs[run], "sha256", "truth", "group", column)}
        for run in (name, against)
    )
    if not (keys := [key for key in base if key in own]):
        return Difference(name, against, 0, None, None)
    mine, theirs, groups = (
        np.array([rows[key][kind] for key in keys]) for rows, kind in ((own, column), (base, column), (base, "group"))
    )
    if column == "right":
        gain, chance = paired_difference(np.char.lower(mine) == "true", np.char.lower(theirs) == "true", groups)
    else:
        gain, chance = paired_mean(theirs.astype(float) - mine.astype(float), groups)
    # Bonferroni's correction: among many runs, one will look better by luck.
    return Difference(
        name, against, len(keys), gain, min(1.0, chance * tests), "accuracy" if column == "right" else column
    )
