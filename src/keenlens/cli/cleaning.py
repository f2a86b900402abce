"""The commands that gather and clean pictures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import keenlens
from keenlens.cli.terminal import command, group_option, overwrite_option, run_option, task_option, test_option
from keenlens.downloads import Fetched, Limits
from keenlens.wording import command_line, count

if TYPE_CHECKING:
    from keenlens.results import Audit, Reviewed

_MOST_FINDINGS = 10


def _describe_fetched(fetched: Fetched) -> Iterator[str]:
    reasons = ", ".join(f"{reason.replace('_', ' ')} {number:,}" for reason, number in fetched.reasons.items())
    saved = f"Saved {count(fetched.saved, 'picture')} in {fetched.folder}"
    yield f"{saved}, and skipped {fetched.skipped:,} ({reasons})." if reasons else f"{saved}."
    yield f"Record: {fetched.record}"
    if fetched.saved:
        yield f"Next:   {command_line(['check', fetched.folder])}"


def _describe_audit(audit: "Audit") -> Iterator[str]:
    yield from (f"{finding.message} {', '.join(finding.paths[:3])}" for finding in audit.findings[:_MOST_FINDINGS])
    yield from (f"Note: {note}" for note in audit.notes)
    yield audit.verdict
    yield f"Report: {audit.report}"
    if audit.findings:
        yield f"Next:   {command_line(['review', audit.folder])}"


def _describe_review(reviewed: "Reviewed") -> Iterator[str]:
    yield f"{count(reviewed.corrected, 'picture')} with corrections in {reviewed.corrections}."
    yield f"Next: {command_line(['train', *reviewed.data_arguments])}"


@command(_describe_fetched)
@click.argument("lists", metavar="LIST...", nargs=-1, required=True)
@click.option("--out", metavar="DIR", required=True, help="Gets one folder a class. A second run resumes.")
@click.option("--allow-private", is_flag=True, help="Also download from this machine and private networks.")
@click.option("--timeout", default=Limits.timeout, show_default=True, help="Seconds for one whole download.")
@click.option("--max-megabytes", default=Limits.max_megabytes, show_default=True, help="The largest picture.")
@click.option("--per-host", default=Limits.per_host, show_default=True, help="Downloads at once from one host.")
@click.option("--retries", default=Limits.retries, show_default=True, help="Further tries after a passing failure.")
def fetch(**arguments: Any) -> Fetched:
    """Download pictures from one list of URLs a class, or a table of URLs and labels."""
    return keenlens.fetch(**arguments)


@command(_describe_audit)
@click.argument("data")
@run_option
@test_option
@task_option
@group_option
@overwrite_option
def check(**arguments: Any) -> "Audit":
    """Find broken files, duplicates, leaks, suspect labels and odd pictures in DATA."""
    return keenlens.check(**arguments)


@command(_describe_review)
@click.argument("data", metavar="DATA|RUN")
@task_option
@click.option("--model", metavar="RUN", help="A keypoint model that proposes points.  [default: RUN's own]")
@group_option
@click.option("--port", default=0, type=click.IntRange(0, 65535), metavar="N", help="[default: any free one]")
@click.option("--browser/--no-browser", default=True, help="Open the page.  [default: open it]")
def review(**arguments: Any) -> "Reviewed":
    """Keep, drop and label pictures, or place points, on a local page. No file is moved or deleted."""
    return keenlens.review(**arguments)


COMMANDS = (fetch, check, review)
