"""PAGE and ALTO XML, in any version: lines with their outlines on a page picture."""

from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from keenlens.datasets.delimited import load_xml
from keenlens.datasets.text.records import Entry, Outline, Place, outline_of


def read_page_xml(path: Path) -> Iterator[Entry]:
    for page in load_xml(path).iterfind("{*}Page"):
        names, size = [page.get("imageFilename", ""), path.stem], _size(page, "imageWidth", "imageHeight")
        for number, line in enumerate(page.iterfind(".//{*}TextLine"), 1):
            text = _main_reading(line) or " ".join(map(_main_reading, line.iterfind("{*}Word")))
            yield _entry(names, text, line.get("id") or str(number), line, _page_outline, None, size)


def read_alto(path: Path) -> Iterator[Entry]:
    """Its units need not be pixels, as the page's own size gives the scale."""
    root = load_xml(path)
    names, pages = [root.findtext(".//{*}fileName", "").strip(), path.stem], root.findall(".//{*}Page")
    for count, page in enumerate(pages, 1):
        size = _size(page, "WIDTH", "HEIGHT")
        if size is None and root.findtext(".//{*}MeasurementUnit", "pixel").strip() != "pixel":
            raise ValueError("its unit is not the pixel, and a page has no size")
        for number, line in enumerate(page.iterfind(".//{*}TextLine"), 1):
            text = " ".join(word.get("CONTENT", "") for word in line.iterfind("{*}String"))
            text += "".join(hyphen.get("CONTENT", "") for hyphen in line.iterfind("{*}HYP"))
            name = line.get("ID") or f"{count}-{number}"
            yield _entry(names, text, name, line, _alto_outline, count if len(pages) > 1 else None, size)


def _entry(
    names: list[str],
    text: str,
    name: str,
    line: Element,
    outline: Callable[[Element], Outline],
    page: int | None,
    size: tuple[float, float] | None,
) -> Entry:
    try:
        return Entry(names, text, Place(name, outline(line), page, size))
    except KeyError, ValueError:
        return Entry(names, text, Place(name, ()), fault="has no outline. Draw one, and export the page again")


def _main_reading(element: Element) -> str:
    """Of several, the one with the lowest index."""
    readings = sorted(element.iterfind("{*}TextEquiv"), key=lambda reading: int(reading.get("index", 0)))
    return readings[0].findtext("{*}Unicode", "") if readings else ""


def _page_outline(line: Element) -> Outline:
    listed = " ".join(coords.get("points", "") for coords in line.iterfind("{*}Coords"))
    before_2013 = [point.attrib[axis] for point in line.iterfind("{*}Coords/{*}Point") for axis in "xy"]
    return outline_of(listed.replace(",", " ").split() or before_2013)


def _alto_outline(line: Element) -> Outline:
    if (polygon := line.find("{*}Shape/{*}Polygon")) is not None:
        return outline_of(polygon.attrib["POINTS"].replace(",", " ").split())
    left, top, width, height = (float(line.attrib[name]) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT"))
    return outline_of([left, top, left + width, top, left + width, top + height, left, top + height])


def _size(page: Element, across: str, down: str) -> tuple[float, float] | None:
    size = float(page.get(across) or 0), float(page.get(down) or 0)
    return size if min(size) > 0 else None
