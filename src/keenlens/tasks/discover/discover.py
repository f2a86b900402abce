"""From files to a run folder's model, concepts and report."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx

from keenlens.features.library import Library
from keenlens.intervals import share_with_interval
from keenlens.media.faces import INSTALL_FACES, find_faces, has_opencv
from keenlens.media.files import CONCEPT_LABELS, list_folder
from keenlens.media.thumbnails import open_thumbnail
from keenlens.model.file import MODEL_NAME, Metadata, fingerprint, serialise_model
from keenlens.model.graph import Graph
from keenlens.model.run_folder import PREDICTIONS_NAME, begin_writing
from keenlens.progress import log, map_on_cores
from keenlens.results import Concept, Discovery, Score
from keenlens.storage import write_csv, write_whole
from keenlens.tasks.discover import dictionary
from keenlens.tasks.discover.concepts import CUT, Ranking, rank_neurons, strongest_rows
from keenlens.tasks.discover.frames import FRAMES_NAME
from keenlens.tasks.discover.neurons import Neurons
from keenlens.tasks.discover.pile import Pile, capped_rows, gather
from keenlens.tasks.discover.recipes import choose_atoms, choose_recipe
from keenlens.tasks.discover.report import render_report
from keenlens.tasks.discover.stored import PILE_NAME, UNTRAINED_NAME, Details, StoredPile
from keenlens.training import require_torch
from keenlens.training.options import Options
from keenlens.wording import count

# Caps that keep the work after looking at the pictures short, however many they are.
_MOST_RANKED, _MOST_MINIATURES, _MOST_SEARCHED_FOR_FACES = 10_000, 10_000, 500
_BLOCK_ROWS = 2048
_STRONGEST = 12
_FEW = 50


def discover(files: Sequence[Path], frames_each: int, folder: Path, options: Options) -> Discovery:
    recipe = choose_recipe(options)
    atoms = None if recipe else choose_atoms(options)
    if recipe:
        require_torch()
    elif options.minutes:
        log.warning("The dictionary needs no more time than it takes, so --minutes has no effect without rica.")
    with Library() as library:
        pile = gather(files, frames_each, folder, library, None if recipe else dictionary.LOOK)
        library.commit()
        faces = _share_with_faces(pile, library, options.seed)
        if recipe:
            from keenlens.tasks.discover.fitting import learn_neurons

            neurons = learn_neurons(pile, recipe, options, folder)
        else:
            neurons = dictionary.learn_neurons(pile, library, atoms, options.seed)
        embeddings = neurons.embed(capped_rows(len(pile.paths), _MOST_RANKED, options.seed))
        ranking = rank_neurons(neurons.respond(embeddings), embeddings)
        blocks = np.array_split(np.arange(len(pile.paths)), -(-len(pile.paths) // _BLOCK_ROWS))
        activations = np.concatenate(
            [ranking.activations(neurons.respond(neurons.embed(rows))).astype(np.float16) for rows in blocks]
        )
        concepts = _describe_concepts(pile, activations, ranking)
        result = Discovery(
            task="discover",
            folder=folder,
            verdict=_verdict(pile, concepts, activations, faces),
            scores={},
            inputs=pile.inputs,
            notes=(*pile.notes, *neurons.notes, *_advice(pile, faces)),
            concepts=concepts,
            faces=faces,
            details={
                "samples": len(pile.paths),
                "settings": {**neurons.settings, **options.describe()},
                **neurons.details,
            },
        )
        page = render_report(result, pile, activations, neurons, library, options.seed)
    stored = StoredPile(
        pile.paths, activations, pile.miniatures[capped_rows(len(pile.paths), _MOST_MINIATURES, options.seed)]
    )
    begin_writing(folder)
    _remove_outdated(folder, pile)
    write_whole(
        folder / MODEL_NAME, serialise_model(_finish_graph(neurons, ranking), _describe(pile, neurons, ranking))
    )
    contents = {UNTRAINED_NAME: neurons.untrained.SerializeToString(), PILE_NAME: stored.serialise(folder)}
    for name, content in (contents | dict(neurons.files)).items():
        write_whole(folder / name, content)
    write_csv(folder / PREDICTIONS_NAME, _rows(pile, activations))
    write_whole(result.report, page)
    return result


def _share_with_faces(pile: Pile, library: Library, seed: int) -> Score | None:
    def holds_face(row: int) -> bool:
        return len(find_faces(open_thumbnail(library.thumbnail(pile.paths[row])))) > 0

    if not has_opencv():
        return None
    rows = capped_rows(len(pile.paths), _MOST_SEARCHED_FOR_FACES, seed)
    return share_with_interval(np.array(list(map_on_cores(holds_face, rows.tolist(), "Counting faces"))), rows)


def _describe_concepts(pile: Pile, activations: np.ndarray, ranking: Ranking) -> list[Concept]:
    concepts = []
    for place, column in enumerate(activations.T):
        members = int((column >= CUT).sum())
        strongest = [str(pile.paths[row]) for row in strongest_rows(column, min(max(members, 1), _STRONGEST))]
        concepts.append(Concept(place + 1, members, float(ranking.coherence[ranking.order[place]]), tuple(strongest)))
    return concepts


def _verdict(pile: Pile, concepts: Sequence[Concept], activations: np.ndarray, faces: Score | None) -> str:
    covered = int((activations >= CUT).any(1).sum())
    samples = count(len(pile.paths), pile.noun)
    found = f"Found {count(len(concepts), 'concept')} in {samples}, of which {covered:,} show one or more."
    return f"{found} A detector sees a frontal face in {faces.rounded} ({faces.interval})." if faces else found


def _advice(pile: Pile, faces: Score | None) -> Iterator[str]:
    if len(pile.paths) < _FEW:
        more = "Sample more frames with --frames" if pile.frames else "Add more"
        yield f"With under {_FEW} {pile.noun}s, a concept is little more than a {pile.noun}. {more}."
    if faces is None:
        yield f"Counting faces needs an extra. {INSTALL_FACES}"


def _finish_graph(neurons: Neurons, ranking: Ranking) -> onnx.ModelProto:
    graph = Graph(neurons.graph)
    scaled = graph.op("Div", graph.op("Sub", graph.op("Reshape", "responses", [-1]), ranking.usual), ranking.spread)
    graph.output("activations", graph.op("Gather", scaled, ranking.order), np.float32, [len(ranking.order)])
    graph.output("embedding", "embedding", np.float32, [1, "width"])
    return graph.proto


def _describe(pile: Pile, neurons: Neurons, ranking: Ranking) -> Metadata:
    order = ranking.order
    details = Details(
        names=[""] * ranking.shown,
        cuts=[CUT] * ranking.shown,
        homes=ranking.homes[order].tolist(),
        stages=neurons.stages[order].tolist(),
        sources=order.tolist(),
    )
    return Metadata(
        task="discover",
        labels=details.titles,
        backbone=neurons.backbone,
        backbone_licence=neurons.licence,
        least_side=neurons.least_side,
        trained_on=sorted(map(fingerprint, pile.digests)),
        details=asdict(details),
    )


def _remove_outdated(folder: Path, pile: Pile) -> None:
    """What an overwritten run leaves would be taken for this one's."""
    frames = list_folder(folder / FRAMES_NAME)[0] if (folder / FRAMES_NAME).is_dir() else []
    for path in {folder / CONCEPT_LABELS, *folder.glob("probe-*.html"), *frames} - set(pile.paths):
        path.unlink(missing_ok=True)


def _rows(pile: Pile, activations: np.ndarray) -> Iterator[tuple[object, ...]]:
    yield "path", "concept", "activation", "video", "time"
    for path, own in zip(pile.paths, activations, strict=True):
        video, time = pile.frames.get(path, ("", ""))
        yield str(path), own.argmax() + 1 if own.max() >= CUT else "", round(float(own.max()), 3), str(video), time
