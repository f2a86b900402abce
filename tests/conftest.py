import os
import shutil

import beetles
import printing
import pytest
import talking
from hypothesis import HealthCheck, settings

import keenlens
from keenlens.api.demo import draw_shapes

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
# The workers inherit this. PyTorch is several times slower with more threads than cores.
os.environ["OMP_NUM_THREADS"] = "1"
settings.register_profile(
    "keenlens",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("keenlens")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    os.environ["KEENLENS_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["KEENLENS_DATA"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(autouse=True)
def own_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """Flowers, gears, leaves and stars, twelve of each. Not to be changed."""
    folder = tmp_path_factory.mktemp("drawn") / "shapes"
    draw_shapes(folder, 12, seed=1)
    return folder


@pytest.fixture(scope="session")
def unseen(tmp_path_factory):
    """Five more of each shape. Not to be changed."""
    folder = tmp_path_factory.mktemp("unseen") / "more"
    draw_shapes(folder, 5, seed=2)
    return folder


@pytest.fixture
def shapes(drawn, tmp_path):
    """A copy of `drawn` that a test may change."""
    return shutil.copytree(drawn, tmp_path / "shapes")


@pytest.fixture(scope="session")
def run(drawn, tmp_path_factory, private_folders):
    return keenlens.train(drawn, out=tmp_path_factory.mktemp("trained") / "run")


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
def found(pile, tmp_path_factory, private_folders):
    return keenlens.discover(pile, out=tmp_path_factory.mktemp("found") / "run")


@pytest.fixture(scope="session")
def talks(tmp_path_factory):
    """Twenty-four speakers in train.csv, and twelve in test.csv. Not to be changed."""
    folder = tmp_path_factory.mktemp("talks")
    talking.write_table(folder, 24, name="train.csv")
    talking.write_table(folder, 12, first=24, name="test.csv")
    return folder


@pytest.fixture(scope="session")
def voice_run(talks, tmp_path_factory, private_folders):
    return keenlens.train(talks, out=tmp_path_factory.mktemp("voice") / "run")


@pytest.fixture
def page():
    """A tab in Chromium. A script error or a blocked resource fails the test."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH")
    flags = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
    flags += " use-fake-device-for-media-stream use-fake-ui-for-media-stream"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[f"--{flag}" for flag in flags.split()])
        tab, errors = browser.new_page(), []
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("console", lambda message: errors.append(message.text) if "Content Security" in message.text else None)
        yield tab
        browser.close()
    assert not errors
