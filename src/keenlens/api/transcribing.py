"""Where readings go: into a table, plain text or ALTO."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from keenlens.api.sorting import check_outputs, distinct_stems
from keenlens.errors import OutputError, UsageError
from keenlens.media.files import is_picture
from keenlens.model.inference import Input
from keenlens.results import Readings
from keenlens.storage import write_csv, write_json, write_whole
from keenlens.tasks.text.transcripts import alto, plain_text, table_rows


class Transcripts:
    """The files for these `inputs`. Making it refuses, before the work is done, what must not be written."""

    def __init__(self, inputs: Sequence[Input], out: Path, *, overwrite: bool) -> None:
        self._out, self._kind = out, "" if out.is_dir() else out.suffix.lower()
        # Pictures choose first, so that a label file beside one does not take its name.
        stems = distinct_stems(sorted((item.name for item in inputs), key=lambda name: not is_picture(name)))
        self._own = {name: [out / f"{stem}{suffix}" for suffix in (".txt", ".xml")] for name, stem in stems.items()}
        if self._kind in (".csv", ".json"):
            check_outputs(out, overwrite)
            return
        if self._kind not in ("", ".txt", ".xml") or (self._kind == ".xml" and len(stems) > 1):
            raise UsageError(f"{out}: text is written as .csv, .json, .txt, one input's .xml, or into a folder.")
        for path in [out] if self._kind else [path for paths in self._own.values() for path in paths]:
            # Text may have been corrected since it was written, so even keenlens's own is kept.
            if path.exists() and not overwrite:
                raise OutputError(f"{path}: exists. Choose another place, or pass --overwrite.")

    def write(self, result: Readings) -> list[Path]:
        """Returns the files that it wrote."""
        if self._kind == ".csv":
            write_csv(self._out, table_rows(result.predictions))
        elif self._kind == ".json":
            write_json(self._out, result.to_dict())
        elif self._kind == ".txt":
            write_whole(self._out, plain_text(result.pages))
        else:
            pages, written = defaultdict(list), []
            for page in result.pages:
                pages[page.path].append(page)
            for name, own in pages.items():
                for path in [self._out] if self._kind else self._own[name]:
                    text = plain_text(own) if path.suffix == ".txt" else alto(own, _seen_from(path.parent, name))
                    write_whole(path, text, durable=False)
                    written.append(path)
            return written
        return [self._out]


def _seen_from(folder: Path, name: str) -> str:
    try:
        return Path(os.path.relpath(name, folder)).as_posix()
    except ValueError:  # On Windows, another drive has no relative path.
        return name
