"""Planted wrong labels beside cleanlab, planted copies beside cleanvision, and labelling from nothing.

    python benchmarks/cleaning.py DATA PEER_PYTHON [FRAMES]

DATA has SET/train and SET/test for each set, PEER_PYTHON has cleanlab and cleanvision, and FRAMES holds a fixed
camera's pictures.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import SETS, machine, measure, table
from PIL import Image, ImageOps

import keenlens
from keenlens.datasets import read_dataset
from keenlens.features.library import Library
from keenlens.features.looks import CLASS_TOKEN, STANDARD
from keenlens.tasks.classify.review import Choice, review

PEERS = Path(__file__).with_name("cleaning_peers.py")
SEEDS = 5
DECISIONS = 25


def swapped_labels(data, peer_python, scratch):
    """Both splits together, as one set. Pictures that were wrongly labelled all along count as false alarms."""
    table("Set", "Found", "Precision", "cleanlab: found", "cleanlab: precision", header=True)
    for name in SETS:
        paths = sorted(path.absolute() for path in (data / name).glob("*/*/*"))
        classes, truth = np.unique([path.parent.name for path in paths], return_inverse=True)
        planted, ours, given = np.zeros((SEEDS, len(paths)), bool), [], []
        for seed, swapped in enumerate(planted):
            random = np.random.default_rng(1000 + seed)
            swapped[random.choice(len(paths), round(0.05 * len(paths)), replace=False)] = True
            given.append((truth + swapped * random.integers(1, len(classes), len(paths))) % len(classes))
            rows = (f"{path}\t{label}\n" for path, label in zip(paths, classes[given[-1]], strict=True))
            (scratch / "labels.tsv").write_text("path\tlabel\n" + "".join(rows))
            findings = keenlens.check(scratch / "labels.tsv", out=scratch / "check", overwrite=True).findings
            ours.append(np.isin(list(map(str, paths)), [f.paths[0] for f in findings if f.kind == "suspect_label"]))
        with Library() as library:
            np.savez(
                scratch / "set.npz", features=library.survey(paths, STANDARD).features[:, CLASS_TOKEN], labels=given
            )
        theirs = measure(peer_python, PEERS, "cleanlab", scratch / "set.npz").result
        table(
            name,
            *(
                f"{share:.0%}"
                for found in map(np.array, (ours, theirs))
                for share in (found[planted].mean(), planted[found].mean())
            ),
        )


def plant_copy(picture, kind, random):
    if kind == 0:
        return picture.resize(
            [round(side * scale) for scale in [random.uniform(0.4, 0.8)] for side in picture.size]
        ), 90
    if kind == 1:
        return picture, int(random.integers(30, 60))
    if kind == 2:
        margins = random.uniform(0, 0.12, 4) * np.tile(picture.size, 2)
        return ImageOps.crop(picture, tuple(margins.astype(int).tolist())), 90
    return ImageOps.mirror(picture), 90


def planted_copies(sources, peer_python, scratch):
    """A quarter each are resized, recompressed, cropped and mirrored. Real duplicates count as wrongly flagged."""
    table("Set", "Found", "Wrongly flagged", "cleanvision: found", "cleanvision: wrongly flagged", header=True)
    for name, paths in sources.items():
        (folder := scratch / f"{name}-copies").mkdir()
        random = np.random.default_rng(1000)
        for number, path in enumerate(paths):
            shutil.copy(path, folder / f"{number}.jpg")
        chosen = random.choice(len(paths), 60, replace=False)
        for place, number in enumerate(chosen):
            copy, quality = plant_copy(Image.open(paths[number]).convert("RGB"), place % 4, random)
            copy.save(folder / f"{number}.copy.jpg", quality=quality)
        findings = keenlens.check(folder, out=scratch / "check", overwrite=True).findings
        cells = []
        for sets in (
            [f.paths for f in findings if f.kind == "duplicate"],
            measure(peer_python, PEERS, "cleanvision", folder).result,
        ):
            sets = [[Path(path).name.partition(".")[0] for path in one] for one in sets]
            found = np.mean([any(one.count(str(number)) == 2 for one in sets) for number in chosen])
            wrong = sum(len(one) for one in sets if len(set(one)) > 1) / (len(paths) + len(chosen))
            cells += [f"{found:.1%}", f"{wrong:.1%}"]
        table(name, *cells)


def labelling(flowers, scratch):
    """The share of all pictures that is right after 25 single answers, if every proposal is then confirmed unseen."""
    for split in ("train", "test", "*"):
        truth = {f"{number}.jpg": path for number, path in enumerate(sorted(flowers.glob(f"{split}/*/*")))}
        (pile := scratch / f"pile-{len(truth)}").mkdir()
        for name, path in truth.items():
            shutil.copy(path, pile / name)
        with Library() as library:
            desk = review(read_dataset(pile), library)
        for _ in range(DECISIONS):
            (row,) = desk.question([]).rows
            desk.choose([Choice(row, "label", (desk.name_class(truth[desk.samples[row].path.name].parent.name),))])
        while grid := desk.grid([]):
            desk.choose([Choice(row, "confirm", grid.suggestion) for row in grid.rows])
        right = np.mean([sample.labels == (truth[sample.path.name].parent.name,) for sample in desk.samples])
        print(f"flowers/{split}, {len(truth)} pictures: {right:.1%} right after {DECISIONS} answers")


def main(data, peer_python, frames=None):
    print(machine())
    sources = {name: sorted(Path(data, name).glob("test/*/*")) for name in SETS}
    sources |= {"fixed camera": sorted(Path(frames).rglob("*.jpg"))} if frames else {}
    with tempfile.TemporaryDirectory() as scratch:
        swapped_labels(Path(data), peer_python, Path(scratch))
        planted_copies(sources, peer_python, Path(scratch))
        labelling(Path(data, "flowers"), Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
