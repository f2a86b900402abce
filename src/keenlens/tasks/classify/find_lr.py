"""The range test for a classifier's network."""

from keenlens.datasets import Dataset
from keenlens.features.library import Library
from keenlens.tasks.classify.earlier import read_earlier
from keenlens.tasks.classify.lesson import plan_lesson
from keenlens.tasks.classify.partition import require_partition
from keenlens.tasks.classify.recipes import choose_recipe
from keenlens.tasks.classify.tuning import plan_job, range_test
from keenlens.training.history import RangeTest
from keenlens.training.options import Options


def find_lr(dataset: Dataset, options: Options) -> RangeTest:
    earlier = read_earlier(options.from_run) if options.from_run else None
    recipe = choose_recipe(options, earlier, fallback="finetune")
    assert recipe is not None
    with Library() as library:
        lesson = plan_lesson(dataset, library, options, earlier, glance=True)
    return range_test(plan_job(lesson, require_partition(lesson, options.seed), recipe, options))
