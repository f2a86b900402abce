"""Reading transcriptions."""

from dataclasses import replace

from keenlens.datasets import Origin
from keenlens.datasets.samples import hold_out
from keenlens.datasets.text import LineSet, read_lines
from keenlens.errors import DataError, UsageError


def read(origin: Origin) -> LineSet:
    """With a test set, that is the held-out part (its own test split, if it has one), and all else trains."""
    if origin.group_by:
        raise UsageError('Lines are not grouped by folders. Name the groups in a table\'s column "group".')
    labels = read_lines(origin.data)
    if origin.test is None:
        return labels
    test = read_lines(origin.test)
    if not any(line.usable for line in test.lines):
        raise DataError(f"{test.source}: has no transcribed lines to test on. Give some, or leave --test out.")
    lines = hold_out(labels.lines, test.lines, test.held_out_split)
    return replace(
        labels,
        lines=lines,
        skipped=labels.skipped + test.skipped,
        notes=labels.notes + test.notes,
        test_source=test.source,
    )
