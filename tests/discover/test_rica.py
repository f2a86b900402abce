import itertools

import numpy as np
import pytest
import torch
from drawing import scene
from hypothesis import given, settings
from hypothesis import strategies as st

import keenlens
from keenlens.tasks.discover.recipes import RicaRecipe
from keenlens.tasks.discover.rica import EPSILON, Objective, Whitener, untrained
from keenlens.tasks.discover.stimulus import ascend
from keenlens.tasks.discover.trunks import read_trunk
from keenlens.tasks.discover.whitening import fit_whitening, whiten

recipes = st.builds(
    RicaRecipe,
    size=st.integers(8, 10),
    field=st.integers(3, 9),
    stride=st.integers(2, 4),
    block=st.integers(1, 2),
    maps=st.integers(1, 3),
    pool=st.integers(1, 3),
)


def dense(filters, weights):
    """[cells, inputs], with zeros outside each cell's field."""
    shape, stride = filters.shape, filters.stride
    matrix = torch.zeros(filters.maps, *[shape.places * shape.block] * 2, shape.channels, shape.side, shape.side)
    own = weights.reshape(*[shape.places] * 2, filters.maps, *[shape.block] * 2, shape.channels, *[shape.field] * 2)
    for row, column in itertools.product(range(shape.places * shape.block), repeat=2):
        (down, inner_row), (across, inner_column) = divmod(row, shape.block), divmod(column, shape.block)
        field = [slice(place * stride, place * stride + shape.field) for place in (down, across)]
        matrix[:, row, column, :, *field] = own[down, across, :, inner_row, inner_column]
    return filters.gain * matrix.flatten(3).flatten(0, 2)


def dense_pooling(maps, side, pool):
    along = torch.tensor([[start <= cell < start + pool for cell in range(side)] for start in range(side - pool + 1)])
    return torch.kron(torch.eye(maps), torch.kron(along, along) / pool**2)


@settings(max_examples=15)
@given(recipes)
def test_the_local_layer_and_the_objective_match_dense_ones_with_their_gradients(recipe):
    stage = untrained(recipe, 0).stages[0]
    filters, planes = stage.filters, torch.randn(4, 3, recipe.size, recipe.size, generator=torch.manual_seed(0))
    filters.decoder.data.normal_()
    cells = planes.flatten(1) @ dense(filters, filters.encoder).T
    torch.testing.assert_close(filters(planes).flatten(1), cells)

    pooling = dense_pooling(recipe.maps, filters.shape.places * recipe.block, filters.shape.pool)
    weight = recipe.sparsity * pooling.shape[1] / pooling.shape[0]
    plain = (cells @ dense(filters, filters.decoder) - planes.flatten(1)).square().sum(1)
    plain = plain + weight * (EPSILON + cells.square() @ pooling.T).sqrt().sum(1)
    error, penalty, _ = stage.objective(planes)
    torch.testing.assert_close(error + penalty, plain)
    slopes = [torch.autograd.grad(loss.sum(), list(filters.parameters())) for loss in (error + penalty, plain)]
    torch.testing.assert_close(*slopes, atol=1e-3, rtol=1e-3)


def test_contrast_normalisation_matches_the_papers_formula():
    stage = untrained(RicaRecipe(size=12, field=2, stride=1, block=1, maps=8, pool=1, floor=0.01), 0).stages[0]
    pooled, steps = torch.rand(1, 8, 11, 11), torch.arange(-2, 3)
    window = torch.exp(-0.5 * (steps[:, None] ** 2 + steps**2) / 1.5**2).expand(1, 8, 5, 5)
    centred = pooled[..., 2:-2, 2:-2] - torch.conv2d(pooled, window / window.sum())
    plain = centred[..., 2:-2, 2:-2] / torch.conv2d(centred**2, window / window.sum()).sqrt().clamp(min=0.01)
    torch.testing.assert_close(stage.normalise(pooled)[..., 4:-4, 4:-4], plain)


@pytest.mark.parametrize("through", [False, True])
def test_the_top_stages_gradient_reaches_the_first_only_if_asked(through):
    objective = Objective(untrained(RicaRecipe(through=through), 0))
    objective(torch.randn(2, 3, 24, 24))[:, 2].sum().backward()
    assert objective.network.stages[0].filters.encoder.grad.any() == through


def test_the_papers_shape_has_about_a_billion_encoder_weights():
    paper = RicaRecipe(size=200, field=18, stride=1, block=1, upper_block=1, maps=8, pool=5)
    assert round(paper.encoder_weights / 1e9, 1) == 1.2


def test_whitening_removes_the_likeness_of_neighbours_alike_in_numpy_and_torch():
    pictures = np.array([np.asarray(scene(seed).resize((24, 24))) for seed in range(100)])
    planes, matrices = pictures.transpose(0, 3, 1, 2).astype("f"), fit_whitening(pictures)
    white = whiten(planes, matrices)
    assert abs(np.mean(white[..., 1:] * white[..., :-1])) < 0.45 and white.var() == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(Whitener(matrices)(torch.from_numpy(planes)), white, atol=1e-3)
    assert np.isfinite(whiten(np.zeros_like(planes), matrices)).all()


def test_the_optimal_stimulus_of_a_linear_neuron_is_its_filter():
    weights = torch.randn(1, 3, 8, 8)
    best = ascend(lambda planes: (planes * weights).sum(), 8)
    torch.testing.assert_close(best, weights / weights.square().mean().sqrt(), atol=0.02, rtol=0)


@pytest.fixture(scope="module")
def rica(pile, tmp_path_factory):
    small = {"size": 12, "field": 8, "maps": 4, "epochs": 2, "batch": 16, "precision": "float32"}
    return keenlens.discover(pile, out=tmp_path_factory.mktemp("rica") / "run", recipe="rica", settings=small)


def test_rica_lowers_its_objective_and_is_probed_stage_by_stage(rica, probes):
    first, last = rica.details["training"]["points"]
    assert last["training_loss"] < first["training_loss"]
    assert "raw pixels" in rica.report.read_text()
    result = keenlens.evaluate(rica, probes)
    assert len(result.details["stages"]) == 3 and "random_weights" in result.scores


@pytest.mark.parametrize("pretrained", [True, False])
def test_a_classifier_starts_from_ricas_weights_or_from_random_ones(rica, drawn, pretrained):
    from keenlens.training.checkpoint import read_tensors

    run = keenlens.train(drawn, from_run=rica, settings={"pretrained": pretrained, "epochs": 1, "rate": 1e-9})
    shipped = read_tensors(run.folder / "weights.safetensors").sets["network"]["trunk.network.stages.0.filters.encoder"]
    learned = read_trunk(rica.folder).network.stages[0].filters.encoder
    assert torch.allclose(shipped, learned, atol=1e-3) == pretrained
    assert len(keenlens.predict(run, drawn / "star")) == 12


def test_a_classifier_from_a_dictionary_uses_its_backbone(found, drawn):
    assert keenlens.train(drawn, from_run=found).scores["accuracy"].value > 0.9
