"""Retraining, predicting, checking, large photographs and `unsure`.

    python benchmarks/everyday.py DATA

DATA has SET/train and SET/test for each set. Times are medians of whole processes.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import KEENLENS, SETS, keenlens, machine, measure, median_of, table
from PIL import Image

PHOTOS = 200


def small_jobs(data, scratch):
    table("Set", "Retrain after ten labels change", "`check` after `train`", "`predict` one picture", header=True)
    for name in SETS:
        copy = shutil.copytree(data / name / "train", scratch / name)
        keenlens("train", copy, "--out", scratch / f"{name}-run", cache=scratch)
        random, classes = np.random.default_rng(0), sorted(copy.iterdir())

        def retrain(_, copy=copy, random=random, classes=classes):
            for path in random.choice(sorted(copy.glob("*/*")), 10, replace=False):
                other = random.choice([folder for folder in classes if folder != path.parent])
                moved = other / path.name
                path.rename(moved.with_stem(f"{path.stem}-moved") if moved.exists() else moved)
            return keenlens("train", copy, "--out", scratch / "again", "--overwrite", cache=scratch)

        timings = [
            median_of(3, retrain),
            median_of(
                3,
                lambda _, copy=copy: keenlens("check", copy, "--out", scratch / "check", "--overwrite", cache=scratch),
            ),
            median_of(
                5,
                lambda _, name=name: keenlens("predict", scratch / f"{name}-run", min((data / name).glob("test/*/*"))),
            ),
        ]
        table(name, *(f"{timing.seconds:.2f} s" for timing in timings))
    print(f"\n--help: {median_of(9, lambda _: measure(*KEENLENS, '--help')).seconds:.2f} s\n")


def unsure(data, scratch):
    """Each model meets its own test split and the four other sets'. Pets and bears are both furry animals."""
    table("Trained on", *SETS, header=True)
    for name in SETS:
        answers = [keenlens("predict", scratch / f"{name}-run", data / other / "test").result for other in SETS]
        table(name, *(f"{np.mean([entry['unsure'] for entry in one['predictions']]):.1%}" for one in answers))


def large_photographs(data, scratch):
    grain = Image.effect_noise((4000, 3000), 60).convert("RGB")
    for path in sorted((data / "flowers/train").glob("*/*"))[:PHOTOS]:
        (folder := scratch / "large" / path.parent.name).mkdir(parents=True, exist_ok=True)
        Image.blend(Image.open(path).convert("RGB").resize(grain.size), grain, 0.1).save(folder / path.name, quality=92)
    size = np.mean([path.stat().st_size for path in scratch.glob("large/*/*")]) / 1e6
    training = keenlens("train", scratch / "large", "--out", scratch / "large-run", cache=scratch)
    predicting = keenlens("predict", scratch / "large-run", scratch / "large")
    print(
        f"\n{PHOTOS} 12-megapixel JPEGs of {size:.1f} MB: train {PHOTOS / training.seconds:.0f} a second, "
        f"predict {PHOTOS / predicting.seconds:.0f} a second"
    )


def main(data):
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        for part in (small_jobs, unsure, large_photographs):
            part(Path(data), Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
