"""Spending a budget of minutes where it helps: closer frozen looks first, then a network."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from keenlens.datasets.splits import in_several_groups
from keenlens.errors import TrainingError
from keenlens.features.library import Library
from keenlens.features.looks import STANDARD, Look
from keenlens.model.runtime import Session
from keenlens.progress import core_count, log
from keenlens.tasks.classify import spots
from keenlens.tasks.classify.calibration import calibrate
from keenlens.tasks.classify.fitting import FOLDS, Fit, best_of, fit_frozen, fit_on
from keenlens.tasks.classify.frozen import Front, FrozenClassifier
from keenlens.tasks.classify.lesson import Lesson
from keenlens.tasks.classify.partition import Partition, plan_partition
from keenlens.tasks.classify.settings import ClassifierRecipe
from keenlens.tasks.classify.symmetry import choose_augmentation
from keenlens.tasks.classify.tuned import Tuned, describe_training, tune
from keenlens.training.networks import first_filters
from keenlens.training.options import Options
from keenlens.training.recipe import Rate

_ZOOM = 2.5
_MOST_MARKED_CLASSES = 8
# A network needs this long to be worth starting, and this many validation mistakes to show that it is better.
_LEAST_NETWORK_SECONDS = 20
_LEAST_MISTAKES = 2.5
# If a network's own loss is this many times the frozen classifier's, a blend with it leads only by luck.
_MOST_LAG = 1.25
# It learns faster than ResNet-18 in a third of the file. With more epochs it only learns the pictures by heart.
_NETWORK = ClassifierRecipe(
    network="mobilenetv3_large_100.ra_in1k", batch=16, rate=Rate(3e-4, 2e-3), keep="last", most_epochs=24
)


@dataclass
class _Ladder:
    """Every choice is made on the `choosing` rows, so a network's held-out pictures take no part in any."""

    lesson: Lesson
    library: Library
    options: Options
    choosing: np.ndarray
    classifiers: list[FrozenClassifier] = field(default_factory=list)
    looks: dict[str, Look] = field(default_factory=dict)
    tried: list[dict[str, Any]] = field(default_factory=list)
    fitting_seconds: list[float] = field(default_factory=list)

    @property
    def best(self) -> FrozenClassifier:
        return best_of(self.classifiers)

    @property
    def finishing_seconds(self) -> float:
        """What scoring the frozen classifiers and writing the run will take."""
        return 2 + sum(self.fitting_seconds) * (1.5 if self.lesson.holdout.split else FOLDS + 1.5)

    def add(self, front: Front) -> None:
        started = time.monotonic()
        classifier = fit_on(self.lesson, front, self.choosing)
        self.fitting_seconds.append(time.monotonic() - started)
        self.classifiers.append(classifier)
        self.note(front.name, self.mistakes(classifier).mean(), classifier.loss)

    def note(self, name: str, error: float, loss: float) -> None:
        self.tried.append({"name": name, "error": float(error), "loss": loss if np.isfinite(loss) else None})
        log.info(f"Tried {name}: {error:.1%} wrong in validation")

    def mistakes(self, classifier: FrozenClassifier) -> np.ndarray:
        """bool, for the choosing rows."""
        targets = self.lesson.targets[self.choosing]
        return _wrong(
            classifier.decision.calibration.probabilities(classifier.head.held_out[: len(targets)]),
            targets,
            self.lesson,
        )

    def climb(self) -> None:
        study, targets = self.lesson.study, self.lesson.targets[self.choosing]
        side = np.median([min(facts.width, facts.height) for facts in study.survey.facts])
        seconds_a_cost = (
            _seconds_a_picture(self.library, study.survey.look) * len(study.samples) / study.survey.look.cost
        )

        def attempt(cost: float, share: float, make: Callable[[], Front]) -> None:
            affordable = cost * seconds_a_cost < share * (self.options.seconds_left - 2 * self.finishing_seconds)
            if affordable and self.mistakes(self.best).any():
                self.add(make())

        def look_through(look: Look, share: float) -> None:
            def make() -> Front:
                survey = self.library.survey(study.survey.paths, look)
                survey.require_all()
                self.looks[(front := Front.of(survey, self.library)).name] = look
                return front

            if look not in self.looks.values():
                attempt(look.cost, share, make)

        self.looks[self.classifiers[0].front.name] = study.survey.look
        look_through(STANDARD, 0.8)
        # Where the standard look is little better than guessing, what tells the classes apart may be too small for it.
        guessing = calibrate(np.zeros(targets.shape), targets, study.multi_label).loss
        if side >= spots.SIDE / 2 and targets.shape[1] <= _MOST_MARKED_CLASSES and self.best.loss > 0.5 * guessing:
            attempt(spots.COST * STANDARD.cost, 0.8, lambda: spots.spot_front(study, self.library, self.choosing))
        if self.best.front.name not in self.looks:
            return
        if side >= 1.5 * STANDARD.side:
            look_through(Look(STANDARD.side, _ZOOM), 0.4)
        for size in (224, 336, 448):
            best = self.looks[self.best.front.name]
            if side > 0.75 * size and best.zoom == 1 and best.side >= size - 112:
                look_through(Look(size), 0.4)
        best = self.looks[self.best.front.name]
        look_through(replace(best, views=4 if best.zoom > 1 else 2), 0.3)

    def network_recipe(self) -> ClassifierRecipe:
        look = self.looks[self.best.front.name]
        augment = choose_augmentation(self.lesson, self.library, self.choosing)
        views = {"none": 1, "any-way-up": 8}.get(augment, 2)
        size = 112 if look.zoom > 1 else min(max(look.side - 56, 160), 320)
        return replace(_NETWORK, size=size, zoom=look.zoom, augment=augment, views=views)

    def wins(self, tuned: Tuned, partition: Partition) -> bool:
        """Whether a network, blended with the best frozen classifier, beats that classifier alone."""
        targets, multi_label = self.lesson.targets[partition.validation], self.lesson.study.multi_label
        blend, recipe = tuned.decision.calibration, tuned.trained.recipe
        wrong = _wrong(blend.probabilities(tuned.validation_scores), targets, self.lesson)
        self.note(f"{recipe.network} at {recipe.size} px, blended with the best above", wrong.mean(), blend.loss)
        rival = calibrate(self.best.head.held_out[partition.validation_places], targets, multi_label).loss
        return blend.loss < rival and calibrate(tuned.own_scores, targets, multi_label).loss < _MOST_LAG * rival

    def why_no_network(self, partition: Partition | None) -> str | None:
        if partition is None:
            return "there are too few groups to validate one"
        if self.best.front.name not in self.looks:
            return "the marks are too small for one"
        if self.mistakes(self.best).mean() * len(partition.validation) < _LEAST_MISTAKES:
            return "too few mistakes are left for validation to show that one is better"
        if self.options.seconds_left - self.finishing_seconds < _LEAST_NETWORK_SECONDS:
            return "too little time was left"
        return None


def fit_within(lesson: Lesson, library: Library, options: Options, folder: Path) -> Fit:
    """Ship whatever validates best. Ctrl-C moves on to that at once."""
    partition, study = plan_partition(lesson, options.seed), lesson.study
    ladder = _Ladder(
        lesson, library, options, partition.learned(len(study.samples)) if partition else lesson.holdout.fitted
    )
    ladder.add(Front.of(study.survey, library))
    details: dict[str, Any] = {"tried": ladder.tried}
    filters = None
    try:
        if in_several_groups(lesson.targets[ladder.choosing], study.groups.numbers[ladder.choosing]).any():
            ladder.climb()
            obstacle = ladder.why_no_network(partition)
        else:
            obstacle = "there are too few groups to validate one"
        note = f"No network was trained, as {obstacle}."
        if partition and not obstacle:
            tuned = tune(
                lesson, partition, ladder.network_recipe(), options, folder, ladder.best, ladder.finishing_seconds
            )
            if ladder.wins(tuned, partition):
                fit = tuned.answer(lesson, partition)
                return replace(fit, details={**fit.details, **details})
            details, filters = details | describe_training(tuned.trained), first_filters(tuned.trained.network)
            note = "A network was trained, but did not beat frozen features on the same validation pictures."
    except TrainingError:
        note = "A network was tried, but its training diverged."
    except KeyboardInterrupt:
        note = "Training was interrupted, so this is the best model so far."
    fit = fit_frozen(lesson, [classifier.front for classifier in ladder.classifiers], options.seed)
    return replace(fit, notes=(*fit.notes, note), details=details, filters=filters)


def _wrong(probabilities: np.ndarray, targets: np.ndarray, lesson: Lesson) -> np.ndarray:
    if lesson.study.multi_label:
        return ((probabilities > 0.5) != targets).any(1)
    return probabilities.argmax(1) != targets.argmax(1)


def _seconds_a_picture(library: Library, look: Look) -> float:
    """Timed afresh, as the first look may have come from the cache. Decoding is allowed a third on top."""
    session, blank = Session(library.backbone(look)), np.zeros((look.least_side, look.least_side, 3), np.uint8)
    session.run(blank)
    started = time.perf_counter()
    for _ in range(3):
        session.run(blank)
    return 1.33 * (time.perf_counter() - started) / 3 / core_count()
