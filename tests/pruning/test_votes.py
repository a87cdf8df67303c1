"""Votes, selections and the vote itself, against literal loops."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ensviz import InputError
from ensviz._utils.progress import listening
from ensviz.model.voting import vote_shares, winners
from ensviz.pruning.votes import Selection, Votes, predict_many

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)


@st.composite
def tables(draw):
    rows, members, classes = (draw(st.integers(1, most)) for most in (10, 6, 4))
    labels = st.integers(0, classes - 1)
    return draw(arrays(int, (rows, members), elements=labels)), draw(
        arrays(int, rows, elements=labels)
    )


@st.composite
def whole_weights(draw, n_members, heaviest):
    """{member: weight}. Small whole numbers tie often, and exactly."""
    members = st.integers(0, n_members - 1)
    return draw(st.dictionaries(members, st.integers(1, heaviest), min_size=1))


def as_selection(weights):
    return Selection.of(list(weights), np.array(list(weights.values())) * 0.1)


def literal_vote(row, weights):
    totals = {}
    for member, weight in weights.items():
        totals[row[member]] = totals.get(row[member], 0) + Fraction(weight)
    return min(label for label, total in totals.items() if total == max(totals.values()))


def assert_tables_match_loops(raw, y):
    votes = Votes.of(raw, y)
    n, m = raw.shape
    classes = sorted({*raw.ravel(), *y})
    assert votes.classes.tolist() == classes
    assert (votes.n_rows, votes.n_members, votes.n_classes) == (n, m, len(classes))
    assert (votes.classes[votes.codes] == raw).all()
    assert (votes.classes[votes.truth] == y).all()
    assert votes.counts.tolist() == [[list(row).count(each) for each in classes] for row in raw]
    for s in range(m):
        assert votes.errors[s] == sum(raw[i, s] != y[i] for i in range(n)) / n
        assert votes.label_shares[s].tolist() == [list(raw[:, s]).count(c) / n for c in classes]
        for t in range(m):
            assert votes.agreement[s, t] == sum(row[s] == row[t] for row in raw) / n
            both = sum(raw[i, s] != y[i] and raw[i, t] != y[i] for i in range(n))
            assert votes.common_errors[s, t] == both


@seeded
@given(tables())
def test_tables_match_loops(table):
    assert_tables_match_loops(*table)


@seeded
@given(tables(), st.sampled_from([1, 4]), st.data())
def test_every_way_to_vote_matches_exact_arithmetic(table, heaviest, data):
    raw, y = table
    votes = Votes.of(raw, y)
    path = data.draw(st.lists(whole_weights(raw.shape[1], heaviest), min_size=1, max_size=5))
    expected = [[literal_vote(row, weights) for row in raw] for weights in path]
    selections = [as_selection(weights) for weights in path]
    assert [each.predict(raw).tolist() for each in selections] == expected
    assert votes.classes[predict_many(votes, selections)].tolist() == expected


def test_small_blocks_change_nothing_and_pass_checkpoints(monkeypatch):
    rng = np.random.default_rng(0)
    raw, y = rng.integers(3, size=(23, 5)), rng.integers(3, size=23)
    monkeypatch.setattr("ensviz._utils.arrays._BLOCK_CELLS", 30)
    assert_tables_match_loops(raw, y)
    weights, heard = {0: 1, 2: 2, 3: 1}, []
    with listening(lambda *news: heard.append(news)):
        (predicted,) = predict_many(Votes.of(raw, y), [as_selection(weights)])
    assert predicted.tolist() == [literal_vote(row, weights) for row in raw]
    assert len(heard) > 1


def test_totals_carried_along_a_long_path_do_not_drift():
    rng = np.random.default_rng(1)
    raw = rng.integers(2, size=(12, 6))
    path = [dict(enumerate(rng.integers(1, 8, size=6).tolist())) for _ in range(300)]
    predicted = predict_many(Votes.of(raw), [as_selection(weights) for weights in path])
    assert predicted.tolist() == [[literal_vote(row, each) for row in raw] for each in path]


@pytest.mark.parametrize("members", [[0, 1], [1, 0]])
def test_a_tie_goes_to_the_lowest_label_whatever_the_order(members):
    assert Selection.of(members).predict([["oak", "elm"], ["elm", "oak"]]).tolist() == ["elm"] * 2
    assert Selection.of(members).predict([[10, 9], [-1, -2]]).tolist() == [9, -2]


def test_rounding_noise_does_not_decide_but_a_real_lead_does():
    shares = vote_shares(np.array([[1, 1, 0]]), np.array([0.1, 0.2, 0.3]), 2)
    assert shares[0, 1] > shares[0, 0]
    assert winners(shares).tolist() == [0]
    assert winners(np.array([[0.3, 0.3 + 1e-7]])).tolist() == [1]


@pytest.mark.parametrize("axis", [0, 1, 2, -1])
def test_winners_are_the_first_maxima_along_any_axis(axis):
    totals = np.random.default_rng(0).integers(3, size=(4, 300, 5))
    assert (winners(totals, axis) == totals.argmax(axis)).all()


def test_taking_rows_forgets_the_classes_of_the_others():
    features, own = np.arange(3.0)[:, None], np.array([3.0, 1.0])
    votes = Votes.of([["a", "b"], ["c", "c"], ["d", "b"]], ["a", "c", "b"], features, own)
    for rows in np.array([1, 2]), np.array([False, True, True]):
        part = votes.take(rows)
        assert part.classes.tolist() == ["b", "c", "d"]
        assert part.codes.tolist() == [[1, 1], [2, 0]]
        assert part.truth.tolist() == [1, 0]
        assert part.features.tolist() == [[1.0], [2.0]]
        assert part.first(2).weights.tolist() == [0.75, 0.25]


def test_votes_without_labels_say_so_when_asked_for_errors():
    votes = Votes.of(pd.DataFrame({"one": ["x", "y"], "two": ["x", "x"]}))
    assert votes.agreement.tolist() == [[1, 0.5], [0.5, 1]]
    with pytest.raises(InputError, match="y is None"):
        _ = votes.errors


def test_a_selection_keeps_its_order_and_scales_its_weights():
    selection = Selection.of([3, 0], [1, 3])
    assert len(selection) == 2
    assert selection.members.tolist() == [3, 0]
    assert selection.dense(5).tolist() == [0.75, 0, 0, 0.25, 0]
    assert not selection.equal_weights
    assert Selection.of([0, 1], [0.1 + 0.2, 0.3]).equal_weights


def test_a_selection_refuses_votes_that_lack_its_members():
    with pytest.raises(InputError, match=r"member 3.*2 columns"):
        Selection.of([3, 0]).predict([[0, 1]])
