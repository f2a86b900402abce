"""The commands that gather, make and clean pictures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import keenlens
from keenlens.cli.terminal import (
    PATH,
    command,
    describe_skipped,
    group_option,
    overwrite_option,
    run_option,
    seed_option,
    task_option,
    test_option,
)
from keenlens.downloads import Fetched, Limits
from keenlens.wording import command_line, count

if TYPE_CHECKING:
    from keenlens.results import Audit, Reviewed, Synthesised

_MOST_FINDINGS = 10


def _describe_fetched(fetched: Fetched) -> Iterator[str]:
    reasons = ", ".join(f"{reason.replace('_', ' ')} {number:,}" for reason, number in fetched.reasons.items())
    saved = f"Saved {count(fetched.saved, 'picture')} in {fetched.folder}"
    yield f"{saved}, and skipped {fetched.skipped:,} ({reasons})." if reasons else f"{saved}."
    yield f"Record: {fetched.record}"
    if fetched.saved:
        yield f"Next:   {command_line(['check', fetched.folder])}"


def _describe_audit(audit: Audit) -> Iterator[str]:
    yield from (f"{finding.message} {', '.join(finding.paths[:3])}" for finding in audit.findings[:_MOST_FINDINGS])
    yield from (f"Note: {note}" for note in audit.notes)
    yield audit.verdict
    yield f"Report: {audit.report}"
    if audit.findings and audit.fixable:
        yield f"Next:   {command_line(['review', audit.folder])}"


def _describe_review(reviewed: Reviewed) -> Iterator[str]:
    decided = "labels" if reviewed.corrections.suffix == ".csv" else "corrections"
    yield f"{count(reviewed.corrected, 'picture')} with {decided} in {reviewed.corrections}."
    yield f"Next: {command_line(['train', *reviewed.data_arguments])}"


def _describe_synthesised(made: Synthesised) -> Iterator[str]:
    yield from describe_skipped(made.inputs)
    yield from (f"Note: {note}" for note in made.notes)
    yield f"Wrote {', '.join(count(number, f'{split} line') for split, number in made.lines.items())} in {made.folder}."
    yield f"Next: {command_line(['train', made.folder])}"


@command(_describe_fetched)
@click.argument("lists", metavar="LIST...", nargs=-1, required=True, type=PATH)
@click.option("--out", metavar="DIR", type=PATH, required=True, help="Gets one folder a class. A second run resumes.")
@click.option("--allow-private", is_flag=True, help="Also download from this machine and private networks.")
@click.option("--timeout", default=Limits.timeout, show_default=True, help="Seconds for one whole download.")
@click.option("--max-megabytes", default=Limits.max_megabytes, show_default=True, help="The largest picture.")
@click.option("--per-host", default=Limits.per_host, show_default=True, help="Downloads at once from one host.")
@click.option("--retries", default=Limits.retries, show_default=True, help="Further tries after a passing failure.")
def fetch(**arguments: Any) -> Fetched:
    """Download pictures from one list of URLs a class, or a table of URLs and labels."""
    return keenlens.fetch(**arguments)


@command(_describe_audit)
@click.argument("data", type=PATH)
@run_option
@test_option
@task_option
@group_option
@overwrite_option
def check(**arguments: Any) -> Audit:
    """Find broken files, duplicates, leaks, suspect labels and odd pictures in DATA."""
    return keenlens.check(**arguments)


@command(_describe_review)
@click.argument("data", metavar="DATA|RUN", type=PATH)
@task_option
@click.option("--model", metavar="RUN", type=PATH, help="A model that proposes points or text.  [default: RUN's own]")
@group_option
@click.option("--port", default=0, type=click.IntRange(0, 65535), metavar="N", help="[default: any free one]")
@click.option("--browser/--no-browser", default=True, help="Open the page.  [default: open it]")
def review(**arguments: Any) -> Reviewed:
    """Keep, drop and label pictures, place points, type text or name concepts on a local page. No picture is moved."""
    return keenlens.review(**arguments)


@command(_describe_synthesised)
@click.argument("source", metavar="GLYPHS|FONTS", type=PATH)
@click.option(
    "--out", metavar="DIR", type=PATH, required=True, help="Gets train/, val/ and test/, each with labels.csv."
)
@click.option("--count", default=1000, show_default=True, help="Training lines. train draws fresh ones besides.")
@click.option("--test-count", type=int, help="Lines from the test glyphs.  [default: as many, up to 1000]")
@click.option("--length", metavar="N|LEAST-MOST", help="Characters or words a line.  [default: 9 characters or 1 word]")
@click.option("--words", metavar="FILE", type=PATH, help="Print rows of this list, not random characters.")
@click.option("--alphabet", default="", metavar="TEXT", help="[default: every glyph; for fonts, 0-9, a-z and A-Z]")
@click.option("--height", type=int, metavar="PX", help="[default: the glyphs' own; for fonts, 48]")
@click.option("--blur", default=0.0, metavar="PX", help="Blur by a random Gaussian of up to this deviation.")
@click.option("--noise", default=0.0, metavar="SHARE", help="Add noise of up to this share of white, such as 0.1.")
@click.option("--distort", default=0.0, metavar="SHARE", help="Bend the lines, from 0 to 1.")
@seed_option
@overwrite_option
def synth(**arguments: Any) -> Synthesised:
    """Make labelled lines of text from MNIST's idx files, one folder a character, or fonts."""
    return keenlens.synth(**arguments)


COMMANDS = (fetch, synth, check, review)
