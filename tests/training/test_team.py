import os
from pathlib import Path

import pytest
import torch
from drawing import python
from safetensors.torch import load_file

SCRIPT = """
import sys, keenlens
from tiny import QUICK, tiny_trunk
settings = QUICK | {"keep": "last", "rate": 0.01}
run = keenlens.train(sys.argv[1], out=sys.argv[2], network=tiny_trunk(), settings=settings)
sys.stdout.write(f"{run.details['training']['points'][-1]['training_loss']}\\n")
"""


def test_two_processes_train_the_same_network_as_one(drawn, monkeypatch, capsys):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    Path("job.py").write_text(SCRIPT)
    loopback = ("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1")
    monkeypatch.setattr("sys.argv", ["job.py", str(drawn), "one"])
    exec(SCRIPT, {})
    two = python("-m", "torch.distributed.run", *loopback, "--nproc-per-node=2", "job.py", drawn, "two")
    assert two.returncode == 0, two.stderr
    assert list(map(float, two.stdout.split())) == pytest.approx([float(capsys.readouterr().out)] * 2, rel=1e-3)
    alone, shared = (load_file(f"{run}/weights.safetensors") for run in ("one", "two"))
    assert all(torch.allclose(alone[name], shared[name], atol=1e-3) for name in alone)
