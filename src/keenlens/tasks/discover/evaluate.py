"""Scoring the best neuron for one concept, beside its baselines."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from keenlens.datasets.splits import assign_folds
from keenlens.errors import DataError, OutputError
from keenlens.intervals import paired_difference, share_with_interval
from keenlens.media.files import RUN_MARKER
from keenlens.media.folder_names import safe_name
from keenlens.model.file import ModelFile
from keenlens.results import Evaluation, Score
from keenlens.storage import write_whole
from keenlens.tasks.discover.baselines import linear_filters, random_weights
from keenlens.tasks.discover.probe_report import render_probe
from keenlens.tasks.discover.probes import run_probes
from keenlens.tasks.discover.probing import probe
from keenlens.tasks.discover.stored import Details

_BASELINES = {"random_weights": random_weights, "linear_filter": linear_filters}
_IN_WORDS = {"guessing": "guessing", "random_weights": "random weights", "linear_filter": "the best linear filter"}


def evaluate(model: ModelFile, source: Path) -> Evaluation:
    probes, details, run = run_probes(model, source), Details.of(model.metadata), model.path.parent
    positive, groups, in_run = probes.positive, probes.groups, (run / RUN_MARKER).exists()
    halves = assign_folds(np.stack([positive, ~positive], 1), groups, 2, seed=0)
    if len(set(zip(halves, positive, strict=True))) < 4:
        raise DataError(f"{source}: one folder holds only copies of one picture. Add different pictures.")
    own = probe(probes.activations, positive, halves)
    rivals = {name: probe(find(run, probes), positive, halves) for name, find in _BASELINES.items() if in_run}
    honest = {"guessing": positive == (positive.mean() > 0.5)} | {name: one.honest for name, one in rivals.items()}
    right = {"accuracy": own.honest, **honest, "paper_accuracy": own.flattered}
    right |= {f"paper_{name}": one.flattered for name, one in rivals.items()}
    scores = {name: share_with_interval(rows, groups) for name, rows in right.items()}
    unbeaten = [name for name, rows in honest.items() if not _beats(own.honest, rows, groups)]

    neuron, stages = own.best.neuron, np.array(details.stages)
    concept = details.homes[neuron] + 1 or None
    result = Evaluation(
        task="discover",
        verdict=_verdict(probes.concept, scores, unbeaten, _place(neuron, concept)),
        scores=scores,
        inputs=probes.inputs,
        notes=probes.notes + (() if in_run else ("Two baselines and the page need the model's run folder.",)),
        details={
            "probe": probes.concept,
            "neuron": neuron + 1,
            "concept": concept,
            "stage": details.stages[neuron],
            "threshold": own.best.threshold,
            "stages": [
                float(probe(probes.activations[:, stages == stage], positive, halves).honest.mean())
                for stage in np.unique(stages)
            ],
        },
    )
    if not in_run:
        return result
    page = run / f"probe-{safe_name(probes.concept)}.html"
    try:
        write_whole(page, render_probe(result, source, model, probes, own.best))
    except OutputError as error:
        return replace(result, notes=(*result.notes, str(error)))
    return replace(result, details=result.details | {"report": str(page)})


def _beats(own: np.ndarray, rival: np.ndarray, groups: np.ndarray) -> bool:
    gain, chance = paired_difference(own, rival, groups)
    return gain > 0 and chance < 0.05


def _place(neuron: int, concept: int | None) -> str:
    if concept is None:
        return "is not among the concepts shown"
    return f"is concept {concept}" if concept == neuron + 1 else f"repeats concept {concept}"


def _verdict(name: str, scores: dict[str, Score], unbeaten: list[str], place: str) -> str:
    accuracy = scores["accuracy"]
    rivals = ", ".join(f"{words} {scores[key].value:.1%}" for key, words in _IN_WORDS.items() if key in scores)
    doubt = f" It is not clearly better than {' or '.join(_IN_WORDS[key] for key in unbeaten)}." if unbeaten else ""
    return (
        f'The best neuron for "{name}" {place}. It is right on {accuracy.value:.1%} of pictures that did not choose it '
        f"({accuracy.interval}), and on {scores['paper_accuracy'].value:.1%} the paper's way. "
        f"Baselines: {rivals}.{doubt}"
    )
