"""The command line. It imports nothing heavy until a command runs."""

import io
import sys

import click

from keenlens._version import __version__
from keenlens.cli import cleaning, discovery, experiments, housekeeping, prediction, training


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="keenlens")
def main() -> None:
    """Your own pictures in; an accurate, checked, deployable model out. Try: keenlens demo"""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows cannot spell every label.
        sys.stdout.reconfigure(errors="backslashreplace")


for _module in (training, prediction, cleaning, experiments, discovery, housekeeping):
    for _command in _module.COMMANDS:
        main.add_command(_command)
