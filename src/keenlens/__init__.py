"""Your own pictures in; an accurate, checked, deployable model out."""

from importlib import import_module
from typing import TYPE_CHECKING

from keenlens._version import __version__
from keenlens.errors import DataError, KeenlensError, ModelError, OutputError, PictureError, TrainingError, UsageError

if TYPE_CHECKING:
    from keenlens.api.cleaning import check, review, synth
    from keenlens.api.demo import demo
    from keenlens.api.discovery import discover
    from keenlens.api.experiments import compare, find_lr, torch_dataset
    from keenlens.api.housekeeping import cache
    from keenlens.api.prediction import Model, evaluate, load, predict
    from keenlens.api.samples import read
    from keenlens.api.serving import serve
    from keenlens.api.training import train
    from keenlens.downloads import Fetched, fetch
    from keenlens.results import (
        Audit,
        CacheUse,
        Comparison,
        Concept,
        Data,
        Discovery,
        Drawing,
        Evaluation,
        Finding,
        Placement,
        Placements,
        Prediction,
        Predictions,
        Rates,
        Reading,
        Readings,
        Response,
        Reviewed,
        Run,
        Score,
        Served,
        Sweep,
        Synthesised,
    )

# Each name is imported on first use, so that importing keenlens is instant. The rest are in `results`.
_HOMES = {
    "api.cleaning": ("check", "review", "synth"),
    "api.demo": ("demo",),
    "api.discovery": ("discover",),
    "api.prediction": ("Model", "evaluate", "load", "predict"),
    "api.housekeeping": ("cache",),
    "api.samples": ("read",),
    "api.serving": ("serve",),
    "api.training": ("train",),
    "downloads": ("Fetched", "fetch"),
    "api.experiments": ("compare", "find_lr", "torch_dataset"),
}

__all__ = [
    "Audit", "CacheUse", "Comparison", "Concept", "Data", "DataError", "Discovery", "Drawing", "Evaluation", "Fetched",
    "Finding", "KeenlensError", "Model", "ModelError", "OutputError", "PictureError", "Placement", "Placements",
    "Prediction", "Predictions", "Rates", "Reading", "Readings", "Response", "Reviewed", "Run", "Score", "Served",
    "Sweep", "Synthesised", "TrainingError", "UsageError", "__version__", "cache", "check", "compare", "demo",
    "discover", "evaluate", "fetch", "find_lr", "load", "predict", "read", "review", "serve", "synth", "torch_dataset",
    "train",
]  # fmt: skip


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'keenlens' has no attribute {name!r}")
    home = next((module for module, names in _HOMES.items() if name in names), "results")
    return getattr(import_module(f"keenlens.{home}"), name)


def __dir__() -> list[str]:
    return __all__
