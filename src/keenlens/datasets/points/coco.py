"""COCO's keypoints: flat lists of x, y and visibility, where 0 is unlabelled."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from keenlens.datasets.points.marks import Entry, Marks, Sheet, box_at, load_json, number, numbered, place, stated_size


def read_coco(path: Path) -> Sheet:
    content = load_json(path)
    declared = {kind["id"]: list(map(str, kind.get("keypoints") or ())) for kind in content.get("categories", ())}
    posed = {one.get("category_id") for one in content["annotations"] if one.get("keypoints")}
    subjects = defaultdict(list)
    for one in content["annotations"]:
        if one.get("category_id") in posed and not one.get("iscrowd"):
            subjects[one["image_id"]].append(_read_annotation(one, declared.get(one.get("category_id"), [])))
    entries = [
        Entry([image["file_name"]], subjects[image["id"]], stated_size(image.get("width"), image.get("height")))
        for image in content["images"]
    ]
    longest = max((len(one.get("keypoints") or ()) // 3 for one in content["annotations"]), default=0)
    return Sheet(entries, [name for kind in declared if kind in posed for name in declared[kind]] or numbered(longest))


def _read_annotation(annotation: dict[str, Any], names: list[str]) -> Marks:
    flat = annotation.get("keypoints") or []
    if flat and len(flat) != 3 * (len(names) or len(flat) // 3):
        raise ValueError(f"annotation {annotation.get('id')} does not have three numbers for each point")
    triples = zip(names or numbered(len(flat) // 3), flat[::3], flat[1::3], flat[2::3], strict=False)
    points = {name: place(x, y) for name, x, y, seen in triples if number(seen) > 0}
    return Marks(points, box_at(*annotation["bbox"]) if annotation.get("bbox") else None)
