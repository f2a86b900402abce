"""Rendering a self-contained page. Everything that a template is given is escaped."""

import os
from collections.abc import Callable
from pathlib import Path

import jinja2

from keenlens._version import __version__
from keenlens.report.pictures import data_uri, heat_map
from keenlens.storage import StrPath
from keenlens.wording import command_line, count, percent

_PACKAGE = Path(__file__).parent.parent


def render(template: str, thumbnail: Callable[[Path], bytes], source: Path, **context: object) -> str:
    """`template` is a shared one, or "TASK/NAME". Pictures are named by their place below `source`."""
    folder = os.path.abspath(source if source.is_dir() else source.parent) + os.sep  # noqa: PTH100

    def short(path: StrPath) -> str:
        return os.path.abspath(path).removeprefix(folder) if os.path.abspath(path).startswith(folder) else str(path)  # noqa: PTH100

    tasks = {path.parent.name: jinja2.FileSystemLoader(path) for path in _PACKAGE.glob("tasks/*/templates")}
    loader = jinja2.ChoiceLoader([jinja2.FileSystemLoader(_PACKAGE / "report/templates"), jinja2.PrefixLoader(tasks)])
    pages = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters.update(
        thumbnail=lambda path: data_uri(thumbnail(Path(path)), "jpeg"),
        heat_map=heat_map,
        short=short,
        percent=percent,
        counted=count,
        command_line=command_line,
    )
    return pages.get_template(template).render(name=source.resolve().name, version=__version__, **context)
