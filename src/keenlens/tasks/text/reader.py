"""Running a reader's model file on one line."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from keenlens.errors import ModelError, PictureError
from keenlens.model.file import ModelFile
from keenlens.tasks.text.ink import Margins

# A line may be this many times as wide as it is high.
_MOST_ASPECT = 500


@dataclass(frozen=True, kw_only=True)
class Details:
    """What a reader's metadata adds.

    It learned from `photos` of things, or else from print, whose lines had these `margins`. A fixed `width` is the
    stacked network's. `guess` is the commonest character, as many times as a line is usually long.
    """

    from_right: bool
    photos: bool
    margins: Margins
    width: int | None
    guess: str

    @classmethod
    def of(cls, model: ModelFile) -> Details:
        try:
            stored = cls(**model.metadata.details)
            return replace(stored, margins=Margins(**model.metadata.details["margins"]))
        except (KeyError, TypeError) as error:
            raise ModelError(f"{model.path}: is damaged. Copy it again from its run folder, or train again.") from error


@dataclass(frozen=True)
class Answer:
    text: str
    confidence: float

    @property
    def sureness(self) -> float:
        """The confidence for each character, which compares between lines of any length."""
        return self.confidence ** (1 / len(self.text)) if self.text else 0.0


def require_line_shape(image: Image.Image) -> None:
    if image.width > _MOST_ASPECT * image.height:
        raise PictureError(f"is over {_MOST_ASPECT} times as wide as it is high. Cut it into shorter lines")


def read_line(model: ModelFile, image: Image.Image) -> Answer:
    require_line_shape(image)
    outputs = model.session.run(np.asarray(image))
    return Answer("".join(outputs["characters"]), float(outputs["confidence"]))
