"""What either recipe hands over for shipping."""

from dataclasses import dataclass, field
from typing import Any

import onnx

from keenlens.audit.partition import Partition
from keenlens.tasks.voice.exam import Exam
from keenlens.tasks.voice.face_side import FaceSide
from keenlens.tasks.voice.linear import Projection


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """`graph` is the model, and `embedding` takes the face network's features to where the model's embeddings are."""

    graph: onnx.ModelProto
    side: FaceSide
    embedding: Projection
    plan: Partition
    exam: Exam
    backbone: str
    licence: str
    settings: dict[str, Any]
    details: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
