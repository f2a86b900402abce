"""Each concept's activation on new pictures and videos."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from keenlens.errors import PictureError
from keenlens.media.decode import PictureSource, load_picture
from keenlens.media.files import is_video
from keenlens.model.file import ModelFile
from keenlens.model.inference import Input
from keenlens.progress import map_on_cores
from keenlens.results import Inputs, Prediction, Predictions, Response, Skipped
from keenlens.tasks.discover.frames import spread_frames
from keenlens.tasks.discover.stored import Details

# A video's activation is the highest in this many frames.
_FRAMES = 16


def predict(model: ModelFile, inputs: Sequence[Input]) -> Predictions[Prediction]:
    details = Details.of(model.metadata)
    concepts, cuts = details.by_title(), np.array(details.cuts)

    def activate(source: PictureSource) -> np.ndarray:
        return model.session.run(load_picture(source, model.metadata.least_side).pixels)["activations"][: len(cuts)]

    def respond(item: Input) -> Response | Skipped:
        try:
            if isinstance(item.source, Path) and is_video(item.source):
                own = np.max([activate(frame.pixels) for frame in spread_frames(item.source, _FRAMES)], axis=0)
            else:
                own = activate(item.source)
        except PictureError as error:
            return Skipped(item.name, str(error))
        activations = {title: float(own[columns].max()) for title, columns in concepts.items()}
        leads = {title: float((own - cuts)[columns].max()) for title, columns in concepts.items()}
        ranked = sorted(leads, key=leads.__getitem__, reverse=True)
        bounded = {title: min(max(value, 0.0), 1.0) for title, value in activations.items()}
        labels = tuple(title for title in ranked if leads[title] >= 0)
        return Response(item.name, ranked[0], bounded[ranked[0]], bounded, not labels, labels, activations)

    outcomes = list(map_on_cores(respond, inputs, f"Looking at {len(inputs):,} files"))
    responses: list[Prediction] = [one for one in outcomes if not isinstance(one, Skipped)]
    return Predictions(responses, Inputs(len(responses), tuple(one for one in outcomes if isinstance(one, Skipped))))
