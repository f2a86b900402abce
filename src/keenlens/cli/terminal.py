"""What every command shares: `--json`, exit statuses, and results as text."""

import functools
import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from keenlens.errors import KeenlensError, UsageError
from keenlens.training import team
from keenlens.wording import count

if TYPE_CHECKING:
    from keenlens.results import Comparison, Evaluation, Inputs

_MOST_SKIPPED = 5
_MOST_SETTINGS = 4
_CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]")

# Only so that a shell completes file names. Each job checks its own paths.
PATH = click.Path(readable=False)

overwrite_option = click.option("--overwrite", is_flag=True, help="Replace what --out already holds.")
run_option = click.option(
    "--out", metavar="RUN", type=PATH, help="The folder to write.  [default: a new one under runs/]"
)
test_option = click.option("--test", metavar="DATA", type=PATH, help="Held-out pictures, if DATA has no test split.")
seed_option = click.option("--seed", default=0, show_default=True, help="Seeds every random choice.")
task_option = click.option(
    "--task", metavar="NAME", help="classify, points, text or voice.  [default: as the labels are]"
)
group_option = click.option(
    "--group-by",
    type=click.Choice(["subfolder", "parent"]),
    help="Keep each site or patient on one side of a split: CLASS/GROUP/ (subfolder) or GROUP/CLASS/ (parent).",
)


def _read_settings(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for name, equals, value in (text.partition("=") for text in given):
        if not equals:
            raise click.BadParameter(f'"{name}" has no value. Write it as NAME=VALUE.')
        settings[name] = f"{settings[name]},{value}" if name in settings else value
    return settings


def settings_option(purpose: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option("--set", "settings", metavar="NAME=VALUE", multiple=True, callback=_read_settings, help=purpose)


def recipe_options(job: Callable[..., Any]) -> Callable[..., Any]:
    options = (
        task_option,
        click.option(
            "--recipe",
            metavar="NAME",
            help="finetune or resnet; for points, nose-cnn, face-cnn or resnet18; for text, digit-lstm; "
            "for voices, speech2face.",
        ),
        settings_option("Override a recipe's setting. In train, values separated by commas make a sweep."),
        click.option("--from", "from_run", metavar="RUN", type=PATH, help="Start from an earlier run."),
        seed_option,
    )
    return functools.reduce(lambda decorated, option: option(decorated), reversed(options), job)


def command(describe: Callable[[Any], Iterable[str]]) -> Callable[[Callable[..., Any]], click.Command]:
    """Make a command of a function that returns a result. `describe` gives its lines when `--json` is off."""

    def decorate(job: Callable[..., Any]) -> click.Command:
        @functools.wraps(job)
        def run(*, as_json: bool, **arguments: Any) -> None:
            log, handler = logging.getLogger("keenlens"), _ToStandardError()
            log.setLevel(logging.WARNING if team.rank() else logging.INFO)
            log.addHandler(handler)
            try:
                result = job(**arguments)
            except KeenlensError as error:
                say(f"Error: {error}", error=True)
                if as_json:
                    click.echo(json.dumps({"error": str(error)}))
                raise SystemExit(2 if isinstance(error, UsageError) else 1) from error
            finally:
                log.removeHandler(handler)
            if team.rank():
                return
            for line in [json.dumps(result.to_dict())] if as_json else describe(result):
                say(line)

        made = click.command()(run)
        made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."))
        return made

    return decorate


def describe_evaluation(evaluation: Evaluation) -> Iterator[str]:
    yield from describe_skipped(evaluation.inputs)
    yield from (f"Note: {note}" for note in evaluation.notes)
    yield evaluation.verdict


def describe_comparison(comparison: Comparison) -> Iterator[str]:
    for name, scores in comparison.scores.items():
        results = ", ".join(f"{kind} {score}" for kind, score in scores.items()) or "no score"
        differing = [f"{key}={value}" for key, value in comparison.settings[name].items() if value is not None]
        yield f"{name}: {results}  {' '.join(differing[:_MOST_SETTINGS])}{' ...' * (len(differing) > _MOST_SETTINGS)}"
    yield from (difference.verdict for difference in comparison.differences)
    yield f"Comparison: {comparison.report}"


def describe_skipped(inputs: Inputs) -> Iterator[str]:
    if inputs.skipped:
        yield f"Used {count(inputs.used, inputs.noun)} and skipped {len(inputs.skipped):,}:"
        yield from (f"  {entry.path}: {entry.reason}" for entry in inputs.skipped[:_MOST_SKIPPED])
    if len(inputs.skipped) > _MOST_SKIPPED:
        yield f"  and {len(inputs.skipped) - _MOST_SKIPPED:,} more, which --json lists."


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), error=True)


def say(line: str, *, error: bool = False) -> None:
    """File names and labels cannot steer the terminal."""
    click.echo(_CONTROLS.sub(lambda match: ascii(match[0])[1:-1], line), err=error)
