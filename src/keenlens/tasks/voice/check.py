"""Which clips cannot be used, and which speakers are on both sides of a split."""

from contextlib import closing
from pathlib import Path

from keenlens.datasets.voice import ClipSet
from keenlens.features.cache import Cache
from keenlens.model.run_folder import begin_writing
from keenlens.report.page import render
from keenlens.results import Audit, Finding, Inputs
from keenlens.storage import write_whole
from keenlens.tasks.voice.faces import PretrainedEncoder
from keenlens.tasks.voice.landmarks import open_landmarker
from keenlens.tasks.voice.study import study_clips


def check(labels: ClipSet, folder: Path) -> Audit:
    with closing(Cache()) as store:
        study = study_clips(labels, open_landmarker(None), PretrainedEncoder(), store)
    leaks = [Finding("leak", (one.path,), 1.0, f"It will be {one.reason}.") for one in study.partition(0).left_out]
    findings = [*map(Finding.unreadable, study.skipped), *leaks]
    result = Audit(findings, Inputs(len(study.clips), study.skipped, "clip"), (), folder, fixable=False)
    faces = {Path(clip.name): portrait.content for clip, portrait in zip(study.clips, study.portraits, strict=True)}
    begin_writing(folder)
    write_whole(result.report, render("check.html", labels.source, faces.__getitem__, result=result))
    return result
