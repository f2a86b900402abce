"""Discovery: the best neuron for each probe, the time and memory of a large pile, and rica's controls.

    python benchmarks/discover.py DATA default|unseen|scale|rica|controls|recognition

DATA holds `discover/` and `classify/`.
"""

import csv
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import keenlens, machine, table
from PIL import Image

PROBES = ("faces", "cats", "bodies")
SEEDS = (0, 1, 2)


def score(data, run):
    return [keenlens("evaluate", run, data / "discover/probes" / name, cache=run.parent).result for name in PROBES]


def percents(results, key):
    return [f"{result['scores'][key]['value']:.1%}" for result in results]


def show_all_scores(results):
    table("", *PROBES, header=True)
    for key in results[0]["scores"]:
        table(key, *percents(results, key))
    table("interval", *("{low:.1%} to {high:.1%}".format(**result["scores"]["accuracy"]) for result in results))
    table("concept", *(result["concept"] for result in results))
    table("by stage", *(", ".join(f"{one:.1%}" for one in result["stages"]) for result in results))


def default(data, scratch):
    for seed in SEEDS:
        run = keenlens(
            "discover", data / "discover/unlabelled", "--out", scratch / str(seed), "--seed", seed, cache=scratch
        )
        print(f"\nSeed {seed}, {'cached' if seed else 'cold'}: {run.seconds:.1f} s, {run.megabytes:.0f} MB")
        show_all_scores(score(data, scratch / str(seed)))


def unseen(data, scratch):
    """The pile is a classifier's training split. Each class of its test split is probed against the other classes."""
    table("Pile", "Mean accuracy", "Worst", "Random atoms", "Guessing", header=True)
    for name in ("bears", "flowers", "trash"):
        keenlens("discover", data / "classify" / name / "train", "--out", scratch / name)
        classes, scores = sorted((data / "classify" / name / "test").iterdir()), []
        for probed in classes:
            for one in classes:
                shutil.copytree(one, scratch / "probes" / ("" if one == probed else "distractors") / one.name)
            scores.append(keenlens("evaluate", scratch / name, scratch / "probes").result["scores"])
            shutil.rmtree(scratch / "probes")
        own, *others = ([one[key]["value"] for one in scores] for key in ("accuracy", "random_weights", "guessing"))
        table(f"`{name}`", *(f"{value:.1%}" for value in (np.mean(own), min(own), *np.mean(others, 1))))


def scale(data, scratch):
    """Each picture is a random crop of one of the pile's, with a quarter of it taken from another."""
    pictures = [
        Image.open(path).convert("RGB").resize((64, 64)) for path in sorted((data / "discover/unlabelled").iterdir())
    ]
    random = np.random.default_rng(0)
    table("Pictures", "Seconds", "Megabytes", "Kept", header=True)
    for size in (10_000, 100_000):
        (pile := scratch / str(size)).mkdir()
        for number in range(size):
            own, other = (pictures[row] for row in random.integers(len(pictures), size=2))
            picture = own.resize((64, 64), box=(*random.uniform(0, 10, 2), *random.uniform(54, 64, 2)))
            picture.paste(other.resize((32, 32)), tuple(random.integers(33, size=2).tolist()))
            picture.save(pile / f"{number}.jpg")
        run = keenlens("discover", pile, "--out", scratch / f"run{size}", cache=scratch / f"cache{size}")
        table(f"{size:,}", f"{run.seconds:.0f}", f"{run.megabytes:.0f}", run.result["samples"])


def train_rica(pile, out, *options):
    return keenlens("discover", pile, "--out", out, "--recipe", "rica", *options, cache=out.parent)


def rica(data, scratch):
    run = train_rica(data / "discover/unlabelled", scratch / "run", "--minutes", 10)
    print(f"{run.seconds:.0f} s, {run.result['training']['steps']:,} steps")
    show_all_scores(score(data, scratch / "run"))


def without_faces(data, scratch):
    """Without what OpenCV's detector, or the default recipe's face concept, takes for a face."""
    from keenlens.media.faces import find_faces

    keenlens("discover", data / "discover/unlabelled", "--out", scratch / "default")
    concept = keenlens("evaluate", scratch / "default", data / "discover/probes/faces").result["concept"]
    (scratch / "faceless").mkdir()
    with (scratch / "default/predictions.csv").open() as rows:
        for row in csv.DictReader(rows):
            if row["concept"] != str(concept) and not len(find_faces(Image.open(row["path"]))):
                shutil.copy(row["path"], scratch / "faceless")
    return scratch / "faceless"


def controls(data, scratch):
    """At the recipe's own epochs."""
    pile = data / "discover/unlabelled"
    table("", "Pictures", "Seconds", *PROBES, header=True)
    for name, source, options in (
        ("rica", pile, ()),
        ("Without normalisation", pile, ("--set", "normalise=false")),
        ("Without faces", without_faces(data, scratch), ()),
        ("Gradients through the stages", pile, ("--set", "through=true")),
    ):
        run = train_rica(source, scratch / name, *options)
        # A model file alone is scored without the baselines and the page.
        results = score(data, Path(shutil.copy(scratch / name / "model.onnx", scratch)))
        table(name, run.result["samples"], f"{run.seconds:.0f}", *percents(results, "accuracy"))


def recognition(data, scratch):
    """A classifier on rica's network, with its learned weights and with random ones."""
    train_rica(data / "discover/unlabelled", scratch / "rica")
    table("Set", "Trained", "Learned weights", "Random weights", header=True)
    for name in ("bears", "flowers"):
        for trained, options in (("The head", ("--set", "freeze=1")), ("Everything", ())):
            cells = []
            for pretrained in ("true", "false"):
                run = keenlens(
                    *("train", data / "classify" / name, "--from", scratch / "rica", "--out", scratch / "run"),
                    *("--overwrite", "--set", f"pretrained={pretrained}", *options),
                )
                cells.append("{value:.1%} ({low:.0%} to {high:.0%})".format(**run.result["scores"]["accuracy"]))
            table(name, trained, *cells)


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        jobs = {job.__name__: job for job in (default, unseen, scale, rica, controls, recognition)}
        jobs[sys.argv[2]](Path(sys.argv[1]), Path(folder))
