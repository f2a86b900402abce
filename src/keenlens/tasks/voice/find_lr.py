"""The range test for the paper's voice encoder."""

from contextlib import closing

from keenlens.datasets.voice import ClipSet
from keenlens.features.cache import Cache
from keenlens.tasks.voice.faces import PretrainedEncoder
from keenlens.tasks.voice.landmarks import open_landmarker
from keenlens.tasks.voice.recipes import SPEECH2FACE, choose_recipe
from keenlens.tasks.voice.study import study_clips
from keenlens.tasks.voice.tuned import range_test
from keenlens.training.history import RangeTest
from keenlens.training.options import Options


def find_lr(labels: ClipSet, options: Options) -> RangeTest:
    recipe = choose_recipe(options) or SPEECH2FACE
    with closing(Cache()) as store:
        study = study_clips(labels, open_landmarker(None), PretrainedEncoder(), store)
    return range_test(study, recipe, options.seed)
