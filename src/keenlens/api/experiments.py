"""Finding a learning rate, comparing runs, and taking a data set into one's own PyTorch code."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from keenlens.datasets import Origin
from keenlens.datasets.samples import Split
from keenlens.model.run_folder import claim_run_folder, finish_run
from keenlens.report.charts import line_chart
from keenlens.report.comparison import compare_runs
from keenlens.report.page import render
from keenlens.results import Comparison, Rates
from keenlens.storage import StrPath, write_whole
from keenlens.tasks import infer_task, task_function
from keenlens.training import require_torch, team
from keenlens.training.options import Options

if TYPE_CHECKING:
    from torch import nn
    from torch.utils.data import Dataset


def find_lr(
    data: StrPath,
    *,
    out: StrPath | None = None,
    task: str | None = None,
    recipe: str | None = None,
    settings: Mapping[str, object] | None = None,
    network: nn.Module | None = None,
    from_run: StrPath | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Rates:
    """Run the learning-rate range test on a copy of the network that `train` would start from, and plot it."""
    require_torch()
    origin, start = Origin(Path(data)), None if from_run is None else Path(from_run)
    options = Options(seed=seed, recipe=recipe, settings=settings or {}, network=network, from_run=start)
    task = infer_task(origin.data, task)

    def job() -> Rates:
        with claim_run_folder(out, f"{origin.name}-rates", overwrite=overwrite) as folder:
            test = task_function(task, "find_lr")(task_function(task, "read")(origin), options)
            chosen = {**options.settings, "rate": f"{test.low:g}:{test.high:g}"}
            flags = [
                ("--recipe", recipe),
                ("--from", start),
                *(("--set", f"{key}={value}") for key, value in chosen.items()),
            ]
            arguments = ("train", *origin.arguments, *(str(word) for flag in flags if flag[1] for word in flag))
            result = Rates(test.low, test.high, test.rates, test.losses, arguments, folder)
            points = list(zip(test.rates, test.losses, strict=True))
            chart = line_chart(
                {"loss": points}, "Learning rate", "Smoothed loss", log_x=True, band=(test.low, test.high)
            )
            write_whole(result.report, render("rates.html", origin.data, result=result, chart=chart))
            finish_run(folder, result.to_dict())
        return result

    return team.lead(job)


def compare(runs: Sequence[StrPath], *, out: StrPath | None = None, overwrite: bool = False) -> Comparison:
    """Put runs side by side on a page, and test each against the first on the pictures that both held out."""
    with claim_run_folder(out, "comparison", overwrite=overwrite) as folder:
        comparison = compare_runs([Path(run) for run in runs], folder)
        finish_run(folder, comparison.to_dict())
    return comparison


def torch_dataset(
    data: StrPath,
    *,
    split: Split | None = None,
    size: int = 224,
    transform: Callable[[Image.Image], Any] | None = None,
    task: str | None = None,
) -> Dataset[tuple[Any, Any]]:
    """The readable, labelled pictures of `data`, with corrections applied, as (picture, target) pairs.

    A picture is a float tensor [3, size, size] from 0 to 1, or what `transform` makes of the upright Pillow image.
    The result has `classes`, `paths` and `skipped`.
    """
    require_torch()
    task = infer_task(Path(data), task)
    return task_function(task, "torch_dataset")(task_function(task, "read")(Origin(Path(data))), split, size, transform)
