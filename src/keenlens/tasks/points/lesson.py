"""What a keypoint model is asked to learn."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from keenlens.audit.partition import Partition, plan_partition
from keenlens.datasets.points import PointSet
from keenlens.errors import DataError, UsageError
from keenlens.tasks.points.framing import Framing, plan_framing
from keenlens.tasks.points.layout import choose_points
from keenlens.tasks.points.recipes import PointsRecipe, choose_recipe
from keenlens.tasks.points.shapes import turn_spread
from keenlens.tasks.points.study import Study, study_points
from keenlens.tasks.points.symmetry import UPRIGHT_DEGREES
from keenlens.training.earlier import Earlier, read_earlier
from keenlens.training.options import Options
from keenlens.wording import listing

# A large set is passed through fewer times, so that the default takes about a minute or one epoch.
_ENOUGH_VIEWS = 20_000


@dataclass(frozen=True)
class Lesson:
    """`chosen` are the places of the points to learn, among the labels'."""

    study: Study
    partition: Partition
    recipe: PointsRecipe
    chosen: list[int]
    earlier: Earlier[PointsRecipe] | None = None
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [self.study.labels.names[place] for place in self.chosen]

    @cached_property
    def points(self) -> np.ndarray:
        """[n, chosen, 2]."""
        return self.study.points[:, self.chosen]

    def rows_of(self, scenes: np.ndarray) -> np.ndarray:
        """The subjects in these pictures that have a chosen point."""
        rows = self.study.rows_of(scenes)
        return rows[~np.isnan(self.points[rows]).all((1, 2))]

    @cached_property
    def training(self) -> np.ndarray:
        return self.rows_of(self.partition.training)

    @cached_property
    def framing(self) -> Framing:
        return plan_framing(self.study, self.training, self.chosen, self.recipe)

    @cached_property
    def mirror(self) -> np.ndarray | None:
        """Partners among the chosen points. None if mirroring is off, or would need a point that is not chosen."""
        partners = self.study.mirror if self.recipe.mirror else None
        if partners is None or set(partners[self.chosen]) != set(self.chosen):
            return None
        return np.searchsorted(self.chosen, partners[self.chosen])

    @cached_property
    def augment(self) -> str:
        if self.recipe.augment != "auto":
            return self.recipe.augment
        return "any-way-up" if turn_spread(self.study.points[self.training]) > UPRIGHT_DEGREES else "upright"

    @property
    def finds(self) -> bool:
        return self.recipe.finder > 0 and self.recipe.crop == "box"

    @property
    def single(self) -> bool:
        """Whether every picture has one subject and no box, so that a new one is taken to have exactly one too."""
        lone = len(self.study.scene_of) == len(set(self.study.scene_of)) == len(self.study.scenes)
        return self.framing.whole or (lone and not self.study.boxed.any())


def plan_lesson(labels: PointSet, options: Options) -> Lesson:
    earlier = read_earlier(options.from_run, "points", PointsRecipe)
    recipe = choose_recipe(options, earlier.recipe if earlier else None)
    study = study_points(labels)
    seen = set(earlier.metadata.trained_on) if earlier else set()
    partition = plan_partition(study.pool, recipe.validation, recipe.most_validation, seen, options.seed)
    wanted = options.points or (["nose"] if options.recipe == "nose-cnn" and study.face else [])
    asked = choose_points(labels.names, wanted, study.face)
    taught = ~np.isnan(study.points[study.rows_of(partition.training), :, 0]).all(0)
    if not (chosen := [place for place in asked if taught[place]]):
        raise DataError(f"{labels.source}: no training picture has the points to learn. Label some.")
    if recipe.crop == "box" and not recipe.finder and not study.boxed.all():
        raise UsageError(f"{labels.source}: has subjects without boxes, so the model needs a finder. Leave it on.")
    if recipe.head == "heat-maps" and "epochs" not in options.settings:
        recipe = replace(recipe, epochs=int(np.clip(_ENOUGH_VIEWS // len(study.scene_of), 1, recipe.epochs)))
    untaught = [labels.names[place] for place in asked if not taught[place]]
    notes = [f"No training picture has {listing(untaught)}, so the model leaves that out."] if untaught else []
    return Lesson(study, partition, recipe, chosen, earlier, (*labels.notes, *partition.notes, *notes))
