"""The page that reviews a classifier's pictures."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

from keenlens.datasets.samples import Action
from keenlens.errors import UsageError
from keenlens.features.library import Library
from keenlens.media.decode import load_picture
from keenlens.media.thumbnails import make_thumbnail
from keenlens.tasks.classify.review import Choice, Desk
from keenlens.web.pages import serve_page

_LARGE_SIDE = 1000


async def serve_review(desk: Desk, library: Library, port: int, announce: Callable[[str], None]) -> None:
    def picture(size: str, row: int) -> bytes:
        path = desk.samples[row].path
        if size == "small":
            return library.thumbnail(path)
        return make_thumbnail(load_picture(path, _LARGE_SIDE // 2).image, _LARGE_SIDE)

    await serve_page("review", partial(_step, desk), picture, port, announce)


def _step(desk: Desk, asked: dict[str, Any]) -> dict[str, Any]:
    """Carry out what the page asks, and answer with the card of the `queue` and `place` that it wants next."""
    named = [desk.name_class(name) for name in asked.get("classes", ())]
    if asked.get("undo"):
        desk.undo()
    if choices := [_read_choice(choice) for choice in asked.get("choices", ())]:
        desk.choose(choices)
    queue, passed = asked["queue"], [int(row) for row in asked.get("passed", ())]
    if queue == "question":
        card = desk.question(passed)
    elif queue == "grid":
        card = desk.grid(passed)
    else:
        card = desk.card(queue, int(asked.get("place", 0)))
    shown = card and vars(card) | {"pictures": [desk.describe(row) for row in card.rows]}
    return desk.summary() | {"card": shown, "named": named}


def _read_choice(choice: dict[str, Any]) -> Choice:
    if choice["action"] not in (None, *get_args(Action)):
        raise UsageError("That decision is unknown. Reload the page.")
    return Choice(
        int(choice["row"]), choice["action"], None if choice.get("labels") is None else tuple(choice["labels"])
    )
