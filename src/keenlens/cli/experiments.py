"""The commands that help to choose settings."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import keenlens
from keenlens.cli.terminal import PATH, command, describe_comparison, overwrite_option, recipe_options, run_option
from keenlens.wording import command_line

if TYPE_CHECKING:
    from keenlens.results import Comparison, Rates


def _describe_rates(rates: Rates) -> Iterator[str]:
    yield rates.verdict
    yield f"Plot: {rates.report}"
    yield f"Next: {command_line(rates.arguments)}"


@command(_describe_rates)
@click.argument("data", type=PATH)
@run_option
@recipe_options
@overwrite_option
def find_lr(**arguments: Any) -> Rates:
    """Plot the loss as the learning rate rises, and suggest a range."""
    return keenlens.find_lr(**arguments)


@command(describe_comparison)
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=PATH)
@run_option
@overwrite_option
def compare(**arguments: Any) -> Comparison:
    """Show runs side by side, and test each against the first."""
    return keenlens.compare(**arguments)


COMMANDS = (find_lr, compare)
