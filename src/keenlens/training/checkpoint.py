"""Tensors on the disk: a run's final weights, and the state from which a killed run resumes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from keenlens.errors import ModelError
from keenlens.storage import check_format

TENSORS_FORMAT = 1


@dataclass(frozen=True)
class Stored:
    """Sets of named tensors, and the `facts` that go with them as JSON."""

    sets: Mapping[str, Mapping[str, Tensor]]
    facts: dict[str, Any]


def serialise_tensors(stored: Stored) -> bytes:
    flat = {
        f"{part}/{name}": tensor.detach().cpu().contiguous().clone()
        for part, tensors in stored.sets.items()
        for name, tensor in tensors.items()
    }
    return save(flat, {"keenlens": json.dumps({"format": TENSORS_FORMAT, **stored.facts})})


def read_tensors(path: Path) -> Stored:
    sets: dict[str, dict[str, Tensor]] = {}
    try:
        with safe_open(path, "pt") as file:
            facts = json.loads(file.metadata()["keenlens"])
            check_format(path, facts.get("format"), TENSORS_FORMAT, ModelError)
            for key in file.keys():  # noqa: SIM118
                part, _, name = key.partition("/")
                sets.setdefault(part, {})[name] = file.get_tensor(key).clone()
    except (KeyError, OSError, RecursionError, SafetensorError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: is damaged ({error}). Delete it and train again.") from error
    return Stored(sets, facts)
