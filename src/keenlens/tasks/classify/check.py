"""Auditing a set of pictures, labelled with classes or not at all."""

from pathlib import Path

from keenlens.audit.findings import audit
from keenlens.datasets import Dataset
from keenlens.features.library import Library
from keenlens.model.run_folder import begin_writing
from keenlens.report.page import render
from keenlens.results import Audit, Inputs
from keenlens.storage import write_whole
from keenlens.tasks.classify.doubts import find_doubts
from keenlens.tasks.classify.study import study_dataset


def check(dataset: Dataset, folder: Path) -> Audit:
    with Library() as library:
        study = study_dataset(dataset, library)
        findings = audit(study.samples, study.survey, study.groups, find_doubts(study))
        present = {str(sample.path) for sample in study.samples if not sample.dropped}
        skipped = tuple(entry for entry in study.skipped if entry.path not in present)
        result = Audit(findings, Inputs(len(present), skipped), dataset.notes, folder)
        page = render("check.html", dataset.source, library.thumbnail, result=result)
    begin_writing(folder)
    write_whole(result.report, page)
    return result
