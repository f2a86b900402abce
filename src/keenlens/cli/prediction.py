"""The commands that use a model."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import keenlens
from keenlens.cli.terminal import command, describe_evaluation, describe_skipped, overwrite_option
from keenlens.wording import percent

if TYPE_CHECKING:
    from keenlens.results import Evaluation, Predictions


def _describe_predictions(result: "Predictions") -> Iterator[str]:
    options = click.get_current_context().params
    written = [path for path in (options["out"], options["copy_to"]) if path]
    if written:
        tally = Counter(label for entry in result for label in (["unsure"] if entry.unsure else entry.labels))
        yield from (f"{label}\t{number:,}" for label, number in tally.most_common())
    else:
        for entry in result:
            answer = f"unsure (closest: {entry.label})" if entry.unsure else ", ".join(entry.labels) or "no label"
            yield f"{entry.path}\t{answer}\t{percent(entry.confidence)}"
    yield from describe_skipped(result.inputs)
    yield from (f"Wrote {path}" for path in written)


@command(_describe_predictions)
@click.argument("model")
@click.argument("pictures", metavar="INPUT...", nargs=-1, required=True)
@click.option("--out", metavar="FILE", help="Write the predictions to a .csv or .json file.")
@click.option("--copy-to", metavar="DIR", help="Copy the pictures into one folder a label, and unsure ones apart.")
@overwrite_option
def predict(**arguments: Any) -> "Predictions":
    """Label files and folders with MODEL, a run folder or its model.onnx."""
    return keenlens.predict(**arguments)


@command(describe_evaluation)
@click.argument("model")
@click.argument("data")
def evaluate(**arguments: Any) -> "Evaluation":
    """Score MODEL on the labelled pictures in DATA."""
    return keenlens.evaluate(**arguments)


COMMANDS = (predict, evaluate)
