"""Rendering a self-contained page. Everything that a template is given is escaped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from keenlens._version import __version__
from keenlens.datasets.samples import SPLIT_NAMES
from keenlens.report.pictures import data_uri, heat_map, png_uri
from keenlens.results import Score
from keenlens.storage import StrPath
from keenlens.wording import command_line, count, percent

_PACKAGE = Path(__file__).parent.parent


@dataclass(frozen=True)
class Step:
    """Something to do next, with the arguments of the command that does it."""

    advice: str
    command: Sequence[object] = ()


def render(template: str, source: Path, thumbnail: Callable[[Path], bytes] | None = None, **context: object) -> str:
    """`template` is a shared one, or "TASK/NAME". Pictures are named by their place in `source`."""
    folder = (source if source.is_dir() else source.parent).absolute()

    def short(path: StrPath) -> str:
        return str(Path(path).absolute().relative_to(folder) if Path(path).absolute().is_relative_to(folder) else path)

    tasks = {path.parent.name: jinja2.FileSystemLoader(path) for path in _PACKAGE.glob("tasks/*/templates")}
    loader = jinja2.ChoiceLoader([jinja2.FileSystemLoader(_PACKAGE / "report/templates"), jinja2.PrefixLoader(tasks)])
    pages = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters.update(
        thumbnail=lambda path: thumbnail and data_uri(thumbnail(Path(path)), "image/jpeg"),
        jpeg=lambda content: data_uri(content, "image/jpeg"),
        png=png_uri,
        heat_map=heat_map,
        short=short,
        percent=percent,
        counted=count,
        score=lambda stored: Score(**stored),
        command_line=command_line,
    )
    place = source.resolve()
    name = f"{place.parent.name}/{place.name}" if place.name.lower() in SPLIT_NAMES else place.name
    return pages.get_template(template).render(name=name, version=__version__, **context)
