"""The commands that train."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import keenlens
from keenlens.cli.terminal import (
    PATH,
    command,
    describe_comparison,
    describe_evaluation,
    group_option,
    overwrite_option,
    recipe_options,
    run_option,
    test_option,
)
from keenlens.wording import command_line, count

if TYPE_CHECKING:
    from keenlens.results import Run


def _describe_run(run: Run, pictures: object = "PICTURES") -> Iterator[str]:
    if isinstance(run, keenlens.Sweep) and run.comparison:
        yield from describe_comparison(run.comparison)
        yield f"Best in validation: {run.folder}"
    yield from describe_evaluation(run)
    yield f"Model:  {run.model}"
    yield f"Report: {run.report}"
    if findings := [
        finding for finding in run.details["findings"] if finding["kind"] not in ("imbalance", "unreadable")
    ]:
        yield f"Review: {command_line(['review', run.folder])}  ({count(len(findings), 'finding')})"
    yield f"Next:   {command_line(['predict', run.folder, 'RECORDING' if run.task == 'voice' else pictures])}"


@command(_describe_run)
@click.argument("data", type=PATH)
@run_option
@test_option
@click.option("--minutes", type=float, metavar="M", help="Spend up to this long on a better model.")
@group_option
@click.option("--recall", type=float, metavar="SHARE", help="Find this share of one class, such as 0.95.")
@click.option("--positive", metavar="CLASS", help="The class that --recall is for.  [default: the rarest]")
@click.option("--points", metavar="NAMES", help="Learn only these, such as nose or 36-47,30.  [default: all]")
@click.option(
    "--landmarks",
    metavar="MODEL",
    type=PATH,
    help="For voices: align faces by this keypoint model.  [default: MediaPipe]",
)
@recipe_options
@overwrite_option
def train(**arguments: Any) -> Run:
    """Train a model on DATA: class folders, a table of labels, point labels, transcriptions or talking videos."""
    return keenlens.train(**arguments)


@command(lambda run: _describe_run(run, run.folder / "pictures" / "star"))
@run_option
@overwrite_option
def demo(**arguments: Any) -> Run:
    """Train on shapes that keenlens draws itself."""
    return keenlens.demo(**arguments)


COMMANDS = (demo, train)
