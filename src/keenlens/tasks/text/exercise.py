"""What the gradient loop is given for text: batches of real, spliced and freshly drawn lines, and their loss."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from PIL import Image
from rapidfuzz.distance import Levenshtein
from torch import Tensor, nn
from torch.nn import functional

from keenlens.tasks.text.distortion import distort
from keenlens.tasks.text.doubts import Opinion
from keenlens.tasks.text.framing import MARGIN, levels, normalise
from keenlens.tasks.text.lesson import Lesson
from keenlens.tasks.text.script import is_mark
from keenlens.tasks.text.splicing import Splicer, find_cuts
from keenlens.training.hardware import Hardware
from keenlens.training.history import Validation
from keenlens.training.pictures import allocate
from keenlens.training.randomness import seeded

# The weight in the loss of the head that reads the convolutions alone.
_NEAR_HEAD = 0.5
# Spliced lines are at most this many times as wide as high. Short ones waste no padding, and suit the LSTM.
_SPLICED_ASPECT = 7
# Lines are cut up to this many characters in all, and splicing needs this many lines.
_MOST_CUT, _LEAST_CUT = 30_000, 4
# The written lines of a synthetic set keep a share, since some may have been added or corrected.
_FRESH = 0.95
_COLUMNS_A_LOOK = 4096

# Normalised [width, height, channels], and its characters' numbers.
Made = tuple[np.ndarray, np.ndarray]


class Practice:
    """It holds the study's `held` rows at the network's scale, and learns from the lesson's training rows."""

    def __init__(self, lesson: Lesson, held: np.ndarray) -> None:
        self._lesson, self._recipe, framing = lesson, lesson.recipe, lesson.framing
        self._numbers = [lesson.script.encode(text) for text in lesson.study.texts]
        widths = np.zeros(len(self._numbers), int)
        widths[held] = [framing.width_for(aspect) for aspect in lesson.study.aspects[held]]
        strip = allocate((int(widths.sum()), framing.height, framing.channels), np.uint8)
        self._pixels = np.split(strip, np.cumsum(widths)[:-1])
        self._levels = np.zeros((len(widths), framing.channels + 1), np.float32)

        def hold(row: int, image: Image.Image) -> None:
            self._pixels[row][:] = framing.prepare(image)
            self._levels[row] = levels(self._pixels[row])

        lesson.study.visit(held, hold, f"Scaling {len(held):,} lines")
        self._learned = lesson.training
        self._splicer: Splicer | None = None
        self._spliced_width = int(min(_SPLICED_ASPECT * framing.height, 1.1 * np.median(widths[lesson.training])))
        self.rows = np.arange(self._recipe.epoch_steps * self._recipe.batch or len(lesson.training))

    def admit_validation(self) -> None:
        self._learned = np.concatenate([self._lesson.training, self._lesson.validation])

    def cut(self, network: nn.Module, hardware: Hardware) -> None:
        """Find anew where the lines can be cut."""
        rows = np.random.default_rng(0).permutation(self._learned)
        rows = rows[np.cumsum([len(self._numbers[row]) for row in rows]) <= _MOST_CUT]
        marks = np.array([False, *map(is_mark, self._lesson.script.alphabet)])
        found = (
            find_cuts(row, self._pixels[row], self._numbers[row], chances[-1].argmax(1).numpy(), marks)
            for row, chances in self._look(network, rows, hardware)
        )
        if len(cuts := [one for one in found if one]) >= _LEAST_CUT:
            self._splicer = Splicer(cuts, self._numbers)

    def batch(self, rows: np.ndarray, draws: Tensor) -> tuple[Tensor, Tensor]:
        """The targets are [n, longest], filled up with 0."""
        random = np.random.default_rng(draws[0].cpu().numpy().view(np.uint32))
        rows = random.choice(self._learned, len(rows)) if self._recipe.epoch_steps else self._learned[rows]
        made = []
        if self._splicer and random.random() < self._recipe.splice:
            count = max(len(rows), sum(len(self._pixels[row]) for row in rows) // self._spliced_width)
            made = [one for _ in range(count) if (one := self._splice(random))]
        made = made or [self._whole(row, random) for row in rows]
        lines = self._pack([pixels for pixels, _ in made], random).to(draws.device)
        if self._recipe.distort:
            lines = distort(lines, self._recipe.distort, photos=self._lesson.photos, bitonal=self._recipe.bitonal)
            lines = functional.interpolate(lines, (lines.shape[2], fixed)) if (fixed := self._fixed) else lines
        targets = nn.utils.rnn.pad_sequence([torch.from_numpy(numbers) for _, numbers in made], batch_first=True)
        # With one channel, `contiguous` would leave strides that the convolutions take for the slower layout.
        return torch.empty_like(lines, memory_format=torch.channels_last).copy_(lines), targets.to(draws.device)

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """For each character."""
        losses = [self._surprise(head, targets).sum() for head in outputs.log_softmax(3)]
        return (losses[0] + _NEAR_HEAD * sum(losses[1:])) / (targets > 0).sum().clamp(min=1)

    def validate(self, network: nn.Module, hardware: Hardware) -> Validation:
        rows = self._lesson.validation if len(self._lesson.validation) else self._lesson.training[:16]
        loss = errors = 0.0
        for row, chances in self._look(network, rows, hardware):
            loss += self._surprise_at(chances[0], self._numbers[row])
            errors += Levenshtein.distance(self._best(chances[0]).tolist(), self._numbers[row].tolist())
        length = max(1, sum(len(self._numbers[row]) for row in rows))
        return Validation(loss / length, errors / length)

    def opinions(self, network: nn.Module, rows: np.ndarray, hardware: Hardware) -> dict[int, Opinion]:
        opinions = {}
        for row, chances in self._look(network, rows, hardware):
            best, numbers = self._best(chances[0]), self._numbers[row]
            # A transcription that cannot fit in the picture has an infinite loss, which CTC gives as 0.
            stated = self._surprise_at(chances[0], numbers) or len(numbers) * 10.0
            margin = 0.0 if np.array_equal(best, numbers) else stated - self._surprise_at(chances[0], best)
            opinions[row] = Opinion(self._lesson.script.decode(best), margin)
        return opinions

    def examples(self, count: int) -> list[tuple[np.ndarray, str]]:
        """Augmented lines as uint8 [height, width, 3], with their text."""
        examples = []
        with seeded(0):
            for _ in range(count):
                lines, targets = self.batch(self.rows[:1], torch.rand(1, 1))
                pixels = (128 + 50 * lines[0]).clamp(0, 255).byte().expand(3, -1, -1).permute(1, 2, 0).numpy()
                text = self._lesson.script.decode(targets[0][targets[0] > 0].numpy())
                examples.append((pixels[:, ::-1] if self._lesson.framing.from_right else pixels, text))
        return examples

    @property
    def _fixed(self) -> int | None:
        return self._lesson.framing.width

    def _whole(self, row: int, random: np.random.Generator) -> Made:
        if (press := self._lesson.press) and random.random() < _FRESH:
            image, text = press.print_line(random)
            return normalise(self._lesson.framing.prepare(image)), self._lesson.script.encode(text)
        return normalise(self._pixels[row], self._levels[row]), self._numbers[row]

    def _splice(self, random: np.random.Generator) -> Made | None:
        assert self._splicer
        if not (pieces := list(self._splicer.pieces(self._spliced_width, random))):
            return None
        pixels = np.concatenate(
            [normalise(self._pixels[one.row][one.columns], self._levels[one.row]) for one in pieces]
        )
        numbers = np.concatenate([self._numbers[one.row][one.characters] for one in pieces])
        # A picture cannot show a space at its end, nor tell two from one.
        inked = numbers != self._lesson.script.numbers.get(" ", 0)
        kept = inked | (np.append(False, inked[:-1]) & (np.cumsum(inked) < inked.sum()))
        return pixels, numbers[kept]

    def _pack(self, lines: Sequence[np.ndarray], random: np.random.Generator | None = None) -> Tensor:
        """[n, channels, height, width], each line after a margin that is `random` or the model file's."""
        width = self._fixed or -(-(max(map(len, lines)) + 2 * MARGIN) // 8) * 8
        packed = np.zeros((len(lines), width, *lines[0].shape[1:]), np.float32)
        for canvas, line in zip(packed, lines, strict=True):
            start = min(int(random.integers(3 * MARGIN)) if random else MARGIN, width - len(line))
            canvas[start : start + len(line)] = line
        return torch.from_numpy(packed).permute(0, 3, 2, 1).contiguous()

    @torch.no_grad()
    def _look(self, network: nn.Module, rows: np.ndarray, hardware: Hardware) -> Iterator[tuple[int, Tensor]]:
        """Each row with its log-probabilities [heads, steps, numbers]. Lines of like width go together."""
        network.eval()
        waiting = sorted(rows.tolist(), key=lambda row: -len(self._pixels[row]))
        while waiting:
            count = max(1, _COLUMNS_A_LOOK // len(self._pixels[waiting[0]]))
            part, waiting = waiting[:count], waiting[count:]
            lines = self._pack([normalise(self._pixels[row], self._levels[row]) for row in part])
            with hardware.autocast():
                outputs = network(lines.to(hardware.device))
            yield from zip(part, outputs.float().log_softmax(3).cpu().unbind(2), strict=True)

    def _surprise(self, chances: Tensor, targets: Tensor) -> Tensor:
        """[n]: minus the log-probability of each line, from `chances` [steps, n, numbers]."""
        if self._fixed:
            filled = functional.pad(targets, (0, len(chances) - targets.shape[1]))
            return -chances.gather(2, filled.T[..., None]).sum((0, 2))
        # Apple's GPU has no CTC.
        chances, targets = (one.cpu() if one.is_mps else one for one in (chances, targets))
        steps, lengths = torch.full((len(targets),), len(chances)), (targets > 0).sum(1).cpu()
        return functional.ctc_loss(chances, targets, steps, lengths, reduction="none", zero_infinity=True)

    def _surprise_at(self, chances: Tensor, numbers: np.ndarray) -> float:
        return float(self._surprise(chances[:, None], torch.from_numpy(np.append(numbers, 0))[None]))

    def _best(self, chances: Tensor) -> np.ndarray:
        best = chances.argmax(1).numpy()
        return best[(best > 0) & (bool(self._fixed) | (np.diff(best, prepend=0) != 0))]
