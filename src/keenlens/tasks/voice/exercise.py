"""Sounds and their faces' features, as the shared loop takes them."""

import numpy as np
import torch
from torch import Tensor, nn

from keenlens.media.sound import RATE
from keenlens.progress import map_on_cores
from keenlens.tasks.voice.face_side import FaceSide
from keenlens.tasks.voice.hearing import LEVEL
from keenlens.tasks.voice.ranks import Ranks
from keenlens.tasks.voice.recipes import VoiceRecipe
from keenlens.tasks.voice.speech2face import compressed_spectrogram, looped, three_terms
from keenlens.tasks.voice.study import Study
from keenlens.training.hardware import Hardware
from keenlens.training.history import Validation
from keenlens.wording import count

# DINOv2 has no layer of identities, so a face's likeness to this many training faces stands in for it.
_CLASSES, _CLASS_SCALE = 256, 20
# The pixel loss looks at every fourth pixel across and down.
_PIXEL_STEP = 4


class Dictation:
    """It holds the sounds in memory, so that it can be sent to other processes."""

    def __init__(
        self, study: Study, side: FaceSide, recipe: VoiceRecipe, rows: np.ndarray, validation: np.ndarray
    ) -> None:
        def load(row: int) -> np.ndarray:
            sound = study.speech(row).sound
            return ((sound - sound.mean()) * LEVEL / sound.std()).astype(np.float16)

        self.rows, self._validation = rows, validation if len(validation) else rows[: 4 * recipe.batch]
        self._recipe, self._speakers, held = recipe, study.speakers, np.union1d(rows, validation).tolist()
        self._sounds = dict(zip(held, map_on_cores(load, held, f"Loading {count(len(held), 'clip')}"), strict=True))
        self._faces, self._decoding = torch.from_numpy(side.space(study.features)), torch.from_numpy(side.coding)
        self._classes = _CLASS_SCALE * nn.functional.normalize(self._faces[rows[:: -(-len(rows) // _CLASSES)]]).T
        textures = side.decoder.textures[1:, ::_PIXEL_STEP, ::_PIXEL_STEP]
        self._painting = self._decoding @ torch.from_numpy(textures.reshape(len(textures), -1).astype(np.float32))

    def batch(self, rows: np.ndarray, draws: Tensor) -> tuple[Tensor, Tensor]:
        starts = [int(draw * len(self._sounds[row])) for row, draw in zip(rows, draws[:, 0].tolist(), strict=True)]
        sounds = [
            looped(self._sounds[row], self._recipe.seconds * RATE, start)
            for row, start in zip(rows, starts, strict=True)
        ]
        inputs = compressed_spectrogram(torch.from_numpy(np.array(sounds, np.float32)).to(draws.device))
        return inputs, self._faces[rows].to(draws.device)

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        if self._recipe.loss == "pixel":
            return ((outputs - targets) @ self._painting.to(outputs.device)).abs().mean()
        return three_terms(outputs, targets, self._decoding.to(outputs.device), self._classes.to(outputs.device))

    def validate(self, network: nn.Module, hardware: Hardware) -> Validation:
        """Its loss is the full one whatever is trained on, so that a sweep's runs can be ranked by it."""
        rows, parts = self._validation, []
        for part in np.array_split(rows, -(-len(rows) // self._recipe.batch)):
            inputs, _ = self.batch(part, torch.zeros(len(part), 1, device=hardware.device))
            with hardware.autocast():
                parts.append(network(inputs).float().cpu())
        outputs, targets = torch.cat(parts), self._faces[rows]
        wins = Ranks.of(outputs.numpy(), targets.numpy(), self._speakers[rows]).wins
        return Validation(float(three_terms(outputs, targets, self._decoding, self._classes)), float(1 - wins.mean()))
