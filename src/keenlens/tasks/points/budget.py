"""Sharing out the time that a call allows."""

from dataclasses import dataclass

from keenlens.tasks.points.lesson import Lesson
from keenlens.tasks.points.recipes import HEAT_MAPS

# Seconds at the default size: for a file's export, for one look at a held subject, and for scoring a picture's.
_EXPORTING, _LOOKING, _SCORING = 0.6, 0.001, 0.003
# Looking for mistakes among the training labels may take this share of the time.
_REREADING_SHARE = 0.03
# The finder gains little from more than this, which the placer can use better.
_MOST_FINDER_SECONDS = 45.0


@dataclass(frozen=True)
class Budget:
    """Seconds, which are infinite if the recipe's epochs decide."""

    placer: float
    finder: float
    rereads: bool


def plan_budget(lesson: Lesson, seconds: float) -> Budget:
    effort, finds = (lesson.recipe.size / HEAT_MAPS.size) ** 2, lesson.finds
    rereading = _LOOKING * effort * len(lesson.training)
    rereads = rereading < _REREADING_SHARE * seconds
    scoring = _SCORING * effort * (1 + finds) * len(lesson.rows_of(lesson.partition.scored))
    seconds -= (1 + finds) * _EXPORTING + scoring + rereads * rereading
    if seconds == float("inf"):
        return Budget(seconds, seconds, rereads)
    finder = min(lesson.recipe.finder * seconds, _MOST_FINDER_SECONDS) if finds else 0
    return Budget(seconds - finder, finder, rereads)
