import threading
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ensviz import InputError
from ensviz._utils import progress
from ensviz.model.split_labels import describe_split
from ensviz.training import EnsembleSpec, Trainer, estimate_seconds, train_pool
from ensviz.training import pool as pool_module
from tests.training.tables import SPECS, TRAIN, awkward, numeric, spec_id

every_spec = pytest.mark.parametrize("spec", SPECS, ids=spec_id)
DATA = awkward()


@every_spec
def test_members_learn_stay_aligned_and_can_be_rebuilt(spec):
    pool = train_pool(DATA, TRAIN, spec, 6, 0)
    assert (pool.votes.shape, pool.votes.dtype) == ((120, 6), np.int16)
    assert set(pool.votes.flat) <= {0, 2, 3}
    assert (pool.votes[60:] == DATA.codes[60:, None]).mean() > 0.4
    assert np.unique(pool.votes, axis=1).shape[1] > 1
    assert (pool.nodes is not None) == spec.grows_trees
    assert (pool.weights is not None) == (spec.kind == "adaboost")
    assert (pool.seconds > 0).all()
    again = Trainer(DATA, TRAIN, spec, 0).ensemble([4, 1])
    assert_array_equal(again.outputs(DATA.X), pool.votes[:, [4, 1]])


@every_spec
def test_extending_on_threads_equals_training_from_scratch(spec, monkeypatch):
    whole = train_pool(DATA, TRAIN, spec, 7, 0)
    trained, fit = [], Trainer.fit
    monkeypatch.setattr(pool_module, "_THREADS_FROM_SECONDS", 0)
    monkeypatch.setattr(Trainer, "fit", lambda *given: trained.append(given[1]) or fit(*given))
    extended = train_pool(DATA, TRAIN, spec, 7, 0, start=whole.first(3), threads=2)
    assert train_pool(DATA, TRAIN, spec, 2, 0, start=whole).n_members == 2
    assert sorted(trained) == [3, 4, 5, 6]
    for field in ("votes", "weights", "nodes", "notes"):
        assert_array_equal(getattr(extended, field), getattr(whole, field))


@every_spec
def test_names_and_other_rows_change_nothing(spec):
    renamed = awkward(labels=tuple("1234"), colours=("A", "B", "C", "D"))
    X, y = renamed.X.copy(), renamed.y.copy()
    X.loc[100:, "weight"] = 1e9
    y.iloc[60:119] = "4"
    changed = train_pool(replace(renamed, X=X, y=y), TRAIN, spec, 2, 0)
    assert_array_equal(changed.votes[:100], train_pool(DATA, TRAIN, spec, 2, 0).votes[:100])


@every_spec
def test_two_training_rows_of_one_class(spec):
    dataset = numeric(np.arange(4.0), list("bbaa"))
    assert (train_pool(dataset, np.arange(2), spec, 2, 0).votes == 1).all()


@pytest.mark.filterwarnings("error")
def test_many_classes_on_few_rows_raise_no_warning():
    dataset = numeric(np.arange(30.0), np.arange(30) % 20)
    assert train_pool(dataset, np.arange(30), EnsembleSpec(), 2, 0).n_members == 2


def test_other_rows_and_other_seeds_get_other_bootstraps():
    twice = numeric(np.tile(np.arange(30.0), 2), np.tile(np.arange(30) % 2, 2))
    drawn = [
        tuple(Trainer(twice, rows, EnsembleSpec(learner="knn"), seed).fit(0).points.flat)
        for rows, seed in [(np.arange(30), 0), (np.arange(30, 60), 0), (np.arange(30), 1)]
    ]
    assert len(set(drawn)) == 3


def test_a_subspace_is_half_of_the_original_columns():
    ensemble = Trainer(DATA, TRAIN, EnsembleSpec("random-subspace", "knn"), 0).ensemble(range(5))
    for member in ensemble.voters:
        columns = np.unique(ensemble.schema.sources[member.features])
        assert len(columns) == 3
        assert len(member.features) == np.isin(ensemble.schema.sources, columns).sum()


def test_progress_comes_from_the_calling_thread(monkeypatch):
    monkeypatch.setattr(pool_module, "_THREADS_FROM_SECONDS", 0)
    monkeypatch.setattr(pool_module, "_BATCH_SECONDS", 1e-9)
    heard = []
    with progress.listening(lambda _, done: heard.append((threading.get_ident(), done))):
        train_pool(DATA, TRAIN, EnsembleSpec(), 5, 0, threads=2)
    assert sorted(set(heard)) == [(threading.get_ident(), done) for done in (0, 0.4, 0.8, 1)]


def holds(text, row):
    if " = " in text:
        name, category = text.split(" = ")
        return row[name] == category
    if text.endswith(" is known"):
        return not np.isnan(row[text.removesuffix(" is known")])
    name, limit = text.removesuffix(" or missing").split(" ≤ ")
    return text.endswith("missing") if np.isnan(row[name]) else row[name] <= float(limit)


@pytest.mark.parametrize("kind", ["bagging", "random-subspace", "adaboost"])
def test_following_a_described_tree_gives_its_votes(kind):
    pool = train_pool(DATA, TRAIN, EnsembleSpec(kind), 3, 0)
    ensemble = Trainer(DATA, TRAIN, EnsembleSpec(kind), 0).ensemble([2])
    (tree,) = ensemble.voters
    assert tree.n_nodes == pool.nodes[2]
    assert tree.rows[0] == tree.rows[tree.first_child < 0].sum()
    for row, vote in zip(DATA.X.to_dict("records"), pool.votes[:, 2], strict=True):
        node = 0
        while tree.first_child[node] >= 0:
            text, (yes, no) = describe_split(tree, node, ensemble.schema)
            node = yes if holds(text, row) else no
        assert tree.label[node] == vote


def test_depth_limits_the_nodes():
    assert train_pool(DATA, TRAIN, EnsembleSpec(depth=2), 5, 0).nodes.max() == 7
    assert train_pool(DATA, TRAIN, EnsembleSpec(learner="stump"), 5, 0).nodes.max() == 3


def test_the_estimate_knows_that_neighbours_cost_the_square_of_the_rows():
    large = numeric(np.zeros((100_000, 2)), np.arange(100_000) % 2)
    trees, knn = (
        estimate_seconds(large, 33_000, EnsembleSpec(learner=k), 100) for k in ("tree", "knn")
    )
    assert knn > 20 * trees > 0


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (("baging",), "did you mean 'bagging'"),
        (("bagging", "svm"), "Unknown learner"),
        (("random-forest", "knn"), "made of trees"),
        (("bagging", "knn", 3), "Only the tree"),
        (("bagging", "tree", 0), "from 1 up"),
    ],
)
def test_impossible_specs(given, message):
    with pytest.raises(InputError, match=message):
        EnsembleSpec(*given)
