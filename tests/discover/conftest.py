import shutil

import pytest

import keenlens
from keenlens.api.demo import draw_shapes


@pytest.fixture(scope="session")
def pile(tmp_path_factory):
    """Forty each of four shapes in one folder, named SHAPE-N. Not to be changed."""
    root = tmp_path_factory.mktemp("pile")
    draw_shapes(root / "sorted", 40, seed=3)
    (root / "heap").mkdir()
    for path in (root / "sorted").glob("*/*"):
        path.rename(root / "heap" / f"{path.parent.name}-{path.name}")
    return root / "heap"


@pytest.fixture(scope="session")
def probes(drawn, tmp_path_factory):
    """Twelve stars, and thirty-six other shapes. Not to be changed."""
    root = tmp_path_factory.mktemp("probes")
    for shape in drawn.iterdir():
        shutil.copytree(shape, root / ("star" if shape.name == "star" else f"distractors/{shape.name}"))
    return root


@pytest.fixture(scope="session")
def found(pile, tmp_path_factory, private_folders):
    return keenlens.discover(pile, out=tmp_path_factory.mktemp("found") / "run")


@pytest.fixture
def own_run(found, tmp_path):
    """A copy of `found` that a test may change."""
    return shutil.copytree(found.folder, tmp_path / "copied")
