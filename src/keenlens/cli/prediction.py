"""The commands that use a model."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import keenlens
from keenlens.cli.terminal import PATH, command, describe_evaluation, describe_skipped, overwrite_option, say
from keenlens.storage import format_csv
from keenlens.wording import count, percent

if TYPE_CHECKING:
    from keenlens.results import Evaluation, Placements, Predictions, Readings, Served

# A terminal cannot show a drawn face, so it is always written.
_FACES_FOLDER = "runs/faces"


def _describe_predictions(result: Predictions[Any]) -> Iterator[str]:
    options = click.get_current_context().params
    if isinstance(result, keenlens.Placements):
        yield from _describe_placements(result, options["draw"])
        return
    if isinstance(result, keenlens.Readings):
        yield from _describe_readings(result, options["out"])
        return
    if result.predictions and isinstance(result[0], keenlens.Drawing):
        yield from (f"{entry.path}\t{entry.drawn}" for entry in result)
        yield from describe_skipped(result.inputs)
        yield "A drawn face is synthetic. It is typical of the voice, and does not show who is speaking."
        return
    written = [path for path in (options["out"], options["copy_to"]) if path]
    if written:
        tally = Counter(label for entry in result for label in (["unsure"] if entry.unsure else entry.labels))
        yield from (f"{label}\t{number:,}" for label, number in tally.most_common())
    else:
        for entry in result:
            answer = f"unsure (closest: {entry.label})" if entry.unsure else ", ".join(entry.labels) or "no label"
            if isinstance(entry, keenlens.Response):
                shown = ", ".join(f"{name} {entry.activations[name]:.2f}" for name in entry.labels or [entry.label])
                yield f"{entry.path}\t{f'none (closest: {shown})' if entry.unsure else shown}"
            else:
                yield f"{entry.path}\t{answer}\t{percent(entry.confidence)}"
    yield from describe_skipped(result.inputs)
    yield from (f"Wrote {path}" for path in written)


def _describe_placements(result: Placements, drawn: str | None) -> Iterator[str]:
    from keenlens.tasks.points.tables import picture_rows, video_tables

    if written := [*result.tables, *filter(None, [drawn])]:
        frames = sum(map(len, result.videos.values()))
        seen = [
            count(number, noun) for number, noun in ((len(result.pictures), "picture"), (frames, "frame")) if number
        ]
        yield f"Found {count(sum(not entry.unsure for entry in result), 'subject')} in {' and '.join(seen)}."
        yield from describe_skipped(result.inputs)
        yield from (f"Wrote {path}" for path in written)
        return
    for rows in (picture_rows(result) if result.pictures else (), *video_tables(result).values()):
        yield from format_csv(rows).splitlines()
    for line in describe_skipped(result.inputs):
        say(line, error=True)


def _describe_readings(result: Readings, out: str | None) -> Iterator[str]:
    for page in result.pages:
        name = f"{page.path}, page {page.page}" if page.page else page.path
        if not out:
            yield from (f"{name}\t{line.text}\t{percent(line.confidence)}" for line in page.lines)
        yield from (f"Check {name}: {flag}" for flag in page.flags)
    yield from describe_skipped(result.inputs)
    if out:
        yield f"Read {count(len(result), 'line')} in {count(result.inputs.used, 'file')}."
        yield f"Wrote {out}"


@command(_describe_predictions)
@click.argument("model", type=PATH)
@click.argument("pictures", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option(
    "--out",
    metavar="FILE",
    type=PATH,
    help="Write .csv or .json; for text also .txt, ALTO .xml or a folder; for voices .png, .jpg or a folder.",
)
@click.option(
    "--copy-to", metavar="DIR", type=PATH, help="Copy the pictures into one folder a label, and unsure ones apart."
)
@click.option("--box", metavar="L,T,R,B", multiple=True, help="Place points in this box.  [default: find the subjects]")
@click.option("--boxes", metavar="LABELS", type=PATH, help="Take each picture's boxes from these labels.")
@click.option(
    "--draw", metavar="DIR|FILE", type=PATH, help="Write copies of the pictures and videos with the points drawn."
)
@click.option(
    "--layout", type=click.Choice(["line", "page"]), help="What each picture of text is.  [default: as it looks]"
)
@overwrite_option
def predict(box: tuple[str, ...], boxes: str | None, **arguments: Any) -> Predictions[Any]:
    """Run MODEL, a run folder or its model.onnx, on files and folders: pictures, videos, PDFs or recordings."""
    if box and boxes:
        raise keenlens.UsageError("Give either --box or --boxes.")
    given: Any = [text.split(",") for text in box] or boxes
    model = keenlens.load(arguments.pop("model"))
    if model.task == "voice":
        arguments["out"] = arguments["out"] or _FACES_FOLDER
    return keenlens.predict(model, boxes=given, **arguments)


def _describe_scores(evaluation: Evaluation) -> Iterator[str]:
    yield from describe_evaluation(evaluation)
    if page := evaluation.details.get("report"):
        yield f"Report: {page}"


@command(_describe_scores)
@click.argument("model", type=PATH)
@click.argument("data", type=PATH)
def evaluate(**arguments: Any) -> Evaluation:
    """Score MODEL on the labelled pictures in DATA, or discovered neurons on one concept beside distractors/."""
    return keenlens.evaluate(**arguments)


@command(lambda served: [f"Answered {count(served.answered, 'request')}."])
@click.argument("model", type=PATH)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in, with no password."
)
@click.option(
    "--port", default=8000, type=click.IntRange(0, 65535), metavar="N", help="0 is any free one.  [default: 8000]"
)
def serve(**arguments: Any) -> Served:
    """Put MODEL behind HTTP, with a page to try it on."""
    return keenlens.serve(**arguments)


COMMANDS = (predict, evaluate, serve)
