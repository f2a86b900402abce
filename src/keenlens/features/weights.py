"""Pretrained weights, from a folder the user gives or from the Hugging Face hub."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from keenlens.errors import ModelError
from keenlens.progress import log

_FILE_NAME = "model.safetensors"


@dataclass(frozen=True)
class Weights:
    """A file on the hub. Once it is in the hub's cache, no request is made, not even to see if a branch has moved."""

    repository: str
    revision: str
    licence: str

    def load(self) -> dict[str, np.ndarray]:
        path = self.locate()
        try:
            return load_file(path)
        except (OSError, SafetensorError) as error:
            raise ModelError(f"{path}: the weights are damaged ({error}). Delete the file and run again.") from error

    def locate(self) -> Path:
        name = self.repository.rpartition("/")[2]
        if (folder := os.environ.get("KEENLENS_WEIGHTS")) and (given := Path(folder, f"{name}.safetensors")).exists():
            return given
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from huggingface_hub.constants import HF_HUB_CACHE

        # The hub's documented cache layout. Asking its client instead costs 0.25 s of imports.
        home = Path(HF_HUB_CACHE, f"models--{self.repository.replace('/', '--')}")
        branch = home / "refs" / self.revision
        commit = branch.read_text(encoding="ascii").strip() if branch.exists() else self.revision
        if (cached := home / "snapshots" / commit / _FILE_NAME).exists():
            return cached
        from huggingface_hub import hf_hub_download

        log.info("Downloading the weights of %s, once", self.repository)
        try:
            return Path(hf_hub_download(self.repository, _FILE_NAME, revision=self.revision))
        except Exception as error:  # The client lets its HTTP library's own exceptions through.
            raise ModelError(
                f"The weights of {self.repository} could not be downloaded ({type(error).__name__}). "
                "Without a network, copy "
                f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{_FILE_NAME} "
                f"into a folder as {name}.safetensors, and set KEENLENS_WEIGHTS to that folder."
            ) from error
