"""Label Studio's JSON export: percentages of the picture's size."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from keenlens.datasets.points.marks import Entry, Loose, Sheet, box_at, load_json, number, place
from keenlens.datasets.points.records import FRACTIONS


def read_label_studio(path: Path) -> Sheet:
    tasks = load_json(path)
    return Sheet([_read_task(task) for task in (tasks if isinstance(tasks, list) else [tasks])])


def _read_task(task: dict[str, Any]) -> Entry:
    addresses = [task.get("file_upload"), *task["data"].values()]
    names = [unquote(address).rpartition("?d=")[2] for address in addresses if isinstance(address, str) and address]
    # An upload's name gets eight hexadecimal digits in front.
    names += [re.sub(r"^.*?\b[0-9a-f]{8}-", "", name) for name in names]
    finished = [one for one in task.get("annotations", ()) if not one.get("was_cancelled")]
    loose = Loose()
    for result in finished[-1]["result"] if finished else ():
        value = result.get("value", {})
        if result["type"] == "keypointlabels" and value.get("keypointlabels"):
            spot = place(number(value["x"]) / 100, number(value["y"]) / 100, 0.5)
            loose.points.append((str(value["keypointlabels"][0]), spot, result.get("parentID")))
        elif result["type"] in ("rectanglelabels", "rectangle"):
            box = box_at(*(number(value[key]) / 100 for key in ("x", "y", "width", "height")))
            loose.boxes.append((box, result.get("id")))
    return loose.entry(names, FRACTIONS)
