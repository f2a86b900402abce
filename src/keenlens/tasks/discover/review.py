"""Naming concepts. The names go into the model file, and the labels that follow from them into a table."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import onnx

from keenlens.datasets.samples import label_key
from keenlens.errors import UsageError
from keenlens.media.decode import load_picture
from keenlens.media.files import CONCEPT_LABELS
from keenlens.media.thumbnails import THUMBNAIL_SIDE, make_thumbnail
from keenlens.model.file import open_model, serialise_model
from keenlens.storage import write_csv, write_whole
from keenlens.tasks.discover.concepts import strongest_rows
from keenlens.tasks.discover.labels import propose_labels
from keenlens.tasks.discover.stored import Details, from_folder, read_pile

_SHOWN = 6
_LONGEST_NAME = 80
_LOWEST_CUT, _HIGHEST_CUT = 0.1, 1.2


class Desk:
    def __init__(self, run: Path) -> None:
        self._run, self._file, self._pile = run, open_model(run, "discover"), read_pile(run)
        self._graph = onnx.load_model_from_string(self._file.path.read_bytes())
        self._details = Details.of(self._file.metadata)
        self._labels = propose_labels(self._pile.activations, self._details)
        self.table = run / CONCEPT_LABELS

    @property
    def labelled(self) -> int:
        return len(self._labels)

    def summary(self) -> dict[str, Any]:
        names = sorted(set(filter(None, self._details.names)))
        return {
            "name": self._run.resolve().name,
            "concepts": len(self._details.names),
            "names": names,
            "labelled": self.labelled,
        }

    def describe(self, concept: int) -> dict[str, Any]:
        """With its strongest pictures, and the `weakest` that still reach its cut."""
        column, cut = self._pile.activations[:, self._checked(concept)], self._details.cuts[concept]
        members = strongest_rows(column, int((column >= cut).sum())).tolist()
        return {
            "concept": concept,
            "name": self._details.names[concept],
            "cut": cut,
            "pictures": len(members),
            "strongest": members[:_SHOWN],
            "weakest": members[_SHOWN:][-_SHOWN:],
        }

    def picture(self, row: int) -> bytes:
        return make_thumbnail(load_picture(self._pile.paths[row], THUMBNAIL_SIDE).image)

    def decide(self, concept: int, name: str, cut: float) -> None:
        """An empty `name` takes the name away."""
        names, cuts, name = list(self._details.names), list(self._details.cuts), " ".join(name.split())
        if len(name) > _LONGEST_NAME or not name.isprintable() or {*name} & {*";|,"}:
            raise UsageError(f"A name has up to {_LONGEST_NAME} characters, and none of , ; and |, which part labels.")
        if not _LOWEST_CUT <= cut <= _HIGHEST_CUT:
            raise UsageError(f"A cut lies between {_LOWEST_CUT} and {_HIGHEST_CUT}.")
        names[self._checked(concept)] = ""
        names[concept] = next((known for known in names if label_key(known) == label_key(name)), name)
        cuts[concept] = cut
        details = replace(self._details, names=names, cuts=cuts)
        metadata = replace(self._file.metadata, labels=details.titles, details=asdict(details))
        write_whole(self._file.path, serialise_model(self._graph, metadata))
        self._details, self._labels = details, propose_labels(self._pile.activations, details)
        self._write_table()

    def _write_table(self) -> None:
        rows = [(from_folder(self._pile.paths[row], self._run), label) for row, label in self._labels.items()]
        if rows:
            write_csv(self.table, [("path", "label"), *rows])
        else:
            self.table.unlink(missing_ok=True)

    def _checked(self, concept: int) -> int:
        if not 0 <= concept < len(self._details.names):
            raise IndexError(concept)
        return concept


def review(run: Path) -> Desk:
    return Desk(run)
