"""Keypoints: accuracy against time, beside dlib and the taught recipes, and the speed of prediction.

Usage: python benchmarks/points.py DATA WORK [PART...] [--dlib PYTHON SCRIPT]
DATA holds points/ and classify/. Runs are kept in WORK, as later parts use earlier parts' models.
"""

import argparse
import shutil
import time
from pathlib import Path

import numpy as np
from measuring import keenlens, machine, measure, table

import keenlens as library
from keenlens.datasets.points import read_points
from keenlens.media.decode import load_picture
from keenlens.media.video import Frame, write_video


def train(name, data, *options):
    return keenlens("train", data, "--out", work / name, "--overwrite", *options)


def row(name, run):
    result = run.result
    nme, free = result["scores"]["nme"], result["scores"].get("nme_without_boxes")
    error = f"{nme['value']:.2%} ({nme['low']:.2%} to {nme['high']:.2%})"
    unaided = f"{free['value']:.2%}, found {result['scores']['found']['value']:.1%}" if free else "–"
    pixels = "{mean:.2f}, {median:.2f}".format(**result["pixels"])
    table(name, f"{run.seconds:.1f} s", error, pixels, unaided, f"{result['baseline']:.1%}")
    return nme["value"]


def header():
    table("Run", "Time", "nme", "Pixels: mean, median", "Without boxes", "Mean shape", header=True)


def faces():
    header()
    row("300w", train("300w", points / "300w"))
    row("300w, 1.5 minutes", train("300w-90s", points / "300w", "--minutes", 1.5))


def faces_long():
    header()
    row("300w, 10 minutes", train("300w-10", points / "300w", "--minutes", 10))


def dlib():
    """dlib finds no faces, so no finder is trained. Its time leaves out its start and its scoring; ours has both."""
    peer = measure(*arguments.dlib, points / "300w/train.xml", points / "300w/test.xml").result
    print(f"\ndlib: {peer}")
    header()
    for seconds in (12, 14, 16, 18, 21, 24, 30, 40):
        run = train("short", points / "300w", "--minutes", seconds / 60, "--set", "finder=0")
        if row(f"{seconds} s, of which {run.result['training']['seconds']:.1f} in the loop", run) < peer["nme"] / 100:
            print(f"\n{peer['seconds'] / run.seconds:.1f} times as fast")
            break


def imm():
    header()
    row("imm, 1 minute", train("imm", points / "imm", "--minutes", 1))
    row("imm's nose tip, 1 minute", train("nose", points / "imm", "--minutes", 1, "--points", "nose"))
    for recipe in ("nose-cnn", "face-cnn"):
        row(recipe, train(recipe, points / "imm", "--recipe", recipe))


def animals():
    header()
    row("mouse, 5 minutes", train("mouse-5", points / "mouse", "--minutes", 5))
    row("mouse", train("mouse", points / "mouse"))
    row("labelstudio", train("sheets", points / "formats/labelstudio"))


def recipes():
    header()
    row("resnet18", train("resnet18", points / "300w", "--recipe", "resnet18"))
    sweeps = {"nose-cnn": ("layers=3,4", "rate=1e-3,1e-4"), "face-cnn": ("layers=5,6", "batch=32,64")}
    for recipe, (first, second) in sweeps.items():
        swept = train(f"{recipe}-sweep", points / "imm", "--recipe", recipe, "--set", first, "--set", second).result
        table(recipe, "nme", header=True)
        for run in swept["comparison"]["runs"]:
            table(run["name"], f"{run['scores']['nme']['value']:.1%}")


def photos():
    """A model that learned from cropped faces, on group photos and on pictures that show no face."""
    table("Model", "Faces found", "Others found", "Pictures of no face with a find", header=True)
    empty = [arguments.data / "classify" / name / "test" for name in ("flowers", "trash", "blood-cells")]
    for name in ("300w", "300w-10"):
        group = keenlens("evaluate", work / name, points / "formats/dlib-faces/testing_with_face_landmarks.xml").result
        found = library.predict(work / name, empty)
        wrongly = f"{len({entry.path for entry in found})} of {found.inputs.used}"
        table(name, f"{group['scores']['found']['value']:.0%}", group["strays"], wrongly)


def speed():
    table("Model", "One boxed face", "Boxed faces, by the command", "640 x 480 video, by the command", header=True)
    scenes = read_points(points / "300w/test.xml").scenes
    held = [(load_picture(scene.path).pixels, scene.subjects[0].box) for scene in scenes]
    frames = [load_picture(path).pixels for path in sorted((points / "imm/test").glob("*.jpg"))]
    write_video(video := work / "faces.mp4", (Frame(at / 30, frames[at // 15]) for at in range(15 * len(frames))))
    for name in ("300w", "300w-10"):
        model, started = library.load(work / name), time.perf_counter()
        for pixels, box in held:
            model.predict(pixels, boxes=box)
        each = 1000 * (time.perf_counter() - started) / len(held)
        labels = points / "300w/test.xml"
        boxed = keenlens("predict", work / name, *(scene.path for scene in scenes), "--boxes", labels)
        filmed = keenlens("predict", work / name, video, "--out", work / "faces.csv")
        rate = f"{15 * len(frames) / filmed.seconds:.0f} frames a second, {filmed.megabytes:.0f} MB"
        table(name, f"{each:.1f} ms", f"{1000 * boxed.seconds / len(held):.1f} ms each", rate)


def mistakes():
    """In 5% of the pictures left and right are swapped, and in another 5% one point is moved by 30% of the size."""
    from keenlens.tasks.points.study import study_points

    table("Set", "Swaps found", "Moves found", "Other pictures doubted", "Time", header=True)
    for name in ("mouse", "imm/train", "300w/test"):
        study, random = study_points(read_points(points / name)), np.random.default_rng(0)
        spots, paths = study.points.copy(), [str(scene.path.absolute()) for scene in study.scenes]
        swapped, moved = random.choice(len(spots), (2, len(spots) // 20), replace=False)
        spots[swapped] = spots[swapped][:, study.mirror]
        for place in moved:
            size, angle = np.ptp(spots[place], axis=0).max(), random.uniform(0, 2 * np.pi)
            spots[place, random.integers(spots.shape[1])] += 0.3 * size * np.array([np.cos(angle), np.sin(angle)])
        lines = [",".join(["path", *(f"{point}_{axis}" for point in study.labels.names for axis in "xy")])]
        lines += [",".join([path, *map(str, one.ravel())]) for path, one in zip(paths, spots, strict=True)]
        (work / "planted.csv").write_text("\n".join(lines))
        shutil.rmtree(work / "check", ignore_errors=True)
        run = keenlens("check", work / "planted.csv", "--out", work / "check")
        swaps, doubts = (
            {paths.index(one["paths"][0]) for one in run.result["findings"] if one["kind"] == kind}
            for kind in ("left_right_swapped", "suspect_label")
        )
        found = [f"{len(kind & set(rows))} of {len(rows)}" for kind, rows in ((swaps, swapped), (doubts, moved))]
        table(name, *found, f"{len((swaps | doubts) - {*swapped, *moved})} of {len(paths)}", f"{run.seconds:.0f} s")


PARTS = {part.__name__: part for part in (faces, faces_long, dlib, imm, animals, recipes, photos, speed, mistakes)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--dlib", nargs=2, metavar=("PYTHON", "SCRIPT"))
    arguments = parser.parse_args()
    points, work = arguments.data / "points", arguments.work
    print(machine())
    for name in arguments.parts or [name for name in PARTS if arguments.dlib or name != "dlib"]:
        PARTS[name]()
