"""Answering for new pictures with a model file."""

from collections.abc import Sequence

import numpy as np

from keenlens.model.file import ModelFile
from keenlens.model.inference import Input, run_on_pictures
from keenlens.results import Inputs, Prediction, Predictions, Skipped


def predict(model: ModelFile, inputs: Sequence[Input]) -> Predictions[Prediction]:
    classes = model.metadata.labels
    predictions, skipped = [], []
    for item, outcome in zip(inputs, run_on_pictures(model.session, model.metadata.least_side, inputs), strict=True):
        if isinstance(outcome, Skipped):
            skipped.append(outcome)
            continue
        outputs = outcome.outputs
        predictions.append(
            Prediction(
                path=item.name,
                label=classes[outputs["best"]],
                confidence=float(outputs["confidence"]),
                probabilities=dict(zip(classes, outputs["probabilities"].tolist(), strict=True)),
                unsure=bool(outputs["unsure"]),
                labels=tuple(classes[column] for column in np.flatnonzero(outputs["chosen"])),
            )
        )
    return Predictions(predictions, Inputs(len(predictions), tuple(skipped)))
