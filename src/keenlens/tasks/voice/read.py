"""Reading clips of people talking."""

from keenlens.datasets import Origin
from keenlens.datasets.voice import ClipSet, read_clips
from keenlens.errors import UsageError


def read(origin: Origin) -> ClipSet:
    if origin.group_by:
        raise UsageError("Clips are always grouped by speaker. Leave --group-by out.")
    clips = read_clips(origin.data)
    return clips.with_test(read_clips(origin.test)) if origin.test else clips
