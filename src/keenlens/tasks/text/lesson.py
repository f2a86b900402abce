"""What a reader is asked to learn."""

from dataclasses import dataclass

import numpy as np

from keenlens.audit.partition import Partition, plan_partition
from keenlens.datasets.text import LineSet, read_lines
from keenlens.errors import DataError
from keenlens.results import Skipped
from keenlens.tasks.text.framing import MARGIN, STRIDE, Framing, are_photos, plan_framing
from keenlens.tasks.text.plans import Plan, find_plan, held_out_beside
from keenlens.tasks.text.press import Press
from keenlens.tasks.text.recipes import TextRecipe, choose_recipe, pace, suit_to_data
from keenlens.tasks.text.script import Script
from keenlens.tasks.text.study import Study, study_lines
from keenlens.training.earlier import Earlier, read_earlier
from keenlens.training.options import Options
from keenlens.wording import count

_MOST_VALIDATION = 200
# With this many characters to learn from, lines are not few.
_PLENTY = 100_000


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """`training` and `validation` are rows of the study. If it `admits` the second, they are learned from at the end.

    A `press` draws fresh lines.
    """

    study: Study
    partition: Partition
    training: np.ndarray
    validation: np.ndarray
    admits: bool
    recipe: TextRecipe
    script: Script
    framing: Framing
    photos: bool
    press: Press | None
    earlier: Earlier[TextRecipe] | None
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]


def plan_lesson(labels: LineSet, options: Options) -> Lesson:
    earlier = read_earlier(options.from_run, "text", TextRecipe)
    recipe, plan = choose_recipe(options, earlier.recipe if earlier else None), find_plan(labels.source)
    if plan and not labels.held_out_split and (sibling := held_out_beside(labels.source)):
        # Synthetic training lines share their glyphs, so none of them can be held out fairly.
        labels = labels.with_test(read_lines(sibling))
    study = study_lines(labels)
    seen = earlier.metadata.trained_on if earlier else ()
    partition = plan_partition(study.pool, recipe.validation, _MOST_VALIDATION, seen, options.seed)
    return arrange_lesson(study, partition, recipe, options, plan if recipe.fresh else None, earlier)


def arrange_lesson(
    study: Study,
    partition: Partition,
    recipe: TextRecipe,
    options: Options,
    plan: Plan | None = None,
    earlier: Earlier[TextRecipe] | None = None,
) -> Lesson:
    learned, notes = np.flatnonzero(partition.training | partition.validation), [*study.labels.notes, *partition.notes]
    press = None
    try:
        press = Press.of(plan, "train") if plan else None
    except DataError as error:
        notes.append(f"No fresh lines were drawn. {error}")
    script = Script.of([*(study.texts[row] for row in learned), press.alphabet if press else ""])
    photos = are_photos(study, learned)
    few = sum(len(study.texts[row]) for row in learned) < _PLENTY and not press
    recipe = suit_to_data(recipe, options, len(script.alphabet), few=few, photos=photos)
    framing = plan_framing(study, learned, recipe, photos, script.from_right)
    if framing.width:
        _require_one_length(study, learned, framing, earlier)
    crowded = np.zeros(len(study.lines), bool)
    crowded[learned] = [not _fits(study.texts[row], study.aspects[row], framing) for row in learned]
    if not len(training := np.flatnonzero(partition.training & ~crowded)):
        raise DataError(f"{study.labels.source}: has no line left to learn from. Transcribe more.")
    validation = np.flatnonzero(partition.validation & ~crowded)
    reason = "has more characters than its picture has room for. Check its text, or raise --set pitch"
    width = framing.width_for(float(np.median(study.aspects[training])))
    asked = partition.validation & (study.pool.splits == "val")
    return Lesson(
        study=study,
        partition=partition,
        training=training,
        validation=validation,
        admits=few and recipe.keep == "last" and bool(recipe.epoch_steps) and not (options.swept or asked.any()),
        recipe=pace(recipe, options, len(training), width, few=few),
        script=script,
        framing=framing,
        photos=photos,
        press=press,
        earlier=earlier,
        skipped=(*study.skipped, *partition.left_out, *study.pool.skipping(crowded, reason)),
        notes=tuple(notes),
    )


def _fits(text: str, aspect: float, framing: Framing) -> bool:
    """CTC needs a step for each character, and one more between two that are the same."""
    needed = len(text) + sum(map(str.__eq__, text, text[1:], strict=False))
    return bool(framing.width) or needed <= (framing.width_for(aspect) + 2 * MARGIN) // STRIDE


def _require_one_length(study: Study, rows: np.ndarray, framing: Framing, earlier: Earlier[TextRecipe] | None) -> None:
    length = (earlier.metadata.details["width"] if earlier else framing.width or 0) // framing.height
    if other := next((study.lines[row] for row in rows if len(study.texts[row]) != length), None):
        raise DataError(
            f"{other.name}: does not have {count(length, 'character')}, and digit-lstm reads lines of one length. "
            "Use the default recipe."
        )
