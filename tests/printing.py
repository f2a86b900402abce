"""Lines and pages of drawn text, in the font that Pillow brings."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

LETTERS = "0147AEHKTX"
FONT = ImageFont.load_default(26)
QUICK = {"epochs": 1, "epoch_steps": 4, "filters": 12, "hidden": 8}


def words(random, count=3):
    return " ".join("".join(random.choice(list(LETTERS), random.integers(2, 5))) for _ in range(count))


def texts(count, seed, length=3):
    random = np.random.default_rng(seed)
    return [words(random, length) for _ in range(count)]


def line(text):
    """With double spaces, as the font's own are hardly wider than the gaps between letters."""
    text = text.replace(" ", "  ")
    image = Image.new("L", (round(FONT.getlength(text)) + 10, 32), 245)
    ImageDraw.Draw(image).text((5, 0), text, 20, FONT)
    return image


def write_lines(folder, written, drawn=None):
    """X.png and X.gt.txt. The pictures show `drawn`, if that is given."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, (text, shown) in enumerate(zip(written, drawn or written, strict=True)):
        line(shown).save(folder / f"{number:03}.png")
        (folder / f"{number:03}.gt.txt").write_text(f"{text}\n", encoding="utf-8")
    return folder


def page(columns, degrees=0.0, heading=None):
    step = max(line(text).width for column in columns for text in column) + 60
    image = Image.new("L", (step * len(columns) + 60, 38 * max(map(len, columns)) + 160), 245)
    if heading:
        image.paste(line(heading), ((image.width - line(heading).width) // 2, 30))
    for across, column in enumerate(columns):
        for down, text in enumerate(column):
            image.paste(line(text), (60 + step * across, 90 + 38 * down))
    return image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=245)
