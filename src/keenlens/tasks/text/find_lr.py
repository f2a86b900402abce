"""The range test for a reader."""

from keenlens.datasets.text import LineSet
from keenlens.tasks.text.fitting import range_test
from keenlens.tasks.text.lesson import plan_lesson
from keenlens.training.history import RangeTest
from keenlens.training.options import Options


def find_lr(labels: LineSet, options: Options) -> RangeTest:
    return range_test(plan_lesson(labels, options), options.seed)
