"""The page on which concepts are named."""

from collections.abc import Callable
from functools import partial
from typing import Any

from keenlens.tasks.discover.review import Desk
from keenlens.web.pages import serve_page

_MOST_CONCEPTS = 50


async def serve(desk: Desk, port: int, announce: Callable[[str], None]) -> None:
    await serve_page("discover", partial(_step, desk), lambda _, row: desk.picture(row), port, announce)


def _step(desk: Desk, asked: dict[str, Any]) -> dict[str, Any]:
    """Save the page's `decision`, if any, and answer with the `concepts` that it wants."""
    if decision := asked.get("decision"):
        desk.decide(int(decision["concept"]), decision["name"], float(decision["cut"]))
    return desk.summary() | {"cards": [desk.describe(int(one)) for one in asked.get("concepts", [])[:_MOST_CONCEPTS]]}
