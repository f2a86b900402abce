"""Drawn beetles with four points, and their labels in every format."""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

NAMES = ("head", "left_wing", "right_wing", "tail")
SHAPE = np.array([[0, -0.5], [-0.4, 0.1], [0.4, 0.1], [0, 0.5]])
SIZE = (200, 160)


def pose(centre, size=60, degrees=0):
    turned = (SHAPE @ [1, 1j]) * size * np.exp(1j * np.radians(degrees))
    return np.column_stack([turned.real, turned.imag]) + centre


def draw(beetles, random, size=SIZE):
    picture = Image.fromarray(random.integers(140, 256, (4, 5, 3), np.uint8)).resize(size, Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(picture)
    for _ in range(4):
        pen.line((random.random(4) * (*size, *size)).tolist(), tuple(random.integers(90, 256, 3)), 3)
    for points in beetles:
        pen.polygon(points[[0, 1, 3, 2]].ravel().tolist(), tuple(random.integers(20, 90, 3)))
        for spot, colour in zip(points.tolist(), ("red", "yellow", "yellow", "blue"), strict=True):
            pen.circle(spot, np.ptp(points, axis=0).max() / 14, colour)
    return picture


def draw_set(folder, count, seed=0):
    """One beetle a picture. Returns each picture's points by its file's name."""
    random, labels = np.random.default_rng(seed), {}
    folder.mkdir(parents=True)
    for number in range(count):
        points = pose(random.uniform((50, 50), (150, 110)), random.uniform(45, 75), random.uniform(-25, 25))
        draw([points], random).save(folder / f"shot{number}.png")
        labels[f"shot{number}.png"] = points.round(2)
    return labels


def box_of(points):
    return np.concatenate([np.nanmin(points, 0), np.nanmax(points, 0)])


def known(points):
    return [(name, x, y) for name, (x, y) in zip(NAMES, points.tolist(), strict=True) if not np.isnan(x)]


def write(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text(lines if isinstance(lines, str) else "".join(f"{line}\n" for line in lines), encoding="utf-8")


def cells(values):
    return ",".join("" if np.isnan(value) else str(value) for value in values.ravel())


def as_table(folder, labels, boxes=False):
    header = ",".join(f"{name}_{axis}" for name in NAMES for axis in "xy") + ",left,top,right,bottom" * boxes
    rows = (f"{name},{cells(np.append(one, box_of(one)) if boxes else one)}" for name, one in labels.items())
    write(folder / "points.csv", [f"path,{header}", *rows])


def as_long_table(folder, labels):
    rows = (f"{file},{name},{x},{y}" for file, points in labels.items() for name, x, y in known(points))
    write(folder / "points.csv", ["Image,Point,X,Y", *rows])


def as_deeplabcut(folder, labels):
    header = ["scorer" + ",me" * 8, "bodyparts" + "".join(f",{name}" * 2 for name in NAMES), "coords" + ",x,y" * 4]
    rows = (f"labeled-data\\{folder.name}\\{name},{cells(points)}" for name, points in labels.items())
    write(folder / "CollectedData_me.csv", [*header, *rows])


def as_pts(folder, labels):
    for name, points in labels.items():
        rows = (f"{x} {y}" for x, y in np.nan_to_num(points + 1, nan=-1))
        write((folder / name).with_suffix(".pts"), ["version: 1", "n_points: 4", "{", *rows, "}"])


def as_asf(folder, labels):
    for name, points in labels.items():
        rows = (f"0 \t4 \t{x} \t{y} \t0 \t0 \t1" for x, y in (points + 0.5) / SIZE)
        write((folder / name).with_suffix(".asf"), ["# a shape", "", "4", *rows, "# host", name])


def as_dlib(folder, labels):
    images = (
        f"<image file='{file}'><box top='0' left='0' width='9' height='9'>"
        + "".join(f"<part name='{NAMES.index(name):02}' x='{x}' y='{y}'/>" for name, x, y in known(points))
        + "</box></image>"
        for file, points in labels.items()
    )
    write(folder / "faces.xml", ["<dataset><images>", *images, "</images></dataset>"])


def as_coco(folder, labels):
    flat = [np.nan_to_num(np.column_stack([one, one[:, 0] * 0 + 2])).ravel().tolist() for one in labels.values()]
    content = {
        "images": [{"id": number, "file_name": name} for number, name in enumerate(labels)],
        "annotations": [{"image_id": number, "category_id": 1, "keypoints": one} for number, one in enumerate(flat)],
        "categories": [{"id": 1, "keypoints": NAMES}],
    }
    write(folder / "annotations" / "beetles.json", json.dumps(content))


def as_yolo(folder, labels):
    write(folder / "data.yaml", ["path: /content/elsewhere", "kpt_shape: [4, 3]", "flip_idx: [0, 2, 1, 3]"])
    for name, points in labels.items():
        flat = np.nan_to_num(np.column_stack([(points + 0.5) / SIZE, points[:, 0] * 0 + 2])).ravel()
        write(folder / "labels" / f"{Path(name).stem}.txt", [f"0 0.5 0.5 0.2 0.2 {' '.join(map(str, flat))}"])


def as_cvat(folder, labels):
    images = (
        f"<image name='{file}' width='{SIZE[0]}' height='{SIZE[1]}'><skeleton label='beetle'>"
        + "".join(f"<points label='{name}' points='{x + 0.5},{y + 0.5}'/>" for name, x, y in known(points)[::-1])
        + "</skeleton></image>"
        for file, points in labels.items()
    )
    declared = "".join(f"<label><name>{name}</name></label>" for name in NAMES)
    write(
        folder / "annotations.xml",
        [f"<annotations><meta><labels>{declared}</labels></meta>", *images, "</annotations>"],
    )


def as_label_studio(folder, labels):
    def result(name, x, y):
        x, y = 100 * (np.array([x, y]) + 0.5) / SIZE
        return {"type": "keypointlabels", "value": {"x": x, "y": y, "keypointlabels": [name]}}

    tasks = [
        {
            "data": {"photo": f"/data/upload/2/0a1b2c3d-{file}"},
            "annotations": [{"result": [result(*one) for one in known(points)]}],
        }
        for file, points in labels.items()
    ]
    write(folder / "export.json", json.dumps(tasks))


def as_labelme(folder, labels):
    for file, points in labels.items():
        shapes = [
            {"label": name, "shape_type": "point", "points": [[x + 0.5, y + 0.5]]} for name, x, y in known(points)
        ]
        write(folder / "json" / f"{Path(file).stem}.json", json.dumps({"imagePath": f"..\\{file}", "shapes": shapes}))


WRITERS = (
    as_table,
    as_long_table,
    as_deeplabcut,
    as_pts,
    as_asf,
    as_dlib,
    as_coco,
    as_yolo,
    as_cvat,
    as_label_studio,
    as_labelme,
)
