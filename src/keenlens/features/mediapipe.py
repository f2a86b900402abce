"""MediaPipe's face finder and face mesh (Apache 2.0), taken once from the wheel in which their makers published them.

That wheel cannot be a dependency, as it needs NumPy 1, and later ones hold no models. It is never installed.
"""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from keenlens.errors import ModelError
from keenlens.media.files import digest
from keenlens.progress import log
from keenlens.storage import write_whole

FINDER = "face_detection/face_detection_short_range.tflite"
MESH = "face_landmark/face_landmark.tflite"
_DIGESTS = {
    FINDER: "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
    MESH: "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
}
_WHEEL = "mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl"
_DOWNLOAD = (
    "download mediapipe==0.10.21 --no-deps --only-binary :all: --python-version 3.11 --platform manylinux_2_28_x86_64"
)


def load_face_models() -> dict[str, bytes]:
    """The TensorFlow Lite files, by `FINDER` and `MESH`."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    # Beside the other weights, so that clearing the features downloads nothing again.
    homes = {name: Path(HF_ASSETS_CACHE, "keenlens", "mediapipe", Path(name).name) for name in _DIGESTS}
    models = {name: path.read_bytes() for name, path in homes.items() if path.is_file()}
    if {name: digest(content) for name, content in models.items()} == _DIGESTS:
        return models
    if (folder := os.environ.get("KEENLENS_WEIGHTS")) and (given := Path(folder, _WHEEL)).exists():
        return _unpack(given)
    log.info("Downloading MediaPipe's face models, once")
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-I", "-m", "pip", *_DOWNLOAD.split(), "--disable-pip-version-check", "-d", scratch]
        if subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False).returncode:
            raise ModelError(
                f"MediaPipe's face models could not be downloaded. Where there is a network, run: pip {_DOWNLOAD} "
                "Then put the wheel into a folder, and set KEENLENS_WEIGHTS to it. "
                "Or name a keypoint model with --landmarks."
            )
        models = _unpack(Path(scratch, _WHEEL))
    for name, content in models.items():
        write_whole(homes[name], content)
    return models


def _unpack(wheel: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(wheel) as archive:
            models = {name: archive.read(f"mediapipe/modules/{name}") for name in _DIGESTS}
    except (KeyError, OSError, zipfile.BadZipFile) as error:
        raise ModelError(f"{wheel}: is damaged ({error}). Download it again.") from error
    if {name: digest(content) for name, content in models.items()} != _DIGESTS:
        raise ModelError(f"{wheel}: does not hold the published face models. Download it again.")
    return models
