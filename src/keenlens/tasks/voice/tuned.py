"""Training the paper's voice encoder on the shared loop, in one process or several."""

import json
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from keenlens.audit.partition import Partition
from keenlens.features.whisper import spectrogram
from keenlens.media.files import digest
from keenlens.media.sound import RATE
from keenlens.model.graph import Graph
from keenlens.model.runtime import Session
from keenlens.tasks.voice.exam import Exam, listening_to, sit_exam
from keenlens.tasks.voice.exercise import Dictation
from keenlens.tasks.voice.face_side import FaceSide, fit_face_side, require_speakers
from keenlens.tasks.voice.faces import FaceEncoder
from keenlens.tasks.voice.fitted import Fitted
from keenlens.tasks.voice.hearing import take_sound
from keenlens.tasks.voice.recipes import VoiceRecipe
from keenlens.tasks.voice.speech2face import COMPRESSION, FOURIER_SIZE, VoiceEncoder, compressed_spectrogram
from keenlens.tasks.voice.study import Study
from keenlens.training import team
from keenlens.training.export import append_network, export_network
from keenlens.training.hardware import Hardware, move_to_hardware
from keenlens.training.history import History, RangeTest
from keenlens.training.loop import Course, run_loop
from keenlens.training.options import Options
from keenlens.training.randomness import seeded
from keenlens.training.rate_finder import find_rate, settle_rate

# Seconds for the export and the report, and for scoring a clip.
_FINISHING, _A_CLIP = 3.0, 0.06


def fit_tuned(study: Study, encoder: FaceEncoder, recipe: VoiceRecipe, options: Options, checkpoint: Path) -> Fitted:
    plan, side, exercise, start = _prepare(study, recipe, options.seed)
    identity = [recipe.describe(), options.seed, options.minutes, study.digests, plan.training.tolist()]
    key = digest(json.dumps(identity).encode() + study.features.tobytes())
    seconds = options.seconds_left - _FINISHING - _A_CLIP * plan.scored.sum()
    course = Course(recipe, recipe.rate, options.seed, seconds, checkpoint, key)  # type: ignore[arg-type]
    network, recipe, history, hardware = team.together(partial(_fit, start, exercise, recipe, course))
    graph = _build_graph(network, recipe, side)
    answers = sit_exam(
        study,
        np.flatnonzero(plan.scored),
        listening_to(Session(graph), study),
        lambda row: side.space(study.features[[row]])[0],
        encoder,
        side.mean_face(encoder),
    )
    return Fitted(
        graph=graph,
        side=side,
        embedding=side.space,
        plan=plan,
        exam=Exam(study, answers),
        backbone=recipe.network,
        licence="no pretrained weights",
        settings=recipe.describe(),
        details={
            "recipe": recipe.describe(),
            "validation_loss": history.kept_loss,
            "training": history.describe(hardware),
        },
        notes=history.notes,
    )


def range_test(study: Study, recipe: VoiceRecipe, seed: int) -> RangeTest:
    _, _, exercise, start = _prepare(study, recipe, seed)
    return team.together(partial(_range_test, start, exercise, recipe, seed))


def _prepare(study: Study, recipe: VoiceRecipe, seed: int) -> tuple[Partition, FaceSide, Dictation, nn.Module]:
    plan = study.partition(seed)
    require_speakers(study, rows := np.flatnonzero(plan.training))
    side = fit_face_side(study, rows)
    with seeded(seed):
        network = VoiceEncoder(recipe, len(side.coding))
    return plan, side, Dictation(study, side, recipe, rows, np.flatnonzero(plan.validation)), network


def _range_test(network: nn.Module, exercise: Dictation, recipe: VoiceRecipe, seed: int) -> RangeTest:
    return find_rate(network, exercise, recipe, move_to_hardware(network, recipe.precision), seed)


def _fit(
    network: nn.Module, exercise: Dictation, recipe: VoiceRecipe, course: Course
) -> tuple[nn.Module, VoiceRecipe, History, Hardware]:
    deadline, hardware = time.monotonic() + (course.seconds or 0), move_to_hardware(network, recipe.precision)
    rate = settle_rate(network, exercise, recipe, hardware, course.seed)
    history = run_loop(network, exercise, replace(course, rate=rate, seconds=team.seconds_until(deadline)), hardware)
    return network.cpu(), replace(recipe, rate=rate), history, hardware


def _build_graph(network: nn.Module, recipe: VoiceRecipe, side: FaceSide) -> onnx.ModelProto:
    graph, samples = Graph(), recipe.seconds * RATE
    op, sound = graph.op, take_sound(graph, recipe.seconds)
    places = op("Mod", op("Range", *(np.array(one) for one in (0, samples, 1))), op("Shape", sound))
    parts = op("Transpose", spectrogram(graph, op("Gather", sound, places), FOURIER_SIZE), perm=[0, 2, 1])
    compressed = op("Unsqueeze", op("Mul", op("Sign", parts), op("Pow", op("Abs", parts), COMPRESSION)), [0])
    exported = export_network(network, compressed_spectrogram(torch.zeros(1, samples)).shape)
    feature = op("Squeeze", append_network(graph, exported, compressed)[0], [0])
    side.decoder.append(graph, op("MatMul", feature, side.coding))
    graph.output("embedding", feature, np.float32, [len(side.coding)])
    return graph.proto
