"""Probes are read as they are scored."""

from pathlib import Path

from keenlens.datasets import Origin


def read(origin: Origin) -> Path:
    return origin.data
