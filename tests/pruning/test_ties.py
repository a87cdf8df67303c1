import numpy as np
import pytest

from ensviz import prune
from ensviz.pruning.ties import lowest, ranking
from tests.pruning.literal import pool


def test_rounding_noise_decides_nothing():
    scores = np.array([0.1, 0.3, 0.1 + 0.2, 0.5])
    assert scores[2] > scores[1]
    assert ranking(scores).tolist() == [3, 1, 2, 0]
    assert lowest(-scores[:3]) == 1


@pytest.mark.parametrize(
    "method",
    [
        "eigcons",
        "eigcons-swap",
        "exact",
        "sdp",
        "oo",
        "epic",
        "kappa",
        "margin",
        "reduce-error",
        "complementarity",
        "caruana",
        "cluster",
        "anneal",
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_a_copy_is_never_kept_without_its_original(method, seed):
    votes, y = pool(seed, members=5)
    for size in 1, 3, 4, 7:
        kept = set(prune(np.tile(votes, 2), y, method, size).members)
        assert all(t - 5 in kept for t in kept if t >= 5)
