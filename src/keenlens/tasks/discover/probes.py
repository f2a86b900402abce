"""Reading a folder of one concept beside `distractors/`, and running a model on it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keenlens.errors import DataError, PictureError
from keenlens.media.decode import load_picture
from keenlens.media.files import digest, list_folder, read_file, require_path, walk_files
from keenlens.model.file import ModelFile, fingerprint
from keenlens.progress import map_on_cores
from keenlens.results import Inputs, Skipped
from keenlens.tasks.discover.pile import copies_among, miniature
from keenlens.wording import count, listing

DISTRACTORS = "distractors"
MOST_PROBES = 50_000
_LEAST_OF_A_KIND = 2
_LAYOUT = f"Give a folder that holds two: one with pictures of a concept, and {DISTRACTORS}/ with others."


@dataclass(frozen=True)
class Probes:
    """Row i is the file `paths[i]`, with the model's `activations` and `embeddings`. Copies share a group."""

    concept: str
    paths: list[Path]
    positive: np.ndarray
    groups: np.ndarray
    activations: np.ndarray
    embeddings: np.ndarray
    miniatures: np.ndarray
    inputs: Inputs
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Seen:
    digest: str
    outputs: dict[str, np.ndarray]
    miniature: np.ndarray


def run_probes(model: ModelFile, source: Path) -> Probes:
    concept, kinds, skipped = _list_probes(source)

    def see(path: Path) -> _Seen | Skipped:
        try:
            picture = load_picture(content := read_file(path), model.metadata.least_side)
        except PictureError as error:
            return Skipped(str(path), str(error))
        return _Seen(digest(content), model.session.run(picture.pixels), miniature(picture.image))

    outcomes = dict(zip(kinds, map_on_cores(see, list(kinds), f"Looking at {len(kinds):,} pictures"), strict=True))
    skipped += [one for one in outcomes.values() if isinstance(one, Skipped)]
    seen, notes = {path: one for path, one in outcomes.items() if isinstance(one, _Seen)}, []
    in_pile = set(model.metadata.trained_on)
    fresh = {path: one for path, one in seen.items() if fingerprint(one.digest) not in in_pile}
    if len(fresh) < len(seen) and _enough([kinds[path] for path in fresh]):
        notes.append(f"{count(len(seen) - len(fresh), 'picture')} that the neurons were learned from did not count.")
        skipped += [Skipped(str(path), "used in training") for path in seen if path not in fresh]
        seen = fresh
    elif len(fresh) < len(seen):
        notes.append("The neurons were learned from these very pictures, which flatters them and the linear filter.")
    if not _enough(positive := [kinds[path] for path in seen]):
        raise DataError(f"{source}: needs {_LEAST_OF_A_KIND} readable pictures of each kind or more. {_LAYOUT}")
    miniatures = np.array([one.miniature for one in seen.values()])
    return Probes(
        concept,
        list(seen),
        np.array(positive),
        copies_among([one.digest for one in seen.values()], miniatures),
        np.array([one.outputs["activations"] for one in seen.values()]),
        np.concatenate([one.outputs["embedding"] for one in seen.values()]),
        miniatures,
        Inputs(len(seen), tuple(skipped)),
        tuple(notes),
    )


def _enough(positive: list[bool]) -> bool:
    return min(positive.count(True), positive.count(False)) >= _LEAST_OF_A_KIND


def _list_probes(source: Path) -> tuple[str, dict[Path, bool], list[Skipped]]:
    """The concept's name, whether each file shows it, and the files of neither kind."""
    require_path(source)
    strays, folders = list_folder(source) if source.is_dir() else ([], [])
    concepts = [folder for folder in folders if folder.name.lower() not in (DISTRACTORS, DISTRACTORS[:-1])]
    if len(concepts) != 1 or len(folders) == 1:
        held = f"has the folders {listing([folder.name for folder in folders])}" if folders else "has no folders"
        raise DataError(f"{source}: {held}. {_LAYOUT}")
    kinds = {path: folder in concepts for folder in folders for path in walk_files(folder)}
    if len(kinds) > MOST_PROBES:
        raise DataError(f"{source}: has {len(kinds):,} files, and a probe takes {MOST_PROBES:,}. Give a part of them.")
    return concepts[0].name, kinds, [Skipped(str(path), "in neither folder") for path in strays]
