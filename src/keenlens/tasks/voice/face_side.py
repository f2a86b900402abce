"""What is learned from the faces alone, and then stays frozen while the voice side trains."""

from dataclasses import dataclass

import numpy as np

from keenlens.errors import DataError
from keenlens.model.graph import Graph
from keenlens.model.runtime import Session
from keenlens.tasks.voice.decoder import Decoder, fit_decoder
from keenlens.tasks.voice.faces import FaceEncoder
from keenlens.tasks.voice.linear import Projection, principal_components
from keenlens.tasks.voice.study import Study
from keenlens.wording import count

LEAST_SPEAKERS = 5
_FEATURES = 256
# The decoder has one number for this many speakers, so it can only draw averages of many.
_SPEAKERS_A_NUMBER, _LONGEST_CODE = 8, 48


@dataclass(frozen=True)
class FaceSide:
    """`space` gives the face feature [P], and that times `coding` [P, r] is the decoder's code."""

    space: Projection
    coding: np.ndarray
    decoder: Decoder

    def draw(self, features: np.ndarray) -> list[np.ndarray]:
        """The mean face, and then the one decoded from each of these face network's `features`."""
        graph = Graph()
        self.decoder.append(graph, graph.input("code", np.float32, [self.coding.shape[1]]))
        session, codes = Session(graph.proto), self.space(features) @ self.coding
        return [session.run(code)["face"] for code in np.pad(codes, ((1, 0), (0, 0))).astype(np.float32)]

    def mean_face(self, encoder: FaceEncoder) -> np.ndarray:
        """The face network's features of it."""
        return encoder.run(self.draw(np.zeros((0, len(self.space.centre))))[0])["features"]


def require_speakers(study: Study, rows: np.ndarray) -> None:
    if (speakers := len(set(study.speakers[rows]))) < LEAST_SPEAKERS:
        raise DataError(
            f"{study.labels.source}: has usable training clips of {count(speakers, 'speaker')}. A typical face needs "
            f"{LEAST_SPEAKERS} who are not also held out, and a useful model needs hundreds. Add more."
        )


def fit_face_side(study: Study, rows: np.ndarray) -> FaceSide:
    space = principal_components(study.features[rows], _FEATURES)
    features = space(study.features[rows])
    length = min(max(len(set(study.speakers[rows])) // _SPEAKERS_A_NUMBER, 1), _LONGEST_CODE, features.shape[1])
    coding = (np.eye(features.shape[1], length) / (features[:, :length].std(0) + 1e-9)).astype(np.float32)
    decoder = fit_decoder([study.portraits[row] for row in rows], features @ coding, study.shares(rows))
    return FaceSide(space, coding, decoder)
