"""The command that finds concepts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import keenlens
from keenlens.cli.terminal import (
    PATH,
    command,
    describe_evaluation,
    overwrite_option,
    run_option,
    seed_option,
    settings_option,
)
from keenlens.wording import command_line

if TYPE_CHECKING:
    from keenlens.results import Discovery


def _describe_discovery(found: Discovery) -> Iterator[str]:
    yield from describe_evaluation(found)
    yield f"Report: {found.report}"
    yield f"Next:   {command_line(['review', found.folder])}"


@command(_describe_discovery)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@run_option
@click.option("--frames", default=1, show_default=True, help="Frames to sample from each video.")
@click.option("--recipe", metavar="NAME", help="dictionary, on pretrained features, or rica.  [default: dictionary]")
@click.option("--minutes", type=float, metavar="M", help="Train rica for this long.")
@settings_option("Override a recipe's setting.")
@seed_option
@overwrite_option
def discover(**arguments: Any) -> Discovery:
    """Find the concepts in unlabelled pictures and videos."""
    return keenlens.discover(**arguments)


COMMANDS = (discover,)
