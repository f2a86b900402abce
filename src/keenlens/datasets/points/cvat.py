"""CVAT's XML for images: lists of points, single labelled points, or skeletons."""

from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from keenlens.datasets.delimited import load_xml
from keenlens.datasets.points.marks import Entry, Loose, Marks, Place, Sheet, place, stated_size
from keenlens.datasets.samples import SPLIT_NAMES


def read_cvat(path: Path) -> Sheet:
    root = load_xml(path)
    if root.find("track") is not None:
        raise ValueError('it holds a video\'s tracks, and only the export "CVAT for images" names pictures')
    entries = [_read_image(image) for image in root.iter("image")]
    used = {name for entry in entries for marks in entry.subjects or () for name in marks.points}
    return Sheet(entries, [name.text for name in root.iterfind("meta//label/name") if name.text and name.text in used])


def _read_image(image: Element) -> Entry:
    loose, whole = Loose(), []
    for shape in image:
        owner = shape.get("group_id") if shape.get("group_id") != "0" else None
        if shape.tag == "box":
            start, end = (place(shape.attrib[f"x{end}"], shape.attrib[f"y{end}"], 0.5) for end in ("tl", "br"))
            loose.boxes.append(((*start, *end), owner))
        elif shape.tag == "skeleton":
            shown = (point for point in shape.iter("points") if point.get("outside") != "1")
            whole.append(Marks({point.attrib["label"]: _places(point)[0] for point in shown}))
        elif shape.tag == "points" and len(places := _places(shape)) > 1:
            whole.append(Marks({f"{shape.attrib['label']}_{index}": spot for index, spot in enumerate(places)}))
        elif shape.tag == "points":
            loose.points.append((shape.attrib["label"], places[0], owner))
    entry = loose.entry([image.attrib["name"]], stated_size(image.get("width"), image.get("height")), whole)
    return replace(entry, split=SPLIT_NAMES.get(image.get("subset", "").lower()))


def _places(shape: Element) -> list[Place]:
    return [place(x, y, 0.5) for x, y in (pair.split(",") for pair in shape.attrib["points"].split(";"))]
