"""The page on which points are placed."""

from collections.abc import Callable
from functools import partial
from typing import Any

from keenlens.datasets.points.reviewed import Decision
from keenlens.errors import PictureError, UsageError
from keenlens.tasks.points.review import Desk
from keenlens.web.pages import serve_page


async def serve(desk: Desk, port: int, announce: Callable[[str], None]) -> None:
    await serve_page("points", partial(_step, desk), lambda _, row: desk.picture(row), port, announce)


def _step(desk: Desk, asked: dict[str, Any]) -> dict[str, Any]:
    """Save the page's `decision`, if any, and answer with the card of the `row` that it wants next."""
    if decision := asked.get("decision"):
        try:
            parsed = Decision.from_dict(decision)
        except ValueError as error:
            raise UsageError(f"Not saved: {error}.") from error
        desk.decide(int(decision["row"]), parsed)
    row, card, fault = asked.get("row"), None, ""
    try:
        card = None if row is None else desk.describe(int(row))
    except PictureError as error:
        fault = f"{desk.cards[asked['row']].title}: {error}"
    return desk.summary() | {"card": card, "fault": fault}
