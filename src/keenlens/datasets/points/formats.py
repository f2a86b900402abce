"""Recognising files of point labels by their suffix and content."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import ParseError

from keenlens.datasets.delimited import MAX_TABLE_BYTES, parse_rows
from keenlens.datasets.locate import some_of_each_suffix
from keenlens.datasets.points.coco import read_coco
from keenlens.datasets.points.cvat import read_cvat
from keenlens.datasets.points.deeplabcut import read_deeplabcut
from keenlens.datasets.points.dlib import read_dlib
from keenlens.datasets.points.ibug import read_pts
from keenlens.datasets.points.imm import read_asf
from keenlens.datasets.points.label_studio import read_label_studio
from keenlens.datasets.points.labelme import read_labelme
from keenlens.datasets.points.marks import Sheet
from keenlens.datasets.points.table import find_header, read_points_table
from keenlens.datasets.points.yolo import read_yolo
from keenlens.datasets.table import LABEL_NAMES
from keenlens.errors import DataError

_HEAD_BYTES = 2**16


@dataclass(frozen=True)
class Format:
    """`holds_points` judges a file's content. A `sidecar` format has one file a picture."""

    name: str
    suffixes: tuple[str, ...]
    holds_points: Callable[[bytes], object]
    reader: Callable[[Path], Sheet]
    sidecar: bool = False

    def fits(self, path: Path) -> bool:
        with suppress(OSError):
            if path.suffix.lower() in self.suffixes and path.is_file() and path.stat().st_size <= MAX_TABLE_BYTES:
                return bool(self.holds_points(path.read_bytes()))
        return False

    def read(self, path: Path) -> Sheet:
        try:
            return self.reader(path)
        except (AttributeError, LookupError, OverflowError, ParseError, RecursionError, TypeError, ValueError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise DataError(f"{path}: cannot be read as {self.name} ({cause}). Mend it, or export it again.") from error


def _has(*patterns: bytes) -> Callable[[bytes], bool]:
    return lambda content: all(re.search(pattern, content, re.IGNORECASE) for pattern in patterns)


def _is_labelled_deeplabcut(content: bytes) -> bool:
    return _DEEPLABCUT(head := content[:_HEAD_BYTES]) and b"likelihood" not in head


def _is_points_table(content: bytes) -> bool:
    """A table with a column of classes is a classifier's, and one with a column "unsure" holds predictions."""
    with suppress(DataError):
        head = b"\n".join(content[:_HEAD_BYTES].splitlines())
        header = find_header(parse_rows(head.decode("utf-8-sig", "replace"), Path()))
        return header is not None and header.row.find((*LABEL_NAMES, "unsure")) is None and not _DEEPLABCUT(head)
    return False


_DEEPLABCUT = _has(rb"bodyparts\W", rb"coords\W")

# A label format is registered here. Where a folder has several, the first is read.
FORMATS = (
    Format("dlib XML", (".xml",), _has(rb"<dataset", rb"<part\s"), read_dlib),
    Format("COCO keypoints", (".json",), _has(rb'"keypoints"', rb'"images"', rb'"annotations"'), read_coco),
    Format("CVAT XML", (".xml",), _has(rb"<annotations", rb"<points\s"), read_cvat),
    Format("Label Studio JSON", (".json",), _has(rb'"keypointlabels"'), read_label_studio),
    Format("YOLO pose", (".yaml", ".yml"), _has(rb"kpt_shape"), read_yolo),
    Format("DeepLabCut CSV", (".csv", ".tsv"), _is_labelled_deeplabcut, read_deeplabcut),
    Format("a table of points", (".csv", ".tsv", ".txt"), _is_points_table, read_points_table),
    Format("iBUG .pts", (".pts",), _has(rb"\d"), read_pts, sidecar=True),
    # Windows Media files have the same suffix.
    Format("IMM .asf", (".asf",), _has(rb"\A\W{0,3}\s*[#\d]"), read_asf, sidecar=True),
    Format("LabelMe JSON", (".json",), _has(rb'"shape_type"\s*:\s*"point"'), read_labelme, sidecar=True),
)


def formats_among(files: Sequence[Path]) -> Iterator[Format]:
    tried = some_of_each_suffix(files)
    return (kind for kind in FORMATS if any(map(kind.fits, tried)))


def format_of(path: Path) -> Format:
    """For a file that the user names. One that shows no points may still have boxes."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise DataError(f"{path}: a label file must be under {MAX_TABLE_BYTES >> 20} MB. Split it.")
    by_suffix = [kind for kind in FORMATS if path.suffix.lower() in kind.suffixes]
    if not by_suffix:
        raise DataError(f"{path}: is no file of point labels. Give {', '.join(kind.name for kind in FORMATS)}.")
    likeliest = by_suffix[-1] if by_suffix[-1].reader is read_points_table else by_suffix[0]
    return next((kind for kind in by_suffix if kind.fits(path)), likeliest)
