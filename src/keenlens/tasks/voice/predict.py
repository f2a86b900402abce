"""Drawing a face for each recording."""

from collections.abc import Sequence

from keenlens.errors import PictureError
from keenlens.model.file import ModelFile
from keenlens.model.inference import Input
from keenlens.progress import map_on_cores
from keenlens.results import Drawing, Inputs, Predictions, Skipped
from keenlens.tasks.voice.marking import marked_file
from keenlens.tasks.voice.speech import load_speech
from keenlens.wording import count


def predict(model: ModelFile, inputs: Sequence[Input]) -> Predictions[Drawing]:
    def draw(item: Input) -> Drawing | Skipped:
        try:
            speech = load_speech(item.source)
        except PictureError as error:
            return Skipped(item.name, str(error))
        outputs = model.session.run(speech.sound)
        return Drawing(item.name, marked_file(outputs["face"]), outputs["landmarks"], round(speech.seconds, 2))

    outcomes = list(map_on_cores(draw, inputs, f"Listening to {count(len(inputs), 'file')}"))
    drawings = [one for one in outcomes if isinstance(one, Drawing)]
    skipped = tuple(one for one in outcomes if isinstance(one, Skipped))
    return Predictions(drawings, Inputs(len(drawings), skipped, "recording"))
