import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from keenlens.features.neighbours import unit
from keenlens.tasks.discover.atlas import arrange
from keenlens.tasks.discover.concepts import rank_neurons
from keenlens.tasks.discover.dictionary import learn_dictionary, sparse_codes
from keenlens.tasks.discover.probe_report import move
from keenlens.tasks.discover.probing import THRESHOLDS, choose, probe

seeds = st.integers(0, 2**16)


def clusters(random, sizes, noise=0.6):
    kinds = np.repeat(np.arange(len(sizes)), sizes)
    return (random.normal(size=(len(sizes), 64))[kinds] + noise * random.normal(size=(len(kinds), 64))).astype(
        "f"
    ), kinds


@given(seeds)
def test_codes_are_sparse_and_never_negative_and_shrink_the_residual(seed):
    random = np.random.default_rng(seed)
    points, atoms = unit(random.normal(size=(30, 8))), unit(random.normal(size=(12, 8)))
    codes = sparse_codes(points, atoms)
    assert codes.min() >= 0 and (codes > 0).sum(1).max() <= 2
    assert np.linalg.norm(points - codes @ atoms, axis=1).max() <= 1 + 1e-6


def test_atoms_on_one_cluster_are_merged():
    features, kinds = clusters(np.random.default_rng(0), [100] * 5)
    dictionary = learn_dictionary(features, 22, seed=0)
    responses = unit(features - dictionary.centre) @ dictionary.encoder
    ranking = rank_neurons(responses, features)
    firsts = kinds[ranking.activations(responses).argmax(0)[:5]]
    assert sorted(firsts) == [0, 1, 2, 3, 4] and responses.shape[1] < 22


def test_concepts_are_ranked_by_size_and_coherence_and_repeats_are_hidden():
    random = np.random.default_rng(0)
    embeddings, kinds = clusters(random, [30, 90, *[1] * 280])
    responses = np.stack([random.random(400) < 0.1, kinds == 0, kinds == 1, kinds == 1], 1).astype("f")
    ranking = rank_neurons(responses, embeddings)
    assert (ranking.order.tolist(), ranking.shown, ranking.homes.tolist()) == ([2, 1, 0, 3], 3, [2, 1, 0, 0])


@given(seeds)
def test_the_choice_is_as_good_as_a_plain_search(seed):
    random = np.random.default_rng(seed)
    activations, positive = random.normal(size=(40, 5)), np.arange(40) < 14
    plain = max(
        np.mean((column > level) == positive)
        for column in activations.T
        for level in np.linspace(column.min(), column.max(), THRESHOLDS + 2)[1:-1]
    )
    assert np.mean(choose(activations, positive).answers(activations) == positive) == plain


def test_among_many_random_neurons_only_the_papers_way_finds_a_good_one():
    probed = probe(np.random.default_rng(0).normal(size=(80, 5000)), np.arange(80) < 40, np.arange(80) % 2)
    assert probed.flattered.mean() > 0.7 and probed.honest.mean() < 0.62


def test_the_map_puts_like_pictures_side_by_side():
    vectors, kinds = clusters(np.random.default_rng(0), [30] * 4)
    grid = arrange(unit(vectors), (10, 12), seed=0)
    assert sorted(grid.ravel()) == list(range(120))
    assert np.mean(kinds[grid[1:]] == kinds[grid[:-1]]) > 0.8


def test_moving_a_picture_goes_the_stated_way():
    pixels = np.random.default_rng(0).integers(0, 255, (20, 20, 3), np.uint8)
    assert np.array_equal(move(pixels, right=10)[:, 2:], pixels[:, :-2])
    assert np.abs(move(pixels, turn=90).astype(int) - np.rot90(pixels, -1)).max() <= 1
