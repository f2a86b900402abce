"""The docs' examples and the scripts in examples/ run, and the docs' links lead somewhere."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import talking
import torch

import keenlens
from keenlens.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [text for kind, text in found if kind == language]


@pytest.fixture
def users_files(drawn, unseen, lone, lone_run, printed, reader, pile, talks, voice_run, monkeypatch):
    """The files that the docs name. Training that takes minutes is swapped for a copy of a small run's."""
    for name, folder in {"photos": drawn, "new-photos": unseen, "new": printed / "test", "pile": pile}.items():
        Path(name).symlink_to(folder)
    for name in ("new.jpg", "photo.jpg"):
        shutil.copy(min(unseen.glob("star/*")), name)
    shutil.copy(min(lone.rglob("*.png")), "group.jpg")
    shutil.copy(min(printed.rglob("*.png")), "line.png")
    talking.record(Path("speech.wav"), talking.voice(0.5, 0))
    for name in ("black", "grizzly", "teddy"):
        Path(f"{name}.txt").write_text(f"http://127.0.0.1/{name}.jpg")
    trained, train = {"faces": lone_run, "plates": reader, "talks": voice_run}, keenlens.train
    Path("runs").mkdir()
    for name, run in trained.items():
        Path("runs", name).symlink_to(run.folder)
    monkeypatch.setattr(
        keenlens, "train", lambda data, **given: trained.get(str(data)) or train(data, **given), raising=False
    )


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_a_pages_python_runs(page, users_files, run, capsys):
    if page.name == "runs.md":
        Path("birds").symlink_to(run.folder)
    names = {"keenlens": keenlens, "my_module": torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(4), torch.nn.Flatten())}
    for block in blocks(page, "python"):
        exec(block, names)
    assert len(names) > 3 or capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_parse_and_its_links_lead_somewhere(page):
    for line in (line for block in blocks(page, "") for line in block.splitlines() if line.startswith("keenlens ")):
        _, name, *arguments = shlex.split(line, comments=True)
        assert main.commands[name].make_context(name, arguments)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists()
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


def test_the_references_name_every_command_option_and_function():
    commands, functions = ((ROOT / f"docs/{name}.md").read_text(encoding="utf-8") for name in ("commands", "python"))
    options = {one for command in main.commands.values() for option in command.params for one in option.opts}
    assert [
        one for one in (*main.commands, *options) if (one[0] == "-" or one in main.commands) and one not in commands
    ] == []
    assert [name for name in keenlens.__all__ if name not in functions] == []


@pytest.mark.parametrize(
    ("script", "arguments", "printed_text"),
    [
        ("classify", lambda get: [get("drawn"), get("unseen")], "Right on"),
        ("points", lambda get: [get("lone"), min(get("lone").rglob("*.png")), 0.1], "left_wing"),
        ("text", lambda get: [get("printed"), min(get("printed").rglob("*.png")), 0.05], "Misreads"),
        ("discover", lambda get: [get("pile")], "Concept 1"),
        ("voice", lambda get: [get("talks"), get("talks") / "sounds/1.wav"], "Drew face.png"),
    ],
)
def test_an_example_script_runs(script, arguments, printed_text, request, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script, *map(str, arguments(request.getfixturevalue))])
    runpy.run_path(ROOT / f"examples/{script}.py")
    assert printed_text in capsys.readouterr().out
