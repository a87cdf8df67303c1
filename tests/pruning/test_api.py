"""`prune` and `prune_path` as users call them: sizes, labels of any type, and bad input."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ensviz import prune, prune_path
from ensviz.model.sizes import count_for
from ensviz.pruning import get_method
from ensviz.pruning.auto_size import choose_size
from ensviz.pruning.features import feature_matrix
from ensviz.pruning.votes import Votes
from tests.pruning.literal import pool

VOTES, Y = pool(0, members=10, rows=40, classes=3)


def same(one, other):
    return one.members.tolist() == other.members.tolist() and np.allclose(
        one.weights, other.weights
    )


@pytest.mark.parametrize(
    ("size", "members", "count"),
    [
        (1, 10, 1),
        (1.0, 10, 10),
        (0.25, 10, 3),
        (0.24, 10, 2),
        (0.285, 100, 29),
        (1e-9, 10, 1),
        (np.int8(7), 2000, 7),
        (np.float32(0.35), 10, 4),
    ],
)
def test_an_int_is_a_count_and_a_float_a_share_rounded_half_up(size, members, count):
    assert count_for(size, members) == count


def test_the_default_is_eigcons_at_three_tenths():
    assert same(prune(VOTES, Y), prune(VOTES, Y, "eigcons", 3))


def test_a_path_is_keyed_by_ascending_distinct_counts():
    assert list(prune_path(VOTES, Y)) == list(range(1, 11))
    assert list(prune_path(VOTES, Y, sizes=iter([1.0, 0.3, 3, 2]))) == [2, 3, 10]
    assert list(prune_path(VOTES, Y, sizes=np.array([4, 1]))) == [1, 4]
    assert prune_path(VOTES, Y, sizes=[]) == {}


@pytest.mark.parametrize("method", ["eigcons", "cs-omp", "random"])
def test_auto_is_the_method_at_the_chosen_size(method):
    count = choose_size(get_method(method), Votes.of(VOTES, Y), 5)
    expected = prune(VOTES, Y, method, count, random_state=5)
    assert same(prune(VOTES, Y, method, "auto", random_state=5), expected)
    path = prune_path(VOTES, Y, method, ["auto", 2], random_state=5)
    assert list(path) == sorted({2, count})
    assert same(path[count], expected)


@pytest.mark.parametrize("size", [1, 0.5, "auto", 30])
def test_a_method_with_its_own_size_ignores_the_size(size):
    selection = prune(VOTES, Y, "auto", size)
    assert same(selection, prune_path(VOTES, Y, "auto")[10])
    assert list(prune_path(VOTES, Y, "auto", ["auto"])) == [len(selection)]


@pytest.mark.parametrize(
    "names",
    [
        np.array(["", "NA", "é"]),
        np.array(["a", "b", "c"], dtype=object),
        np.array([b"a", b"b", b"c"]),
        np.array([-7, 0, 2**40]),
        np.array([0.25, 0.5, 1e30]),
        np.array(["2001-01-01", "2002-01-01", "2003-01-01"], dtype="datetime64[D]"),
    ],
    ids=lambda names: str(names.dtype),
)
def test_labels_of_any_type(names):
    plain, named = prune(VOTES, Y, "cs-omp", 5), prune(names[VOTES], names[Y], "cs-omp", 5)
    assert same(plain, named)
    assert (named.predict(names[VOTES]) == names[plain.predict(VOTES)]).all()


def test_lists_frames_booleans_and_a_column_of_labels():
    plain = prune(VOTES, Y)
    assert same(prune(VOTES.tolist(), Y.tolist()), plain)
    assert same(prune(VOTES, Y[:, None].astype(float)), plain)
    frame, labels = pd.DataFrame(VOTES).astype(str), pd.Series(Y, index=Y).astype(str)
    assert same(prune(frame.astype("category"), labels.astype("category")), plain)
    assert same(prune(VOTES > 0, Y > 0), prune(np.sign(VOTES), np.sign(Y)))


@pytest.mark.parametrize("make", [int, np.random.RandomState, np.random.default_rng])
def test_any_kind_of_seed_repeats(make):
    first, again, other = (prune(VOTES, Y, "random", 8, random_state=make(s)) for s in (1, 1, 2))
    assert same(first, again)
    assert not same(first, other)


def with_features(X):
    return {"method": "rse", "X": X}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"method": "eigcon"}, "did you mean 'eigcons'"),
        ({"method": None}, "Unknown method"),
        ({"size": 0}, "from 1 to the 10 members"),
        ({"size": 11}, "from 1 to the 10 members"),
        ({"size": 0.0}, "ratio must be above 0"),
        ({"size": 1.5}, "ratio must be above 0"),
        ({"size": float("nan")}, "ratio must be above 0"),
        ({"size": True}, "a count, a share or 'auto'"),
        ({"size": "half"}, "a count, a share or 'auto'"),
        ({"size": np.array([1, 2])}, "a count, a share or 'auto'"),
        ({"y": Y[:-1]}, "40 rows but there are 39 labels"),
        ({"y": np.zeros(40)}, "one class only"),
        ({"y": None}, "needs the true labels"),
        ({"y": None, "size": "auto"}, "needs the true labels"),
        ({"y": VOTES}, "must be one column"),
        ({"y": Y.astype(str)}, "mix text and numbers"),
        ({"y": [None, *Y[1:]]}, "labels contain missing values"),
        ({"votes": np.where(VOTES, VOTES, np.nan)}, "votes contain missing values"),
        ({"votes": Y}, "must be a table"),
        ({"votes": VOTES[:, :0]}, "must be a table"),
        ({"votes": [[0, 1], [0]]}, "differ in length"),
        ({"votes": VOTES[:1], "y": Y[:1]}, "Too few rows"),
        ({"random_state": -1}, "seed must be a whole number"),
        ({"depth": 3}, "no option 'depth'"),
        ({"depth": 3, "size": "auto"}, "no option 'depth'"),
        (with_features(None), "needs the features"),
        (with_features(np.ones((39, 2))), "40 rows but X has 39"),
        (with_features(np.ones(40)), "X must be a table"),
        (with_features("data.csv"), "X must be a table"),
        (with_features(np.ones((40, 0))), "X must be a table"),
        (with_features([[1, 2], [1]]), "rows of X differ in length"),
        (with_features(np.full((40, 1), np.inf)), "Column 0 of X holds an infinite value"),
        (with_features(pd.DataFrame({"tags": [[1]] * 40})), "column 'tags' holds neither"),
        (with_features(np.ones((40, 1), dtype=complex)), "X holds neither"),
        (with_features(sparse.csr_array((40, 10**7))), "pass fewer rows or columns"),
    ],
)
def test_bad_input_gets_one_sentence_that_names_the_cause(change, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        prune(**{"votes": VOTES, "y": Y, **change})
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("sizes", [3, "auto", np.array(3)])
def test_one_size_is_not_a_list_of_sizes(sizes):
    with pytest.raises(ValueError, match="sizes must be a list"):
        prune_path(VOTES, Y, sizes=sizes)


def test_a_method_that_needs_no_features_ignores_them():
    assert same(prune(VOTES, Y, X="nonsense"), prune(VOTES, Y))


def test_nominal_columns_become_indicators_and_gaps_stay_gaps():
    frame = pd.DataFrame(
        {
            "age": pd.array([3, None, 5], dtype="Int64"),
            "tree": ["oak", None, "elm"],
            "grade": pd.Categorical([1, 2, 2]),
            "tall": [True, False, True],
        }
    )
    expected = [[3, 1, 0, 0, 1, 1], [np.nan, 0, 0, 1, 0, 0], [5, 0, 1, 1, 0, 1]]
    np.testing.assert_array_equal(feature_matrix(frame), expected)


def test_mixed_arrays_and_sparse_matrices_are_read():
    assert feature_matrix(np.array([[1.5, "a"], [2, "b"]])).tolist() == [[1.5, 1, 0], [2, 0, 1]]
    assert feature_matrix(sparse.eye_array(2)).tolist() == [[1, 0], [0, 1]]


def test_a_column_of_names_stays_narrow():
    assert feature_matrix(pd.DataFrame({"name": [f"n{i}" for i in range(500)]})).shape == (500, 64)


def test_a_frame_with_nominal_columns_reaches_the_method():
    frame = pd.DataFrame({"x": np.sin(np.arange(40)), "kind": np.array(["a", "b", "c"])[Y]})
    by_hand = np.column_stack([frame["x"], np.eye(3)[Y]])
    assert same(prune(VOTES, Y, "rse", X=frame), prune(VOTES, Y, "rse", X=by_hand))


@pytest.mark.parametrize("method", ["eigcons", "mimic"])
@pytest.mark.parametrize("kind", ["regressor", "probabilities"])
def test_numbers_that_are_no_labels_are_refused(kind, method):
    rng = np.random.default_rng(0)
    y = rng.normal(size=30) if kind == "regressor" else rng.integers(2, size=30)
    with pytest.raises(ValueError, match=r"probabilities.*regressor"):
        prune(rng.random((30, 5)), y, method)


def test_a_few_fractions_are_labels_only_if_y_has_them():
    votes = np.array([[0, 0.5, 1], [1, 1, 0.5], [0.5, 0, 0]])
    assert prune(votes, [0, 1, 0.5], "epic", 1).predict(votes).tolist() == [0, 1, 0.5]
    with pytest.raises(ValueError, match="probabilities"):
        prune(votes, [0, 1, 1])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"proba": np.ones((40, 3))}, "rows, members, classes"),
        ({"proba": np.ones((*VOTES.shape, 3))}, "sum to 1"),
        ({"proba": np.ones((*VOTES.shape, 2)) / 2}, "2 classes"),
        ({"member_weights": [1, 2]}, "positive numbers, one a member"),
    ],
)
def test_probabilities_and_weights_must_fit_the_votes(given, cause):
    with pytest.raises(ValueError, match=cause):
        prune(VOTES, Y, **given)
