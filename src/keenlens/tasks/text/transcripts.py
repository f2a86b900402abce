"""Readings as a table, as plain text and as ALTO."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from keenlens.datasets.text.records import whole_outline
from keenlens.report.page import render
from keenlens.results import Page, Reading

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def table_rows(lines: Sequence[Reading]) -> Iterator[Sequence[object]]:
    yield "path", "text", "confidence", "page"
    yield from ((line.path, line.text, round(line.confidence, 4), line.page) for line in lines)


def plain_text(pages: Sequence[Page]) -> str:
    """An empty line parts blocks, and a form feed pages."""
    texts = ["\n".join("".join(f"{line.text}\n" for line in block) for block in _blocks(page)) for page in pages]
    return ("\f" if any(page.page for page in pages) else "").join(texts)


def alto(pages: Sequence[Page], picture: str) -> str:
    """The pages of one file, which the document names as `picture`."""

    def bounds(corners: Sequence[tuple[float, float]]) -> list[int]:
        return np.concatenate([np.min(corners, 0), np.max(corners, 0)]).clip(0).round().astype(int).tolist()

    parts = [(page, _blocks(page)) for page in pages]
    return _NOT_IN_XML.sub("\ufffd", render("text/alto.xml", Path(), pages=parts, picture=picture, bounds=bounds))


def _blocks(page: Page) -> list[list[Reading]]:
    lines = (replace(one, outline=one.outline or whole_outline(page.size)) for one in page.lines)
    return [list(block) for _, block in groupby(lines, key=lambda line: line.block)]
