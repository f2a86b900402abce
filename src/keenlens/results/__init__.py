"""The records that the public functions return. `to_dict` gives what `--json` prints."""

from keenlens.results.cleaning import Audit, Finding, Reviewed
from keenlens.results.experiments import Comparison, Difference, Rates, Sweep
from keenlens.results.predicting import Placement, Placements, Prediction, Predictions
from keenlens.results.scoring import Evaluation, Inputs, Run, Score, Skipped

__all__ = [
    "Audit", "Comparison", "Difference", "Evaluation", "Finding", "Inputs", "Placement", "Placements", "Prediction",
    "Predictions", "Rates", "Reviewed", "Run", "Score", "Skipped", "Sweep",
]  # fmt: skip
