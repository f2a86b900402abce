"""A voice run's page, and the sheet of faces that `compare` shows."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from keenlens.media.sound import encode_sound
from keenlens.media.thumbnails import make_thumbnail
from keenlens.model.file import Metadata
from keenlens.report.charts import curves
from keenlens.report.page import Step, render
from keenlens.report.pictures import data_uri
from keenlens.results import Run
from keenlens.tasks.voice.exam import SHOWN, Exam
from keenlens.tasks.voice.fitted import Fitted
from keenlens.tasks.voice.marking import marked_file

_ON_A_SHEET = 8
_ENOUGH_SPEAKERS = 300


@dataclass(frozen=True)
class Case:
    """The faces are JPEGs, and `sound` is a data address."""

    name: str
    sound: str
    true: bytes
    decoded: bytes
    drawn: bytes
    rank: int
    gallery: int


def render_report(run: Run, fitted: Fitted, metadata: Metadata) -> str:
    exam, study, shown = fitted.exam, fitted.exam.study, _shown(fitted.exam)
    mean, *decoded = fitted.side.draw(study.features[exam.rows[list(shown)]])
    cases = [
        Case(
            study.clips[row := exam.rows[place]].name,
            data_uri(encode_sound(study.speech(row).sound), "audio/mpeg"),
            make_thumbnail(Image.fromarray(study.portraits[row].pixels), len(face)),
            marked_file(face, "JPEG"),
            marked_file(drawn, "JPEG"),
            round(exam.ranks.ahead[place]) + 1,
            exam.ranks.others[place] + 1,
        )
        for (place, drawn), face in zip(shown.items(), decoded, strict=True)
    ]
    speakers = len(set(study.speakers[fitted.plan.training]))
    steps = [Step("Draw a face from a recording:", ["predict", run.folder, "RECORDING", "--out", "face.png"])]
    if speakers < _ENOUGH_SPEAKERS:
        steps.append(Step(f"Add speakers. It learned from {speakers:,}, and more people help more than more clips."))
    return render(
        "voice/report.html",
        study.labels.source,
        result=run,
        steps=steps,
        cases=cases,
        mean=marked_file(mean, "JPEG"),
        speakers=speakers,
        charts=curves({"": run.details["training"]}) if "training" in run.details else None,
        metadata=metadata,
    )


def sample_sheet(exam: Exam) -> bytes | None:
    faces = list(_shown(exam).values())[:_ON_A_SHEET]
    return marked_file(np.hstack(faces), "JPEG") if faces else None


def _shown(exam: Exam) -> dict[int, np.ndarray]:
    """Drawn faces by their answer's place. The clips' content picks them, so they are no best cases."""
    drawn = [
        (exam.study.digests[one.row], place, one.drawn)
        for place, one in enumerate(exam.answers)
        if one.drawn is not None
    ]
    return {place: face for _, place, face in sorted(drawn, key=lambda one: one[:2])[:SHOWN]}
