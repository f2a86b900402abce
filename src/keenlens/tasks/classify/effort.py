"""Looking only as closely as the data needs."""

import zlib
from collections.abc import Sequence

import numpy as np

from keenlens.audit.groups import find_groups
from keenlens.datasets import Sample
from keenlens.datasets.samples import class_names, encode_labels
from keenlens.datasets.splits import balanced_sample
from keenlens.features.library import Library
from keenlens.features.looks import GLANCE, STANDARD, Look
from keenlens.tasks.classify.head import Settings, fit_head

# Below these a pilot cannot tell the looks apart, and would save under a second.
_LEAST_PICTURES = 200
_LEAST_OF_A_CLASS = 10
# A glance is tried only on a set that is easy, and kept only if it changes next to no answer.
_MOST_PILOT_ERROR = 0.1
_LEAST_AGREEMENT = 0.98


def choose_look(samples: Sequence[Sample], library: Library) -> Look:
    """Decide on a pilot of the labelled training `samples`."""
    classes = class_names(samples)
    # An order that ignores the folders, so that relabelling a few pictures leaves the pilot nearly the same.
    samples = sorted(samples, key=lambda sample: zlib.crc32(sample.path.name.encode(errors="replace")))
    targets = encode_labels([sample.labels for sample in samples], classes)
    if len(samples) < _LEAST_PICTURES or (targets.sum(1) != 1).any() or targets.sum(0).min() < _LEAST_OF_A_CLASS:
        return STANDARD
    rows = balanced_sample(targets, int(np.clip(len(samples) // 4, 90, 600)), seed=0)
    pilot = {samples[row].path: samples[row] for row in rows}
    close = library.survey(list(pilot), STANDARD, hold_pixels=True)
    if len(close.paths) < len(pilot) / 2:
        return STANDARD
    targets = encode_labels([pilot[path].labels for path in close.paths], classes)
    groups = find_groups(close, [pilot[path].group for path in close.paths], library).numbers
    guesses = fit_head(close.features, targets, groups, Settings()).held_out.argmax(1)
    if np.mean(guesses != targets.argmax(1)) > _MOST_PILOT_ERROR:
        return STANDARD
    glanced = library.survey(close.paths, GLANCE)
    quick_guesses = fit_head(glanced.features, targets, groups, Settings()).held_out.argmax(1)
    return GLANCE if np.mean(quick_guesses == guesses) >= _LEAST_AGREEMENT else STANDARD
