import printing
import pytest

import keenlens


@pytest.fixture(scope="session")
def printed(tmp_path_factory):
    """Sixty lines to learn from and twenty to test on. Not to be changed."""
    folder = tmp_path_factory.mktemp("printed") / "book"
    printing.write_lines(folder / "train", printing.texts(60, 0))
    printing.write_lines(folder / "test", printing.texts(20, 1))
    return folder


@pytest.fixture(scope="session")
def reader(printed, tmp_path_factory, private_folders):
    settings = {"epochs": 4, "epoch_steps": 100, "filters": 16, "hidden": 32}
    return keenlens.train(printed, out=tmp_path_factory.mktemp("reader") / "run", settings=settings)
