"""Text: accuracy against time, beside kraken, Tesseract and the taught recipe, and the speed of prediction.

Usage: python benchmarks/text.py DATA WORK [PART...] [--ketos PROGRAM]
DATA holds text/. Runs are kept in WORK, as later parts use earlier parts' models.
"""

import argparse
import json
import re
import shutil
import time
from pathlib import Path

import numpy as np
from measuring import keenlens, machine, measure, table
from PIL import Image, ImageFilter
from rapidfuzz.distance import Levenshtein

import keenlens as library
from keenlens.datasets.text import read_lines
from keenlens.storage import write_csv
from keenlens.tasks.text.glyphs import read_idx
from keenlens.tasks.text.script import composed

BOOKS = ("book-1476", "book-1505")
# The deviation in pixels of the Gaussian on every blurred test strip. Training strips get 0 to twice that.
BLUR = 1.5


def train(name, data, *options):
    return keenlens("train", data, "--out", work / name, "--overwrite", *options)


def header():
    table("Run", "Time", "Character error", "Exact lines", header=True)


def row(name, run):
    cer, exact = (run.result["scores"][key] for key in ("cer", "exact"))
    error = f"{cer['value']:.2%} ({cer['low']:.2%} to {cer['high']:.2%})"
    table(name, f"{run.seconds:.1f} s", error, f"{exact['value']:.1%}")
    return cer["value"]


def error_of(pairs):
    pairs = [(composed(truth), composed(answer.strip())) for truth, answer in pairs]
    return sum(Levenshtein.distance(*pair) for pair in pairs) / sum(len(truth) for truth, _ in pairs)


def lines_of(name, split):
    return [line for line in read_lines(text / name).lines if line.split == split]


def test_strips(blur):
    """MNIST's test digits in their own order, each once."""
    folder = work / f"test-strips-{blur}"
    folder.mkdir(parents=True, exist_ok=True)
    digits = read_idx(text / "mnist/t10k-images-idx3-ubyte.gz", 3)[:9999].reshape(-1, 9, 28, 28)
    labels = read_idx(text / "mnist/t10k-labels-idx1-ubyte.gz", 1)[:9999].reshape(-1, 9)
    for number, strip in enumerate(digits):
        Image.fromarray(np.hstack(strip)).filter(ImageFilter.GaussianBlur(blur)).save(folder / f"{number}.png")
    rows = [(f"{number}.png", "".join(map(str, one))) for number, one in enumerate(labels)]
    write_csv(folder / "labels.csv", [("path", "text"), *rows])
    return folder


def digits(*options, name, count=1000):
    table("Trained on", "Time", "Digits right: clean", "Blurred", "Strips right: clean", "Blurred", header=True)
    tests = [test_strips(blur) for blur in (0, BLUR)]
    for kind, blur in (("clean", 0), ("blurred", 2 * BLUR)):
        made = work / f"{kind}-strips"
        library.synth(text / "mnist", out=made, count=count, test_count=200, blur=blur, overwrite=True)
        run = train(f"{name}-{kind}", made, *options)
        scores = [library.evaluate(work / f"{name}-{kind}", test).scores for test in tests]
        right = [f"{1 - one['cer'].value:.2%}" for one in scores] + [f"{one['exact'].value:.1%}" for one in scores]
        table(f"{name}, {kind}", f"{run.seconds:.1f} s", *right)


def strips():
    digits("--minutes", 1, name="default")


def recipe():
    digits("--recipe", "digit-lstm", name="digit-lstm", count=6666)


def defaults():
    header()
    for name in (*BOOKS, "plates"):
        row(name, train(name, text / name))


def plates():
    header()
    row("plates, 10 minutes", train("plates-10", text / "plates", "--minutes", 10))


def books():
    header()
    for name in BOOKS:
        row(f"{name}, 10 minutes", train(f"{name}-10", text / name, "--minutes", 10))


def kraken():
    """Its default network, for fixed epochs: on so few lines its early stopping ends before it reads anything."""
    shutil.rmtree(folder := work / "kraken", ignore_errors=True)
    for split in ("train", "test"):
        (folder / split).mkdir(parents=True)
        for file in (text / BOOKS[0] / split).iterdir():
            shutil.copy(file, folder / split / file.name.replace(".nrm", ""))
    ketos = (arguments.ketos, "-d", "cpu", "--threads", 2, "--workers", 0, "-s", 1)
    run = measure(
        *ketos, "train", "-f", "path", "-o", folder / "m", "-q", "fixed", "-N", 70, *folder.glob("train/*.png")
    )
    (model,) = folder.glob("m/*.safetensors")
    scored = measure(*ketos, "test", "-f", "path", "-m", model, *folder.glob("test/*.png")).output
    characters, errors = (int(re.search(rf"(\d+)\s+{word}", scored)[1]) for word in ("Characters", "Errors"))
    (work / "kraken.json").write_text(json.dumps([run.seconds, errors / characters]))
    print(f"\nkraken on {BOOKS[0]}: {errors / characters:.2%} in {run.seconds:.0f} s")


def race():
    seconds, error = json.loads((work / "kraken.json").read_text())
    header()
    for budget in (10, 15, 20, 30, 45, 60):
        if row(f"{budget} s", run := train("short", text / BOOKS[0], "--minutes", budget / 60)) <= error:
            print(f"\n{seconds / run.seconds:.1f} times as fast as kraken")
            break


def tesseract():
    table("Set", "Model", "Character error", "Exact lines", header=True)
    for name, language in (*((book, "Fraktur") for book in BOOKS), ("plates", "eng")):
        pairs = [
            (line.text, measure("tesseract", line.path, "-", "-l", language, "--psm", 7).output.strip())
            for line in lines_of(name, "test")
        ]
        pairs = [(truth, re.sub("[^0-9A-Z]", "", read) if name == "plates" else read) for truth, read in pairs]
        table(name, language, f"{error_of(pairs):.1%}", f"{np.mean([truth == read for truth, read in pairs]):.1%}")


def transfer():
    """Each book's first 30 training lines, for 20 s, from nothing and from the other book's default model."""
    header()
    for name, other in (BOOKS, BOOKS[::-1]):
        few = [(line.path.absolute(), line.text) for line in lines_of(name, "train")[:30]]
        write_csv(work / "few.csv", [("path", "text"), *few])
        for start in ((), ("--from", work / other)):
            run = train("few", work / "few.csv", "--test", text / name / "test", "--minutes", 1 / 3, *start)
            row(f"{name} from {other if start else 'nothing'}", run)


def compose(lines, columns, degrees, random):
    """The lines in `columns`, turned, on paper that darkens towards one side, with noise."""
    images = [Image.open(line.path).convert("L") for line in lines]
    width, height = (max(image.size[axis] for image in images) for axis in (0, 1))
    each = -(-len(images) // columns)
    page = Image.new("L", (columns * (width + 70) + 130, each * (height + 2) + 200), 255)
    for number, image in enumerate(images):
        page.paste(image, (100 + number // each * (width + 70), 100 + number % each * (height + 2)))
    pixels = np.asarray(page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255))
    pixels = pixels * np.linspace(0.95, 0.8, pixels.shape[1]) + random.normal(0, 3, pixels.shape)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def pages():
    """A page's error counts its whole text, so a line that is lost, added or out of order counts too."""
    table("Model", "Cut lines", "Pages", "Worst page", "A page", header=True)
    for name in BOOKS:
        lines, random, model = lines_of(name, "test"), np.random.default_rng(0), work / f"{name}-10"
        made = [compose(lines, columns, degrees, random) for columns in (1, 2) for degrees in (-7, -2.5, 1, 4)]
        made[0].save(work / "pages.tif", save_all=True, append_images=made[1:])
        started, truth = time.perf_counter(), "\n".join(line.text for line in lines)
        read = library.predict(model, work / "pages.tif")
        each = (time.perf_counter() - started) / len(made)
        errors = [error_of([(truth, "\n".join(line.text for line in page.lines))]) for page in read.pages]
        cut = error_of([(truth, "\n".join(one.text for one in library.predict(model, [x.path for x in lines])))])
        table(name, f"{cut:.2%}", f"{np.mean(errors):.2%}", f"{max(errors):.2%}", f"{each:.2f} s")


def speed():
    table("Model", "Lines", "A second, in Python", "By the command", header=True)
    sets = {f"{name}-10": [line.path for line in read_lines(text / name).lines] * 10 for name in BOOKS}
    for name, paths in ({"default-clean": sorted(test_strips(0).glob("*.png")) * 5} | sets).items():
        model, started = library.load(work / name), time.perf_counter()
        model.predict(paths)
        rate, run = len(paths) / (time.perf_counter() - started), keenlens("predict", work / name, *paths)
        table(name, len(paths), f"{rate:.0f}", f"{len(paths) / run.seconds:.0f}")


def mistakes():
    """5% of the training lines get another line's text, and 5% get one character replaced."""
    table("Set", "Other text found", "One character found", "Other lines doubted", "Time", header=True)
    for name in (*BOOKS, "plates"):
        lines, random = lines_of(name, "train"), np.random.default_rng(0)
        texts, paths = [line.text for line in lines], [str(line.path.absolute()) for line in lines]
        swapped, typed = random.choice(len(lines), (2, len(lines) // 20), replace=False)
        for place in swapped:
            texts[place] = lines[place - 7].text
        for place in typed:
            own = texts[place]
            at = random.choice([at for at, character in enumerate(own) if character != " "])
            other = random.choice([one for line in lines for one in line.text if one not in (" ", own[at])])
            texts[place] = own[:at] + other + own[at + 1 :]
        write_csv(work / "planted.csv", [("path", "text"), *zip(paths, texts, strict=True)])
        run = keenlens("check", work / "planted.csv", "--out", work / "check", "--overwrite")
        doubts = {paths.index(one["paths"][0]) for one in run.result["findings"] if one["kind"] == "suspect_label"}
        found = [f"{len(doubts & set(rows))} of {len(rows)}" for rows in (swapped, typed)]
        others = f"{len(doubts - {*swapped, *typed})} of {len(paths) - 2 * len(typed)}"
        table(name, *found, others, f"{run.seconds:.0f} s")


PARTS = {
    part.__name__: part
    for part in (strips, recipe, defaults, plates, books, kraken, race, tesseract, transfer, pages, speed, mistakes)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--ketos", default="ketos", metavar="PROGRAM", help="kraken's training command")
    arguments = parser.parse_args()
    text, work = arguments.data / "text", arguments.work
    print(machine())
    for name in arguments.parts or PARTS:
        PARTS[name]()
