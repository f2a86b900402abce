"""Reading point labels."""

from dataclasses import replace

from keenlens.datasets import Origin
from keenlens.datasets.points import PointSet, read_points, require_same_layout
from keenlens.datasets.samples import hold_out
from keenlens.errors import UsageError


def read(origin: Origin) -> PointSet:
    """With a test set, that is the held-out part (its own test split, if it has one), and all else trains."""
    if origin.group_by:
        raise UsageError('Points are not grouped by folders. Name the groups in a table\'s column "group".')
    labels = read_points(origin.data)
    if origin.test is None:
        return labels
    test = read_points(origin.test)
    require_same_layout(labels.names, test)
    return replace(
        labels,
        scenes=hold_out(labels.scenes, test.with_names(labels.names).scenes, test.held_out_split),
        skipped=labels.skipped + test.skipped,
        notes=labels.notes + test.notes,
        test_source=test.source,
    )
