"""Results that convert to data frames, and show themselves in a notebook."""

from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from keenlens.errors import KeenlensError

Row = dict[str, Any]
# Pictures are drawn far above this layer, by a function that registers here.
DISPLAYS: list[Callable[[Tabular], str]] = []


class Tabular:
    def rows(self) -> Iterator[Row]:
        """Flat records, which are the data frame's rows."""
        raise NotImplementedError

    def to_dataframe(self) -> Any:
        """A `pandas.DataFrame` of `rows`."""
        if not find_spec("pandas"):
            raise KeenlensError("A data frame needs pandas. Run: pip install pandas")
        return import_module("pandas").DataFrame(self.rows())

    def _repr_html_(self) -> str | None:
        return next((show(self) for show in DISPLAYS), None)
