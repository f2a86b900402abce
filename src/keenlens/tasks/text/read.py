"""Reading transcriptions."""

from keenlens.datasets import Origin
from keenlens.datasets.text import LineSet, read_lines
from keenlens.errors import DataError, UsageError


def read(origin: Origin) -> LineSet:
    if origin.group_by:
        raise UsageError('Lines are not grouped by folders. Name the groups in a table\'s column "group".')
    labels = read_lines(origin.data)
    if origin.test is None:
        return labels
    test = read_lines(origin.test)
    if not any(line.usable for line in test.lines):
        raise DataError(f"{test.source}: has no transcribed lines to test on. Give some, or leave --test out.")
    return labels.with_test(test)
