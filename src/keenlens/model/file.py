"""The model file: an ONNX graph whose metadata says what it is."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, get_origin

import onnx
from google.protobuf.message import DecodeError, Message

from keenlens.errors import ModelError
from keenlens.model.runtime import Session
from keenlens.storage import check_format

MODEL_FORMAT = 1
MODEL_NAME = "model.onnx"
MAX_MODEL_BYTES = 2**31
# What prediction reads, by task.
_OUTPUTS = {
    "classify": {"best", "confidence", "probabilities", "unsure", "chosen"},
    "points": {"points", "present"},
    "text": {"confidence"},
    "voice": {"face", "landmarks", "embedding"},
    "discover": {"activations", "embedding"},
}


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """Stored one property a field: text as it is, anything else as JSON.

    `least_side` is the shrinking rule's setting. `trained_on` holds the start of the SHA-256 of each
    training file, so that `evaluate` can tell them from unseen ones. `details` is the task's own.
    """

    task: str
    labels: list[str]
    backbone: str
    backbone_licence: str
    least_side: int
    trained_on: list[str]
    multi_label: bool = False
    recall_class: str = ""
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelFile:
    """`companions` is where a task keeps the further stages that it has opened."""

    path: Path
    metadata: Metadata
    session: Session
    companions: dict[str, Any] = field(default_factory=dict)


def fingerprint(digest: str) -> str:
    """What `trained_on` keeps of a file's SHA-256."""
    return digest[:12]


def serialise_model(model: onnx.ModelProto, metadata: Metadata) -> bytes:
    properties = {"keenlens_format": MODEL_FORMAT, **asdict(metadata)}
    onnx.helper.set_model_props(
        model,
        {key: value if isinstance(value, str) else json.dumps(value) for key, value in properties.items()},
    )
    return model.SerializeToString()


def open_model(path: Path, task: str | None = None) -> ModelFile:
    """Open a model file, or the one in a run folder. With a `task`, a model for another is refused."""
    path = path / MODEL_NAME if path.is_dir() else path
    model = _parse(path)
    try:
        metadata = _read_metadata(path, model)
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise _damaged(path) from error
    if task not in (None, metadata.task):
        raise ModelError(f'{path}: is a model for the task "{metadata.task}". Give one for "{task}".')
    if not _OUTPUTS.get(metadata.task, set()) <= set((session := _start(path, model)).outputs):
        raise _damaged(path)
    return ModelFile(path, metadata, session)


def open_graph(path: Path) -> Session:
    """A further ONNX file of a run, which has no metadata."""
    return _start(path, _parse(path))


def _parse(path: Path) -> onnx.ModelProto:
    if not path.is_file():
        raise ModelError(f"{path}: does not exist. Give a finished run's folder or its {MODEL_NAME}.")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise ModelError(f"{path}: is over 2 GB, so it is no ONNX file. Give a run's {MODEL_NAME}.")
    try:
        return onnx.load_model_from_string(path.read_bytes())
    except (DecodeError, ValueError) as error:
        raise _damaged(path) from error


def _start(path: Path, model: onnx.ModelProto) -> Session:
    if any(map(_names_a_file, _parts(model))):
        raise ModelError(f"{path}: refers to other files, which a keenlens model never does. Do not use it.")
    try:
        return Session(model, path)
    except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
        raise ModelError(f"{_damaged(path)} ({error})") from error


def _damaged(path: Path) -> ModelError:
    return ModelError(f"{path}: is damaged or not a keenlens model. Copy it again from its run folder, or train again.")


def _read_metadata(path: Path, model: onnx.ModelProto) -> Metadata:
    stored = {entry.key: entry.value for entry in model.metadata_props}
    check_format(path, json.loads(stored["keenlens_format"]), MODEL_FORMAT, ModelError)
    values = {
        one.name: stored[one.name] if one.type is str else json.loads(stored[one.name])
        for one in fields(Metadata)
        if one.name in stored
    }
    kinds = {one.name: get_origin(one.type) or one.type for one in fields(Metadata)}
    metadata = Metadata(**values)
    if not all(isinstance(value, kinds[name]) for name, value in values.items()) or metadata.least_side < 1:  # type: ignore[arg-type]
        raise ValueError("a field has the wrong type")
    if not all(isinstance(text, str) for text in (*metadata.labels, *metadata.trained_on)):
        raise ValueError("a label is no text")
    return metadata


def _names_a_file(part: Message) -> bool:
    """An EPContext node has ONNX Runtime load a compiled graph."""
    if isinstance(part, onnx.TensorProto):
        return bool(part.external_data or part.data_location)
    return isinstance(part, onnx.NodeProto) and part.op_type == "EPContext"


def _parts(message: Message) -> Iterator[Message]:
    """Every node and tensor at any depth: in attributes, subgraphs, functions and sparse initialisers alike."""
    yield message
    for kind, value in () if isinstance(message, onnx.TensorProto) else message.ListFields():
        if kind.message_type is not None:
            for child in [value] if isinstance(value, Message) else value:
                yield from _parts(child)
