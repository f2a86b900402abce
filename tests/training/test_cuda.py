"""What only a GPU can get wrong. Where there is one, the tasks' own tests train on it too."""

import pytest
import torch
from tiny import QUICK, colours, tiny_trunk, weights_of
from torch import nn

import keenlens
from keenlens.training import loop
from keenlens.training.hardware import Hardware
from keenlens.training.loop import Course, run_loop
from keenlens.training.recipe import Rate

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA device")


@pytest.mark.parametrize("half", [None, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("optimiser", ["adamw", "sgd", "muon"])
def test_each_optimiser_learns_and_resumes_in_each_precision(optimiser, half, tmp_path, monkeypatch):
    def train():
        network, exercise = colours(optimiser=optimiser, schedule="linear", epochs=8)
        network.trunk = nn.Sequential(nn.Conv2d(3, 12, 1), nn.Conv2d(12, 12, 3), nn.Conv2d(12, 3, 1), network.trunk)
        network.to("cuda", memory_format=torch.channels_last)
        course = Course(exercise.recipe, Rate(0.03, 0.03), 0, checkpoint=tmp_path / "checkpoint")
        history = run_loop(network, exercise, course, Hardware(torch.device("cuda"), half))
        return weights_of(network), history

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    (whole, history), (resumed, again) = train(), train()
    assert history.points[-1].error == 0 and again.resumed_from == history.steps - 1
    assert torch.allclose(whole, resumed, atol=1e-2)


def test_a_module_on_the_gpu_trains_and_the_callers_random_numbers_go_on(drawn, lone):
    module, state = tiny_trunk().cuda(), torch.cuda.get_rng_state()
    for data, settings in ((drawn, QUICK), (lone, QUICK | {"finder": 0.02})):
        run = keenlens.train(data, network=module, settings=settings)
        assert run.details["training"]["hardware"].startswith("cuda")
    assert module[0].weight.is_cuda and torch.equal(torch.cuda.get_rng_state(), state)
