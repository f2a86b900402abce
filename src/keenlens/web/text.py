"""The page on which lines are typed."""

from collections.abc import Callable
from functools import partial
from typing import Any

from keenlens.tasks.text.review import Desk
from keenlens.web.pages import serve_page

_MOST_ROWS = 50


async def serve(desk: Desk, port: int, announce: Callable[[str], None]) -> None:
    await serve_page("text", partial(_step, desk), lambda _, row: desk.picture(row), port, announce)


def _step(desk: Desk, asked: dict[str, Any]) -> dict[str, Any]:
    """Save the page's `decision`, if any, and answer with the lines of the `rows` that it wants."""
    if decision := asked.get("decision"):
        desk.decide(int(decision["row"]), decision["text"])
    return desk.summary() | {"lines": [desk.describe(int(row)) for row in asked.get("rows", [])[:_MOST_ROWS]]}
