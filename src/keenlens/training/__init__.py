"""The one gradient loop, with its augmentation and rate finder. `options`, `recipe` and `history` need no PyTorch."""

from importlib.util import find_spec

from keenlens.errors import KeenlensError


def has_torch() -> bool:
    return all(map(find_spec, ("torch", "timm", "onnxscript")))


def require_torch() -> None:
    if not has_torch():
        raise KeenlensError('Training a network needs PyTorch. In the keenlens folder, run: pip install ".[torch]"')
