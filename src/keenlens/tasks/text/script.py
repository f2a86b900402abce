"""The characters that a reader knows, and the order in which it meets them."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from keenlens.model.graph import Graph
from keenlens.model.runtime import Session

_FROM_RIGHT = ("R", "AL")


@dataclass(frozen=True)
class Script:
    """A character's number is its place in `alphabet`, from 1. The number 0 is CTC's blank."""

    alphabet: tuple[str, ...]
    from_right: bool

    @classmethod
    def of(cls, texts: Iterable[str]) -> Script:
        counts = Counter("".join(texts))
        kinds = Counter[str]()
        for character, number in counts.items():
            kinds[unicodedata.bidirectional(character)] += number * (unicodedata.category(character) != "Co")
        return cls(tuple(sorted(counts)), sum(kinds[kind] for kind in _FROM_RIGHT) > kinds["L"])

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {character: number for number, character in enumerate(self.alphabet, 1)}

    def encode(self, text: str) -> np.ndarray:
        """int [n], in the order of the picture from its starting side. Unknown characters are left out."""
        return self._reorder(np.array([self.numbers[one] for one in text if one in self.numbers], np.int64))

    def decode(self, numbers: np.ndarray) -> str:
        return "".join(self.alphabet[number - 1] for number in self._reorder(numbers)).strip(" ")

    def reorder(self, graph: Graph, numbers: str) -> str:
        """Reverse each run that goes against the line, such as a number in Arabic. Doing it twice changes nothing."""
        if not self._kinds[0].any():
            return numbers
        op = graph.op
        against, letter, joiner, space = (op("Gather", kind, numbers) for kind in self._kinds)

        def between(value: str) -> str:
            padded = op("Pad", value, [1, 1])
            return op("Mul", graph.slice(padded, 0, 0, -2), graph.slice(padded, 0, 2))

        def same_run(inside: str) -> str:
            runs = op("Add", op("CumSum", op("Sub", 1.0, inside), np.array(0)), op("Mul", inside, 0.5))
            return graph.cast(op("Equal", op("Unsqueeze", runs, [1]), runs), np.float32)

        def total(runs: str, value: str) -> str:
            return op("ReduceSum", op("Mul", runs, value), [1], keepdims=0)

        tight = op("Add", against, op("Mul", joiner, between(against)))
        in_word = op("Sign", total(same_run(tight), letter))
        runs = same_run(op("Add", tight, op("Mul", space, between(in_word))))
        places = op("CumSum", op("Add", op("Mul", against, 0.0), 1.0), np.array(0), exclusive=1)
        mirrored = op("Sub", op("Div", op("Mul", total(runs, places), 2.0), total(runs, runs)), places)
        return op("Gather", numbers, graph.cast(op("Round", mirrored), np.int64))

    @cached_property
    def _kinds(self) -> np.ndarray:
        """[4, numbers]: what goes against the line, the letters among that, what joins it ("1.5"), and spaces."""
        letters = ("L",) if self.from_right else _FROM_RIGHT
        digits = ("EN", "AN") if self.from_right else ()
        kinds = [
            "" if unicodedata.category(one) == "Co" else unicodedata.bidirectional(one)
            for one in ("\0", *self.alphabet)
        ]
        return np.array([np.isin(kinds, one) for one in (letters + digits, letters, ("CS", "ES"), ("WS",))], np.float32)

    @cached_property
    def _session(self) -> Session:
        graph = Graph()
        graph.output("reordered", self.reorder(graph, graph.input("numbers", np.int64, ["n"])), np.int64, None)
        return Session(graph.proto)

    def _reorder(self, numbers: np.ndarray) -> np.ndarray:
        return self._session.run(numbers)["reordered"] if self._kinds[0, numbers].any() else numbers


def clusters(text: str) -> list[str]:
    """Each character with the combining marks after it."""
    parts: list[str] = []
    for character in text:
        if parts and is_mark(character):
            parts[-1] += character
        else:
            parts.append(character)
    return parts


def is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def unify_marks(texts: Sequence[str]) -> list[str]:
    """Where one letter is written both precomposed and with a combining mark, the commoner way stands for both."""
    split, spelling = list(map(clusters, texts)), dict[str, str]()
    counts = Counter(cluster for parts in split for cluster in parts)
    usual = {one: spelling.setdefault(composed(one), one) for one, _ in counts.most_common()}
    return ["".join(map(usual.__getitem__, parts)) for parts in split]


def composed(text: str) -> str:
    """The form in which texts are compared."""
    return unicodedata.normalize("NFC", text)
