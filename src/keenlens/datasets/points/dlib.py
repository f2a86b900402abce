"""dlib's XML: boxes with named parts, counted from 0."""

from pathlib import Path
from xml.etree.ElementTree import Element

from keenlens.datasets.delimited import load_xml
from keenlens.datasets.points.marks import Entry, Marks, Sheet, box_at, place, stated_size


def read_dlib(path: Path) -> Sheet:
    return Sheet(
        [
            Entry(
                [image.attrib["file"]],
                [_read_box(box) for box in image.iter("box") if box.get("ignore") != "1"],
                stated_size(image.get("width"), image.get("height")),
            )
            for image in load_xml(path).iter("image")
        ]
    )


def _read_box(box: Element) -> Marks:
    points = {part.attrib["name"]: place(part.attrib["x"], part.attrib["y"]) for part in box.iter("part")}
    return Marks(points, box_at(*(box.attrib[key] for key in ("left", "top", "width", "height"))))
