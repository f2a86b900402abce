"""Finding concepts, and starting a classifier from what was learned."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from keenlens.datasets import Origin
from keenlens.errors import DataError, UsageError
from keenlens.media.files import RUN_MARKER
from keenlens.model.inference import list_inputs
from keenlens.model.run_folder import claim_run_folder, finish_run, folder_of, read_metrics
from keenlens.progress import log
from keenlens.results import Discovery
from keenlens.storage import StrPath
from keenlens.tasks import task_function
from keenlens.training import require_torch, team
from keenlens.training.options import Options

MOST_FRAMES = 1000
MOST_FILES = 1_000_000


def discover(
    inputs: StrPath | Iterable[StrPath],
    *,
    out: StrPath | None = None,
    frames: int = 1,
    recipe: str | None = None,
    minutes: float | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Discovery:
    """Find the concepts in unlabelled pictures and videos, given as files or folders.

    Each video gives up to `frames` frames. The default recipe, "dictionary", works on the features of a pretrained
    network. "rica" trains one from raw pixels, for its epochs or for `minutes`. `settings` override the recipe's own.
    """
    options = Options(seed=seed, minutes=minutes, recipe=recipe, settings=settings or {})
    if not 1 <= frames <= MOST_FRAMES:
        raise UsageError(f"Cannot take {frames} frames from each video. Give 1 to {MOST_FRAMES}.")
    sources = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        raise UsageError("Concepts are found in files. Give paths, not pictures in memory.")
    files = list(dict.fromkeys(Path(one.name) for one in list_inputs(sources)))
    if not 0 < len(files) <= MOST_FILES:
        raise DataError(f"The input holds {len(files):,} files. Give 2 to {MOST_FILES:,} pictures or videos.")
    origin = Origin(Path(sources[0]))

    def job() -> Discovery:
        with claim_run_folder(out, origin.name, overwrite=overwrite) as folder:
            result: Discovery = task_function("discover", "discover")(files, frames, folder, options)
            finish_run(folder, result.to_dict() | {"origin": origin.to_dict()})
        return result

    return team.lead(job)


def on_discovered_features(options: Options) -> Options:
    """A classifier's `options`, with the network of a `discover` run to start from as their own module."""
    run = options.from_run and folder_of(options.from_run)
    if not run or not (run / RUN_MARKER).is_file() or (metrics := read_metrics(run)).get("task") != "discover":
        return options
    if "recipe" not in metrics:
        log.warning("%s: its concepts are sums of the default backbone's features, so all of those are used.", run)
        return replace(options, from_run=None)
    if options.network is not None or options.settings.keys() & {"network", "size"}:
        raise UsageError(f"{run}: brings its own network and size. Leave out those settings, or --from.")
    require_torch()
    from keenlens.tasks.discover.trunks import CLASSIFIER_SETTINGS, read_trunk

    pretrained = task_function("classify", "recipes")().override(options.settings).pretrained
    settings = {**CLASSIFIER_SETTINGS, "size": metrics["recipe"]["size"], **options.settings}
    trunk = read_trunk(run, pretrained=pretrained, seed=options.seed)
    return replace(options, from_run=None, network=trunk, settings=settings)
