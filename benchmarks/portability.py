"""Whether a model file answers alike in plain ONNX Runtime on full-size pictures, and on another processor.

    python benchmarks/portability.py RUN PICTURES [EMULATOR...]

EMULATOR runs Python as another processor would, such as `qemu-x86_64 -cpu Haswell`, which has no VNNI.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import KEENLENS, keenlens, machine, measure
from PIL import Image

LARGE = 100
EMULATED = 24


def probabilities(measured):
    return np.array([list(answer["probabilities"].values()) for answer in measured.result["predictions"]])


def describe(title, ours, theirs):
    same, gaps = np.sum(ours.argmax(1) == theirs.argmax(1)), np.abs(ours - theirs).max(1)
    print(f"{title}: {same} of {len(ours)} labels agree")
    print(f"Probabilities differ by {gaps.mean():.4f} on average, and at most {gaps.max():.4f}")


def main(run, pictures, *emulator):
    import onnxruntime  # After `measuring` has turned its telemetry off.

    print(machine())
    paths = np.random.default_rng(0).permutation(sorted(Path(pictures).rglob("*.jpg")))[:LARGE]
    session = onnxruntime.InferenceSession(Path(run, "model.onnx"))
    with tempfile.TemporaryDirectory() as scratch:
        large = [Path(scratch, f"{number}.jpg") for number in range(len(paths))]
        for path, place in zip(paths, large, strict=True):
            Image.open(path).convert("RGB").resize((4000, 3000)).save(place, quality=92)
        plain = [session.run(["probabilities"], {"image": np.asarray(Image.open(path))})[0] for path in large]
        describe("Enlarged to 12 megapixels", probabilities(keenlens("predict", run, *large)), np.array(plain))
    if emulator:
        here, there = (
            measure(*prefix, *KEENLENS, "predict", run, *paths[:EMULATED], "--json") for prefix in ((), emulator)
        )
        describe(" ".join(emulator), probabilities(here), probabilities(there))


if __name__ == "__main__":
    main(*sys.argv[1:])
