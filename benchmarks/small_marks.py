"""Finding a mark 1% of the width in 4-megapixel pictures, from 400 good and 25 bad ones.

    python benchmarks/small_marks.py FOLDER [PHOTOS]

The pictures are made in FOLDER, once. They show a drawn metal part that shifts and turns under changing light
or, if PHOTOS is given, its photographs enlarged, each different. Recall is measured on 200 further good and 60
bad pictures, at the threshold that the model ships and at the one that gives 5% false alarms.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from measuring import keenlens, machine, table
from PIL import Image, ImageDraw

WIDTH, HEIGHT = 2304, 1728
COUNTS = {"train/good": 400, "train/bad": 25, "test/good": 200, "test/bad": 60}


def draw_part(random):
    grain = Image.fromarray(random.normal(150, 9, (HEIGHT // 3, 40)).astype(np.uint8)).resize((WIDTH, HEIGHT))
    part = Image.merge("RGB", [grain, grain, grain.point(lambda level: level + 12)])
    pen = ImageDraw.Draw(part)
    pen.rectangle((0, 0, WIDTH, HEIGHT), outline=(40, 44, 42), width=150)
    for x, y, radius in [(1152, 864, 260), *((x, y, 60) for x in (400, 1904) for y in (380, 864, 1348))]:
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), (35, 38, 37), (215, 215, 225), 12)
    pen.text((760, 1330), f"LOT {random.integers(10**5, 10**6)}", (70, 70, 80), font_size=110)
    return part.rotate(random.uniform(-4, 4), translate=tuple(random.integers(-50, 50, 2)), fillcolor=(40, 44, 42))


def draw_mark(picture, random):
    """A dark spot, a pale spot or a short scratch."""
    x, y = random.uniform(0.15, 0.85, 2) * picture.size
    radius, pen, kind = WIDTH / 200, ImageDraw.Draw(picture), random.integers(3)
    level = np.mean(picture.getpixel((x, y)))
    darker = level > 190 or (level > 80 and kind != 1)
    colour = (int(np.clip(level + random.uniform(60, 100) * (-1 if darker else 1), 0, 255)),) * 3
    if kind < 2:
        pen.ellipse((x - radius, y - radius * random.uniform(0.6, 1), x + radius, y + radius), colour)
    else:
        reach = radius * np.exp(1j * random.uniform(0, np.pi))
        pen.line((x - reach.real, y - reach.imag, x + reach.real, y + reach.imag), colour, 7)


def make_pictures(folder, photos):
    paths = [folder / part / f"{number}.jpg" for part, count in COUNTS.items() for number in range(count)]
    sources = np.random.default_rng(0).permutation(sorted(photos.rglob("*.jpg"))) if photos else None

    def make(number):
        random, path = np.random.default_rng(number), paths[number]
        picture = Image.open(sources[number]).convert("RGB").resize((WIDTH, HEIGHT)) if photos else draw_part(random)
        if path.parent.name == "bad":
            draw_mark(picture, random)
        gain = random.uniform(0.85, 1.15)
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.point(lambda level: level * gain).save(path, quality=90)

    with ThreadPoolExecutor() as pool:
        list(pool.map(make, [number for number, path in enumerate(paths) if not path.exists()]))


def main(folder, photos=None):
    folder = Path(folder)
    make_pictures(folder, photos and Path(photos))
    print(machine())
    table("Options", "Time", "Recall at 5% false alarms", "Recall as shipped", "False alarms as shipped", header=True)
    for options in ([], ["--minutes", 5]):
        with tempfile.TemporaryDirectory() as scratch:
            run = keenlens(
                "train", folder / "train", "--out", f"{scratch}/run", "--recall", 0.9, *options, cache=scratch
            )
            answers = keenlens("predict", f"{scratch}/run", folder / "test").result["predictions"]
        bad = np.array([Path(answer["path"]).parent.name == "bad" for answer in answers])
        chance = np.array([answer["probabilities"]["bad"] for answer in answers])
        called = np.array([answer["label"] == "bad" for answer in answers])
        shares = (np.mean(chance[bad] > np.quantile(chance[~bad], 0.95)), called[bad].mean(), called[~bad].mean())
        table(" ".join(map(str, options)) or "none", f"{run.seconds:.0f} s", *(f"{share:.0%}" for share in shares))


if __name__ == "__main__":
    main(*sys.argv[1:])
