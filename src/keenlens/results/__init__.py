"""The records that the public functions return. `to_dict` gives what `--json` prints."""

from keenlens.results.cleaning import Audit, Finding, Reviewed, Synthesised
from keenlens.results.discovering import Concept, Discovery
from keenlens.results.experiments import Comparison, Difference, Rates, Sweep
from keenlens.results.predicting import (
    Drawing,
    Page,
    Placement,
    Placements,
    Prediction,
    Predictions,
    Reading,
    Readings,
    Response,
)
from keenlens.results.running import CacheUse, Served
from keenlens.results.samples import Data
from keenlens.results.scoring import Evaluation, Inputs, Run, Score, Skipped

__all__ = [
    "Audit", "CacheUse", "Comparison", "Concept", "Data", "Difference", "Discovery", "Drawing", "Evaluation", "Finding",
    "Inputs", "Page", "Placement", "Placements", "Prediction", "Predictions", "Rates", "Reading", "Readings",
    "Response", "Reviewed", "Run", "Score", "Served", "Skipped", "Sweep", "Synthesised",
]  # fmt: skip
