import numpy as np
import pytest
from scipy import sparse

from ensviz.evaluation.held_out import hold_back, row_keys


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix])
def test_only_copies_of_a_row_share_its_key(container):
    rows = [[0.1, 0.0], [float(np.float32(0.1)), -0.0], [0.0, 0.1], [0.1, 1.0], [0.0, 0.0]]
    keys = row_keys(container(rows))
    assert keys[0] == keys[1]
    assert len(set(keys)) == 4


def test_repeated_rows_stay_on_one_side():
    keys = np.random.default_rng(0).permutation(np.arange(40).repeat(20))
    is_held = hold_back(keys, 0)
    assert is_held.sum() == 160
    assert not set(keys[is_held]) & set(keys[~is_held])
    assert hold_back(np.arange(50_000), 0).sum() == 2000
