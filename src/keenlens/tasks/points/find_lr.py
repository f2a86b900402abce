"""The range test for a placer."""

from keenlens.datasets.points import PointSet
from keenlens.tasks.points.fitting import plan_job, range_test
from keenlens.tasks.points.lesson import plan_lesson
from keenlens.training.history import RangeTest
from keenlens.training.options import Options


def find_lr(labels: PointSet, options: Options) -> RangeTest:
    lesson = plan_lesson(labels, options)
    return range_test(plan_job(lesson, lesson.training, len(lesson.training), options))
