"""The registry of tasks. A task's modules are imported only when it is asked to do something."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from keenlens.errors import KeenlensError, UsageError

LABELLED_TASKS = ("classify", "points", "text", "voice")
TASKS = (*LABELLED_TASKS, "discover")


def task_function(task: str, verb: str) -> Callable[..., Any]:
    """The function `verb` of the module `tasks/TASK/VERB.py`."""
    if task not in TASKS:
        raise UsageError(f'The task "{task}" is unknown. This keenlens has: {", ".join(TASKS)}.')
    if not find_spec(module := f"keenlens.tasks.{task}.{verb}"):
        raise UsageError(f'The task "{task}" has no {verb}. Use train, evaluate or predict.')
    if task == "voice" and verb not in ("read", "predict"):
        _require_voice_extra()
    return getattr(import_module(module), verb)


def _require_voice_extra() -> None:
    from keenlens.media.faces import has_opencv

    if not (find_spec("av") and find_spec("scipy") and has_opencv()):
        raise KeenlensError('Learning from voices needs an extra. In the keenlens folder, run: pip install ".[voice]"')


def infer_task(data: Path, asked: str | None) -> str:
    """The task that was `asked` for, or else the one that the labels are for."""
    from keenlens.datasets.points import holds_points
    from keenlens.datasets.text import holds_text
    from keenlens.datasets.voice import holds_voices
    from keenlens.media.files import walk_files

    if asked in TASKS and asked not in LABELLED_TASKS:
        raise UsageError(f'The task "{asked}" takes no labels, and has its own command: keenlens {asked} INPUT')
    if asked:
        return asked
    files = list(walk_files(data)) if data.is_dir() else [data]
    signs = {"points": holds_points, "voice": holds_voices, "text": holds_text}
    return next((task for task, holds in signs.items() if holds(data, files)), "classify")
