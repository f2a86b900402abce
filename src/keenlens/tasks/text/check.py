"""Auditing a set of transcriptions."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from keenlens.audit.partition import Partition
from keenlens.datasets.splits import assign_folds
from keenlens.datasets.text import LineSet
from keenlens.model.run_folder import begin_writing
from keenlens.report.page import render
from keenlens.results import Audit, Inputs
from keenlens.storage import write_whole
from keenlens.tasks.text.doubts import Opinion, find_faults
from keenlens.tasks.text.lesson import arrange_lesson
from keenlens.tasks.text.recipes import CTC
from keenlens.tasks.text.study import Study, study_lines
from keenlens.training import has_torch
from keenlens.training.options import Options

# Enough to read most characters, which is all that it takes to see a wrong one.
_BRIEF = replace(CTC, epochs=2, epoch_steps=300)
_LEAST_GROUPS = 16


def check(labels: LineSet, folder: Path) -> Audit:
    study, notes, opinions = study_lines(labels), labels.notes, {}
    if not has_torch():
        notes += ("No transcription was compared with its picture. That needs the torch extra.",)
    elif len(set(study.copies)) < _LEAST_GROUPS:
        notes += (f"No transcription was compared with its picture. That needs {_LEAST_GROUPS} lines.",)
    else:
        opinions = _read_each_half(study)
    result = Audit(find_faults(study, opinions), Inputs(len(study.lines), tuple(study.skipped)), notes, folder)
    page = render("check.html", labels.source, study.thumbnail, result=result, lines=True)
    begin_writing(folder)
    write_whole(result.report, page)
    return result


def _read_each_half(study: Study) -> dict[int, Opinion]:
    """As a reader that briefly learned from the other half does."""
    from keenlens.tasks.text.fitting import fit

    folds = assign_folds(np.ones((len(study.lines), 1), bool), study.copies, 2, seed=0)
    opinions: dict[int, Opinion] = {}
    for asked in (folds == 0, folds == 1):
        none = np.zeros_like(asked)
        lesson = arrange_lesson(study, Partition(~asked, none, none, "", (), ()), _BRIEF, Options())
        opinions |= fit(lesson, Options(), np.flatnonzero(asked), np.inf, None).opinions
    return opinions
