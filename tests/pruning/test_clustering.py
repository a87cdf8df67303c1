from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.special import softmax

from ensviz import prune, prune_path
from ensviz._utils.errors import NotApplicableError
from ensviz.pruning.methods.clustering import complete_linkage
from ensviz.pruning.solvers.annealing import annealed_distances
from tests.pruning.literal import erring_on, pool


def test_linkage_matches_scipy_where_nothing_ties():
    condensed = pdist(np.random.default_rng(0).random((30, 3)))
    distances = squareform(condensed)
    heights = [distances[np.ix_(a, b)].max() for a, b in complete_linkage(distances)]
    np.testing.assert_allclose(heights, linkage(condensed, "complete")[:, 2])


@pytest.mark.parametrize("seed", range(4))
def test_cluster_matches_the_definition(seed):
    votes, y = pool(seed, members=12, rows=20)
    wrong = (votes != y[:, None]).astype(int)
    d = len(y) - wrong.T @ wrong
    path, groups = prune_path(votes, y, "cluster"), [[t] for t in range(12)]
    while len(groups) > 1:
        kept = [max(group, key=lambda t: np.delete(d[t], group).mean()) for group in groups]
        assert path[len(groups)].members.tolist() == sorted(kept)
        a, b = min(combinations(groups, 2), key=lambda pair: d[np.ix_(*pair)].max())
        groups = sorted([sorted(a + b)] + [group for group in groups if group not in (a, b)])
    assert path[1].members.tolist() == [wrong.sum(axis=0).argmin()]


def test_cluster_by_hand():
    # The groups are {0, 1} and {2, 3}. Members 0 and 2 share row 9, so the others are kept.
    votes, y = erring_on(10, [0, 1, 9], [0, 1], [4, 5, 9], [4, 5])
    assert prune(votes, y, "cluster", 2).members.tolist() == [1, 3]


def test_annealing_matches_the_same_steps_taken_on_the_points_themselves():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, 3)) * [4, 1, 0.3]
    centres, shares, beta = points.mean(axis=0, keepdims=True), np.ones((1, 40)), 0
    for _, ours in zip(range(3), annealed_distances(points @ points.T), strict=False):
        distances = cdist(centres, points, "sqeuclidean")
        np.testing.assert_allclose(np.sort(ours, axis=0), np.sort(distances, axis=0), atol=1e-3)
        j = (shares * distances).sum(axis=1).argmax()
        variances, axes = np.linalg.eigh(np.cov(points.T, aweights=shares[j], bias=True))
        beta, step = max(beta, 3 / (2 * variances[-1])), np.sqrt(variances[-1]) * axes[:, -1]
        centres = np.vstack([np.delete(centres, j, axis=0), centres[j] + step, centres[j] - step])
        for _ in range(10):
            shares = softmax(-beta * cdist(centres, points, "sqeuclidean"), axis=0)
            centres = shares @ points / shares.sum(axis=1, keepdims=True)


def test_anneal_keeps_the_prototype_of_each_planted_group():
    rng = np.random.default_rng(0)
    votes = np.repeat(rng.integers(3, size=(200, 4)), 6, axis=1)
    noisy = (rng.random(votes.shape) < 0.1) & (np.arange(24) % 6 != 3)
    votes = (votes + noisy) % 3
    assert prune(votes, np.arange(200) % 3, "anneal", 4).members.tolist() == [3, 9, 15, 21]


def test_anneal_keeps_every_distinct_member_before_any_copy():
    votes, y = pool(0, members=3)
    path = prune_path(votes[:, [0, 0, 0, 1, 1, 2]], y, "anneal")
    assert path[3].members.tolist() == [0, 3, 5]
    assert path[4].members.tolist() == [0, 1, 3, 5]


def test_anneal_refuses_what_would_take_too_long():
    with pytest.raises(NotApplicableError, match="lower the number of members"):
        prune_path(*pool(0, members=2000, rows=6), "anneal")
