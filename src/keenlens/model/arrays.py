"""NumPy arrays in a run folder, with a format version and the facts that go with them."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from keenlens.errors import ModelError
from keenlens.storage import check_format

ARRAYS_FORMAT = 1


def serialise_arrays(arrays: Mapping[str, np.ndarray], **facts: object) -> bytes:
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return save(contiguous, {"keenlens": json.dumps({"format": ARRAYS_FORMAT, **facts})})


@contextmanager
def reading_arrays(path: Path, remedy: str) -> Iterator[dict[str, Any]]:
    """Yield the arrays and the facts by name. One that is missing or malformed is reported as damage too."""
    try:
        with safe_open(path, "np") as file:
            facts = json.loads(file.metadata()["keenlens"])
            check_format(path, facts["format"], ARRAYS_FORMAT, ModelError)
            yield facts | {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (KeyError, OSError, RecursionError, SafetensorError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: is missing or damaged ({error}). {remedy}") from error
