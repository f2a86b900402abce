"""Writing a synthetic set of lines."""

import io
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from keenlens.datasets.samples import Split
from keenlens.errors import DataError, OutputError
from keenlens.progress import map_on_cores
from keenlens.results import Inputs, Synthesised
from keenlens.storage import lock_folder, write_csv, write_whole
from keenlens.tasks.text.plans import PLAN_NAME, Plan
from keenlens.tasks.text.press import FontCase, Press, open_cases
from keenlens.wording import count, listing

_LABELS_NAME = "labels.csv"
_SPLITS: tuple[Split, ...] = ("train", "val", "test")


def synth(plan: Plan, folder: Path, counts: Mapping[Split, int], seed: int, *, overwrite: bool) -> Synthesised:
    cases, skipped = open_cases(plan)
    presses = {split: press for split, case in cases.items() if (press := Press(plan, case)).texts}
    if "train" not in presses:
        wanted = listing(Press(plan, cases["train"]).wanted)
        raise DataError(f"{plan.source}: cannot print any of {wanted}. Give glyphs or fonts that have the characters.")
    first, notes = presses["train"], []
    if lacking := sorted({*first.wanted} - {*first.texts}):
        notes.append(f"{listing(lacking)} cannot be printed with these glyphs or fonts, and was left out.")
    if isinstance(first.case, FontCase) and cases["test"] is first.case:
        notes.append("The test lines have the training lines' fonts. To score on other ones, put those under test/.")
    written = {split: counts[split] for split in _SPLITS if split in presses and counts[split]}
    with lock_folder(folder, ".lock", "writing here"):
        _clear(folder, overwrite)
        plan.write(folder)
        for split, total in written.items():
            write = partial(_write_line, presses[split], folder / split, [seed, _SPLITS.index(split)])
            rows = list(map_on_cores(write, range(1, total + 1), f"Printing {count(total, f'{split} line')}"))
            write_csv(folder / split / _LABELS_NAME, [("path", "text"), *rows])
    used = sum(len(case) for split, case in cases.items() if split == "train" or case is not first.case)
    return Synthesised(
        folder, dict[str, int](written.items()), first.alphabet, Inputs(used, tuple(skipped)), tuple(notes)
    )


def _write_line(press: Press, folder: Path, seed: list[int], number: int) -> tuple[str, str]:
    image, text = press.print_line(np.random.default_rng([*seed, number]))
    image.save(content := io.BytesIO(), "PNG", compress_level=1)
    write_whole(folder / (name := f"line{number:07}.png"), content.getvalue(), durable=False)
    return name, text


def _clear(folder: Path, overwrite: bool) -> None:
    """Only an earlier synthetic set is replaced, and only its own files go."""
    if not any(not path.name.startswith(".") for path in folder.iterdir()):
        return
    if not (folder / PLAN_NAME).exists():
        raise OutputError(f"{folder}: holds other files. Choose a new or empty folder.")
    if not overwrite:
        raise OutputError(f"{folder}: holds an earlier set. Choose another folder, or pass --overwrite.")
    for split in _SPLITS:
        for path in (folder / split / _LABELS_NAME, *folder.glob(f"{split}/line{'[0-9]' * 7}.png")):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            (folder / split).rmdir()
