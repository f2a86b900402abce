"""The page that shows one probed neuron."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from keenlens.media.decode import load_picture
from keenlens.media.thumbnails import make_thumbnail, shrink
from keenlens.model.file import ModelFile
from keenlens.progress import map_on_cores
from keenlens.report.charts import Chart, line_chart
from keenlens.report.page import render
from keenlens.results import Evaluation
from keenlens.tasks.discover.concepts import strongest_rows
from keenlens.tasks.discover.probes import Probes
from keenlens.tasks.discover.probing import Choice
from keenlens.tasks.discover.report import SHOWN_SIDE
from keenlens.training import has_torch

_TOP = 48
_BINS = 24
# The paper, too, moves ten pictures.
_MOVED = 10
_MOVED_SIDE = 224


def render_probe(result: Evaluation, source: Path, model: ModelFile, probes: Probes, choice: Choice) -> str:
    activations, stimulus = probes.activations[:, choice.neuron], None
    if has_torch():
        from keenlens.tasks.discover.stimulus import optimal_stimulus

        stimulus = optimal_stimulus(model, choice.neuron)
    top = strongest_rows(activations, _TOP)
    found = np.flatnonzero(probes.positive)[strongest_rows(activations[probes.positive], _MOVED)]
    return render(
        "discover/probe.html",
        source,
        lambda path: make_thumbnail(load_picture(path, SHOWN_SIDE).image, SHOWN_SIDE),
        result=result,
        top=[(probes.paths[row], probes.positive[row]) for row in top],
        histogram=_histogram(activations, probes),
        stimulus=stimulus,
        invariance=_invariance(model, choice, [probes.paths[row] for row in found]),
        moved=len(found),
    )


def _histogram(activations: np.ndarray, probes: Probes) -> Chart:
    edges = np.histogram_bin_edges(activations, _BINS)
    lines = {}
    for name, rows in ((probes.concept, probes.positive), ("distractors", ~probes.positive)):
        shares = 100 * np.histogram(activations[rows], edges)[0] / rows.sum()
        lines[name] = list(zip(np.repeat(edges, 2).tolist(), np.pad(np.repeat(shares, 2), 1).tolist(), strict=True))
    return line_chart(lines, "Activation", "Share of its pictures (%)")


def move(pixels: np.ndarray, *, right: float = 0, down: float = 0, scale: float = 1, turn: float = 0) -> np.ndarray:
    """Shift by percent of the sides, enlarge about the centre, and turn clockwise by degrees. Edges are repeated."""
    size, angle, margin = np.array(pixels.shape[1::-1]), np.radians(turn), 2 * max(pixels.shape)
    back = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) / scale
    offset = margin + size / 2 - back @ (size / 2 + size * np.array([right, down]) / 100)
    padded = Image.fromarray(np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)), "edge"))
    mapping = np.column_stack([back, offset]).ravel().tolist()
    return np.asarray(padded.transform(tuple(size), Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR))


_CHANGES: dict[str, tuple[str, Sequence[float]]] = {
    "right": ("Shift to the right (% of the width)", range(-40, 41, 10)),
    "down": ("Shift down (% of the height)", range(-40, 41, 10)),
    "scale": ("Scale", (0.4, 0.6, 0.8, 1, 1.25, 1.5, 1.75, 2)),
    "turn": ("Rotation (degrees, clockwise)", (-90, -60, -40, -20, -10, 0, 10, 20, 40, 60, 90)),
}


def _invariance(model: ModelFile, choice: Choice, paths: Sequence[Path]) -> list[Chart]:
    pictures = [np.asarray(shrink(load_picture(path).image, _MOVED_SIDE)) for path in paths]

    def respond(change: tuple[str, float]) -> float:
        moved = (move(pixels, **{change[0]: change[1]}) for pixels in pictures)
        return float(np.mean([model.session.run(pixels)["activations"][choice.neuron] for pixels in moved]))

    changes = [(kind, amount) for kind, (_, amounts) in _CHANGES.items() for amount in amounts]
    responses = dict(zip(changes, map_on_cores(respond, changes, "Moving pictures"), strict=True))
    return [
        line_chart(
            {
                "response": [(amount, responses[kind, amount]) for amount in amounts],
                "threshold": [(amounts[0], choice.threshold), (amounts[-1], choice.threshold)],
            },
            label,
            "Mean activation",
        )
        for kind, (label, amounts) in _CHANGES.items()
    ]
