import beetles
import pytest

import keenlens


@pytest.fixture(scope="session")
def lone(tmp_path_factory):
    """Sixty pictures of one beetle each, with no boxes. Not to be changed."""
    folder = tmp_path_factory.mktemp("lone") / "beetles"
    beetles.as_table(folder, beetles.draw_set(folder, 60))
    return folder


@pytest.fixture(scope="session")
def lone_run(lone, tmp_path_factory, private_folders):
    settings = {"size": 64, "epochs": 2, "least_epoch": 1000, "finder": 0.06}
    return keenlens.train(lone, out=tmp_path_factory.mktemp("lone-run") / "run", settings=settings)


@pytest.fixture(scope="session")
def boxed_run(tmp_path_factory, lone_run):
    """It goes on from `lone_run`, on other pictures whose labels have boxes."""
    folder = tmp_path_factory.mktemp("boxed") / "beetles"
    beetles.as_table(folder, beetles.draw_set(folder, 60, seed=1), boxes=True)
    return keenlens.train(folder, out=folder.parent / "run", from_run=lone_run, settings={"epochs": 1})
