"""Where placed points go: into tables, or drawn on copies of the pictures and videos."""

from collections.abc import Sequence
from pathlib import Path

from keenlens.api.sorting import check_outputs, distinct_stems
from keenlens.errors import OutputError, UsageError
from keenlens.media.files import is_video
from keenlens.model.inference import Input
from keenlens.results import Placements
from keenlens.storage import write_csv, write_json
from keenlens.tasks.points.tables import by_input, picture_rows, video_tables


class Outputs:
    """The files for these `inputs`. Making it refuses, before the work is done, what must not be written."""

    def __init__(self, inputs: Sequence[Input], out: Path | None, draw: Path | None, *, overwrite: bool) -> None:
        self._out = out
        videos = [item.name for item in inputs if is_video(item.name)]
        stems = distinct_stems([item.name for item in inputs]) if draw or videos else {}
        self._tables = (
            {name: out.with_stem(f"{out.stem}-{stems[name]}") if len(inputs) > 1 else out for name in videos}
            if out
            else {}
        )
        for table in self._tables.values():
            check_outputs(table, overwrite)
        self._copies: dict[str, Path] = {}
        if draw is None:
            return
        if not all(isinstance(item.source, Path) for item in inputs):
            raise UsageError("Only files can be drawn on. Give paths, not pictures in memory.")
        self._copies = {name: draw / f"{stem}.{'mp4' if is_video(name) else 'jpg'}" for name, stem in stems.items()}
        if draw.suffix and len(inputs) == 1 and not draw.is_dir():
            if draw.suffix.lower() != (suffix := self._copies[inputs[0].name].suffix):
                raise UsageError(f"{draw}: is written as {suffix}. Give that suffix, or a folder.")
            self._copies = {inputs[0].name: draw}
        originals = {Path(name).resolve() for name in stems}
        for copy in filter(Path.exists, self._copies.values()):
            if copy.resolve() in originals:
                raise OutputError(f"{copy}: is one of the inputs, which are never changed. Draw into another folder.")
            if not overwrite:
                raise OutputError(f"{copy}: exists. Choose another place, or pass --overwrite.")

    def write(self, result: Placements) -> list[Path]:
        """Returns the tables that it wrote."""
        written = []
        if self._out and self._out.suffix.lower() == ".json":
            write_json(self._out, result.to_dict())
            written = [self._out]
        elif self._out:
            tables = {self._tables[name]: rows for name, rows in video_tables(result).items()}
            tables |= {self._out: picture_rows(result)} if result.pictures else {}
            for path, rows in tables.items():
                write_csv(path, rows)
            written = list(tables)
        if self._copies:
            from keenlens.tasks.points.overlays import draw_picture, draw_video

            entries = by_input(result)
            for name in (*result.pictures, *result.videos):
                (draw_video if name in result.videos else draw_picture)(Path(name), entries[name], self._copies[name])
        return written
