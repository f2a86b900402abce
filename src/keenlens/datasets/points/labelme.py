"""LabelMe's JSON: one file a picture, with points among other shapes."""

from pathlib import Path

from keenlens.datasets.points.marks import Loose, Sheet, bounds, load_json, place, stated_size


def read_labelme(path: Path) -> Sheet:
    content, loose = load_json(path), Loose()
    for shape in content["shapes"]:
        places = [place(x, y, 0.5) for x, y in shape["points"]]
        if shape.get("shape_type") == "point":
            loose.points.append((str(shape["label"]), places[0], shape.get("group_id")))
        elif shape.get("shape_type") in ("rectangle", "polygon"):
            loose.boxes.append((bounds(places), shape.get("group_id")))
    size = stated_size(content.get("imageWidth"), content.get("imageHeight"))
    return Sheet([loose.entry([content.get("imagePath") or path.stem, path.stem], size)])
