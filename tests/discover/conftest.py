import shutil

import pytest


@pytest.fixture(scope="session")
def probes(drawn, tmp_path_factory):
    """Twelve stars, and thirty-six other shapes. Not to be changed."""
    root = tmp_path_factory.mktemp("probes")
    for shape in drawn.iterdir():
        shutil.copytree(shape, root / ("star" if shape.name == "star" else f"distractors/{shape.name}"))
    return root


@pytest.fixture
def own_run(found, tmp_path):
    """A copy of `found` that a test may change."""
    return shutil.copytree(found.folder, tmp_path / "copied")
