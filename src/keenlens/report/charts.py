"""The geometry of a line chart. `parts.html` draws it as SVG."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

# The plotting area inside a 420 by 250 drawing.
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 405, 10, 205


@dataclass(frozen=True)
class Chart:
    """Everything is in the drawing's coordinates. Ticks are (place, text), and `band` is a stretch of x."""

    x_label: str
    y_label: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    lines: dict[str, list[tuple[float, float]]]
    band: tuple[float, float] | None


def line_chart(
    lines: Mapping[str, Sequence[tuple[float, float]]],
    x_label: str,
    y_label: str,
    *,
    log_x: bool = False,
    band: tuple[float, float] | None = None,
) -> Chart:
    xs, ys = ([point[axis] for points in lines.values() for point in points] or [1.0] for axis in (0, 1))
    y_ticks, x_ticks = _ticks(min(ys), max(ys)), _ticks(min(xs), max(xs))
    if log_x:
        powers = np.log10([*xs, *(band or ())])
        x_ticks = (10.0 ** np.arange(math.floor(powers.min()), math.ceil(powers.max() + 1e-9) + 1)).tolist()
    warp = math.log10 if log_x else float

    def across(x: float) -> float:
        return round(float(np.interp(warp(x), [warp(x_ticks[0]), warp(x_ticks[-1])], [_LEFT, _RIGHT])), 1)

    def down(y: float) -> float:
        return round(float(np.interp(y, [y_ticks[0], y_ticks[-1]], [_BOTTOM, _TOP])), 1)

    return Chart(
        x_label,
        y_label,
        [
            (across(tick), f"{tick:.0e}".replace("e-0", "e-").replace("e+0", "e") if log_x else f"{tick:g}")
            for tick in x_ticks
        ],
        [(down(tick), f"{tick:g}") for tick in y_ticks],
        {name: [(across(x), down(y)) for x, y in points] for name, points in lines.items()},
        band and (across(band[0]), across(band[1])),
    )


def curves(histories: Mapping[str, Mapping[str, Any]]) -> list[Chart]:
    """Loss and error against epochs, from `History` records as a run stores them. Several are overlaid."""

    def trace(history: Mapping[str, Any], key: str, times: float = 1) -> list[tuple[float, float]]:
        return [(point["epoch"], times * point[key]) for point in history["points"] if point[key] is not None]

    errors = line_chart(
        {name: trace(one, "error", 100) for name, one in histories.items()}, "Epoch", "Validation error (%)"
    )
    kinds = ("training", "validation")
    if len(histories) == 1:
        (history,) = histories.values()
        return [line_chart({kind: trace(history, f"{kind}_loss") for kind in kinds}, "Epoch", "Loss"), errors]
    return [
        *(
            line_chart(
                {name: trace(one, f"{kind}_loss") for name, one in histories.items()}, "Epoch", f"{kind.title()} loss"
            )
            for kind in kinds
        ),
        errors,
    ]


def _ticks(smallest: float, largest: float) -> list[float]:
    """Round numbers that span 0 and both ends."""
    smallest, largest = min(smallest, 0), max(largest, 1e-3)
    decade = 10 ** math.floor(math.log10((span := largest - smallest) / 5))
    step = next(decade * factor for factor in (1, 2, 5, 10) if span / (decade * factor) <= 6)
    return [step * place for place in range(math.floor(smallest / step + 1e-9), math.ceil(largest / step - 1e-9) + 1)]
