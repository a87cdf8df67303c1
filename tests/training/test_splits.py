from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensviz import InputError
from ensviz.training import make_splits
from ensviz.training.splits import hold_out

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=30)
class_sizes = st.lists(st.integers(1, 60), min_size=1, max_size=6).map(lambda sizes: [60, *sizes])


def codes_of(sizes):
    return np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))


def parts(split):
    return tuple(tuple(rows) for rows in (split.train, split.prune, split.test))


@seeded
@given(class_sizes, st.integers(0, 99))
def test_equal_shares_are_the_six_orders_of_stratified_thirds(sizes, seed):
    codes = codes_of(sizes)
    splits = make_splits(codes, seed)
    thirds = parts(splits[0])
    assert {parts(split) for split in splits} == set(permutations(thirds))
    counts = [np.bincount(codes[list(rows)], minlength=len(sizes)) for rows in thirds]
    assert np.ptp(counts, axis=0).max() <= 1


@seeded
@given(class_sizes, st.tuples(*[st.integers(1, 6)] * 3))
def test_any_shares_cut_all_rows_in_proportion_with_three_trainings(sizes, shares):
    codes = codes_of(sizes)
    splits = make_splits(codes, 0, shares)
    assert [parts(split)[0] for split in splits[::2]] == [parts(split)[0] for split in splits[1::2]]
    for split in splits:
        assert sorted(sum(parts(split), ())) == list(range(len(codes)))
        for rows, share in zip(parts(split), np.divide(shares, sum(shares)), strict=True):
            assert list(rows) == sorted(rows)
            assert abs(len(rows) - share * len(codes)) < 2
            counts = np.bincount(codes[list(rows)], minlength=len(sizes))
            assert np.abs(counts - share * np.array(sizes)).max() < 4


@pytest.mark.parametrize(("shares", "count"), [((1, 1, 1), 3), ((2, 1, 1), 6)])
def test_pruning_on_training_rows_keeps_the_same_test_sets(shares, count):
    codes = codes_of([40, 21])
    tests = list(dict.fromkeys(parts(split)[2] for split in make_splits(codes, 3, shares)))
    splits = make_splits(codes, 3, shares, "training")
    assert [parts(split)[2] for split in splits] == tests
    assert len(splits) == count
    for train, prune, test in map(parts, splits):
        assert train == prune
        assert sorted(train + test) == list(range(61))


def test_the_seed_decides():
    first, again, other = (parts(make_splits(codes_of([9, 9]), seed)[0]) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("sizes", "options", "message"),
    [
        ([30], {}, "one class only"),
        ([3, 2], {}, "Too few rows"),
        ([1, 1], {}, "Too few rows"),
        ([0], {}, "Too few rows"),
        ([9, 9], {"shares": (20, 1, 1)}, "Too few rows"),
        ([9, 9], {"shares": (1, 0, 1)}, "three whole numbers"),
        ([9, 9], {"prune_on": "test"}, "Unknown"),
    ],
)
def test_bad_input(sizes, options, message):
    with pytest.raises(InputError, match=message):
        make_splits(codes_of(sizes), 0, **options)


def test_a_hold_out_is_stratified_and_leaves_every_class_to_train_on():
    codes = codes_of([60, 1, 30, 1, 1])
    train, held = hold_out(codes, 1 / 3, 0)
    assert sorted([*train, *held]) == list(range(93))
    assert set(codes[train]) == set(range(5))
    assert np.abs(np.bincount(codes[held]) - [20, 0, 10]).max() <= 1
