import json
from pathlib import Path

import pytest
from drawing import cli, python


def test_demo_trains_and_its_next_command_works():
    demo = cli("demo")
    assert "Right on" in demo.stdout and Path("runs/demo/report.html").exists()
    follow_up = cli(*demo.stdout.splitlines()[-1].split()[2:])
    assert follow_up.returncode == 0 and "\tstar\t" in follow_up.stdout


def test_json_is_one_object_with_the_documented_keys(drawn, unseen):
    for arguments in (("train", drawn, "--out", "run"), ("evaluate", "run/model.onnx", unseen)):
        result = json.loads(cli(*arguments, "--json").stdout)
        assert (result["task"], [*result["scores"]["accuracy"]]) == ("classify", ["value", "low", "high"])
        assert result["inputs"]["skipped"] == []
    first = json.loads(cli("predict", "run", unseen, "--json").stdout)["predictions"][0]
    assert {"path", "label", "confidence", "probabilities", "unsure"} <= first.keys()
    assert json.loads(cli("check", drawn, "--json").stdout)["inputs"]["used"] == 48


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["train", "nowhere"], 1, "nowhere: does not exist"),
        (["predict", "nowhere", "x.jpg"], 1, "does not exist"),
        (["train", ".", "--recall", "90"], 2, "out of range"),
        (["train"], 2, "Missing argument"),
    ],
)
def test_failure_has_its_status_and_a_message_without_a_traceback(arguments, status, message):
    result = cli(*arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr and "Traceback" not in result.stderr


def test_help_imports_nothing_heavy():
    code = "import keenlens.cli, sys; print({'numpy', 'PIL', 'onnx', 'aiohttp', 'rich'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"


def test_version_and_completion(monkeypatch):
    assert cli("--version").stdout.startswith("keenlens, version ")
    assert "_KEENLENS_COMPLETE=zsh_complete" in cli("completion", "zsh").stdout
    monkeypatch.setenv("_KEENLENS_COMPLETE", "bash_complete")
    for words, expected in (("keenlens pre", "plain,predict"), ("keenlens predict ru", "file,ru")):
        monkeypatch.setenv("COMP_WORDS", words)
        monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
        assert python("-c", "from keenlens.cli import main; main(prog_name='keenlens')").stdout.split() == [expected]
