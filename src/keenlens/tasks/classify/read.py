"""Reading a classifier's data."""

from keenlens.datasets import Dataset, Origin


def read(origin: Origin) -> Dataset:
    return origin.read()
