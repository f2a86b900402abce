import beetles
import pytest

import keenlens


@pytest.fixture(scope="session")
def boxed_run(tmp_path_factory, lone_run):
    """It goes on from `lone_run`, on other pictures whose labels have boxes."""
    folder = tmp_path_factory.mktemp("boxed") / "beetles"
    beetles.as_table(folder, beetles.draw_set(folder, 60, seed=1), boxes=True)
    return keenlens.train(folder, out=folder.parent / "run", from_run=lone_run, settings={"epochs": 1})
