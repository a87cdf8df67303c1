"""The parts of the refit, each against a slow and literal version."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from sklearn.ensemble import RandomForestClassifier

import ensviz
from ensviz._utils.errors import NotApplicableError
from ensviz.compression import auto_size, blending, refit_path
from ensviz.compression.refit import leaves, reshape
from ensviz.compression.refit.draft import Draft
from ensviz.compression.refit.forest import choose_trees, error_gram, mean_values
from ensviz.compression.simplex import onto_simplex
from ensviz.compression.teacher import Teacher
from ensviz.compression.user_rows import indicator_groups
from ensviz.formats.saved import dumps
from ensviz.formats.user_model import UserModel
from ensviz.model.prediction import Walker, find_leaves, predict_values
from ensviz.model.tree import Tree
from ensviz.training import EnsembleSpec, Trainer
from tests.compression.forests import blobs, distance
from tests.training.tables import TRAIN, awkward


def taught(seed=0, n=400, **options):
    X, y = blobs(n, seed, gaps=0.15)
    forest = RandomForestClassifier(12, random_state=seed, **options).fit(X, y)
    teacher = Teacher(UserModel.of(forest).ensemble)
    return forest, teacher, teacher.narrow(blobs(n, seed + 1, gaps=0.15)[0])


def walk(draft, row, node=0):
    while draft.child[node]:
        x = row[draft.feature[node]]
        right = draft.missing_right[node] if np.isnan(x) else x > draft.threshold[node]
        node = int(draft.child[node]) + int(right)
    return node


def test_the_teacher_is_the_forest():
    forest, teacher, X = taught()
    assert_allclose(mean_values(teacher.model.trees, X, 3), forest.predict_proba(X), atol=1e-6)
    assert teacher.depth == max(member.get_depth() for member in forest)


def test_each_tree_chosen_brings_the_mean_closest():
    forest, teacher, X = taught()
    each, chosen = np.array([member.predict_proba(X) for member in forest]), []
    gram = error_gram(teacher.model, X, mean_values(teacher.model.trees, X, 3))
    for size in range(1, 6):
        rest = sorted(set(range(12)) - set(chosen))
        chosen.append(min(rest, key=lambda j: distance(each[[*chosen, j]].mean(0), each.mean(0))))
        assert_array_equal(choose_trees(gram, size), sorted(chosen))


def test_the_projection_is_the_nearest_point_of_the_simplex():
    points = np.random.default_rng(0).normal(size=(20, 5)) * 2
    for point, found in zip(points, onto_simplex(points), strict=True):
        shift = optimize.brentq(lambda t, p=point: np.maximum(p - t, 0).sum() - 1, -20, 20)
        assert_allclose(found, np.maximum(point - shift, 0), atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_the_root_moves_to_the_best_split_for_its_subtrees(seed, monkeypatch):
    monkeypatch.setattr(reshape, "_MARGIN", 0.0)
    _, teacher, X = taught(seed, max_depth=3)
    rows, wanted = reshape.Reshaper(teacher, X), mean_values(teacher.model.trees, X, 3)
    draft = Draft.of(teacher.model.trees[0])
    ends = np.array([[walk(draft, row, start) for start in (1, 2)] for row in X])
    losses = ((wanted[:, None] - draft.value[ends]) ** 2).sum(axis=2)

    def loss(feature, threshold, missing_right):
        x = X[:, feature]
        return np.where(np.where(np.isnan(x), missing_right, x > threshold), *losses.T[::-1]).sum()

    def root():
        return draft.feature[0], draft.threshold[0], draft.missing_right[0]

    tried = [(f, t, m) for f in range(6) for t in rows.edges[f] for m in (False, True)]
    best = min(loss(*split) for split in [*tried, root()])
    visit = reshape._Visit(rows, draft, draft.apply(X), wanted, np.random.default_rng(0))
    visit.move_splits(price=0)
    assert loss(*root()) == pytest.approx(best, abs=1e-3)
    assert_array_equal(visit.leaves, [walk(visit.draft, row) for row in X])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("most_splits", [0, 3, 40, 200])
def test_a_visit_keeps_its_books_and_its_allowance(seed, most_splits):
    _, teacher, X = taught(seed)
    rows, wanted = reshape.Reshaper(teacher, X), mean_values(teacher.model.trees, X, 3)
    rows.most_splits, draft = most_splits, Draft.of(teacher.model.trees[0])
    before = distance(draft.value[draft.apply(X)], wanted)
    visit = reshape._Visit(rows, draft, draft.apply(X), wanted, np.random.default_rng(0))
    visit.move_splits(price=0.05)
    visit.trade_splits(negligible=1e-3)
    assert_array_equal(visit.leaves, [walk(visit.draft, row) for row in X])
    assert len(visit.draft) <= 2 * most_splits + 1
    tree = visit.draft.finished(visit.leaves, rows.has_missing)
    assert_array_equal(find_leaves(tree, X), visit.leaves)
    assert tree.rows.min() > 0
    assert most_splits < 40 or distance(predict_values(tree, X), wanted) < before / 2


def test_a_leaf_is_cut_where_its_rows_differ_most():
    _, teacher, X = taught()
    rows = reshape.Reshaper(teacher, X)
    right = np.isnan(X[:, 4]) | (X[:, 4] > rows.edges[4, 9])
    stump = Draft.of(Tree.from_sklearn(RandomForestClassifier(1).fit(X * 0, np.arange(400) % 3)[0]))
    stump.child[0] = 0
    stump = stump.tidied()[0]
    wanted = np.eye(3, dtype=np.float32)[right * 2]
    visit = reshape._Visit(rows, stump, stump.apply(X), wanted, np.random.default_rng(0))
    visit.trade_splits(negligible=1e-3)
    assert_array_equal(visit.leaves, 1 + right)


def test_refitted_leaves_reach_the_joint_optimum(monkeypatch):
    monkeypatch.setattr(leaves, "_PASSES", 60)
    _, teacher, X = taught(max_depth=2)
    trees, target = list(teacher.model.trees)[:2], mean_values(teacher.model.trees, X, 3)
    found, ends = [find_leaves(tree, X) for tree in trees], np.cumsum([t.n_nodes for t in trees])
    start = np.vstack([tree.value for tree in trees])

    def objective(flat):
        value = flat.reshape(-1, 3)
        fit = ((value[found[0]] + value[ends[0] + found[1]] - 2 * target) ** 2).sum()
        return (fit + leaves._RIDGE * ((value - start) ** 2).sum()) / len(X)

    sums = {"type": "eq", "fun": lambda flat: flat.reshape(-1, 3).sum(axis=1) - 1}
    best = optimize.minimize(
        objective, start.ravel(), bounds=[(0, 1)] * start.size, constraints=sums, tol=1e-10
    )
    ours = np.vstack([tree.value for tree in leaves.refit_leaves(trees, X, target, 0, True)])
    assert objective(ours) == pytest.approx(best.fun, rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_neighbours_are_the_nearest(seed):
    X = np.random.default_rng(seed).normal(size=(100, 4)) * [1, 10, 100, 1000]
    near = blending.neighbours(X, np.ones(4), np.random.default_rng(0))
    scores = (X - X.mean(axis=0)) / X.std(axis=0)
    distances = ((scores[:, None] - scores) ** 2).sum(axis=2)
    assert_array_equal(near[:, :5], distances.argsort(axis=1)[:, 1:6])


def test_neighbours_among_many_rows_are_still_near():
    X = np.random.default_rng(0).random((5000, 2))
    near = blending.neighbours(X, np.ones(2), np.random.default_rng(0))
    assert np.abs(X[near] - X[:, None]).max() < 0.15


@pytest.mark.parametrize("seed", range(20))
def test_one_hot_columns_stay_together(seed):
    rng = np.random.default_rng(seed)
    chances = [0.6, 0.02, 0.3, 0.08]
    words = pd.DataFrame(rng.choice(4, (40, 4), p=chances), columns=list("abcd")).astype(str)
    table = pd.get_dummies(words, drop_first=bool(seed % 2)).assign(z=rng.random(40))
    groups = indicator_groups(table)
    for (i, a), (j, b) in combinations(enumerate(table), 2):
        assert a[0] != b[0] or groups[i] == groups[j]
    assert seed % 2 or len(set(groups)) == 5
    assert_array_equal(indicator_groups(sparse.csr_array(table.to_numpy(float))), groups)


def test_the_search_finds_the_fewest():
    for least in range(1, 38):
        assert auto_size.fewest_trees(lambda size, least=least: size >= least, 37) == least


def test_rows_held_back_spare_rare_classes():
    likeliest = np.repeat([0, 1, 2], [100, 10, 4])
    held = auto_size.hold_out(likeliest, np.random.default_rng(0))
    assert np.bincount(likeliest[held]).tolist() == [20, 2]


@pytest.mark.parametrize("learner", ["tree", "c45"])
def test_a_path_beats_the_first_trees_and_can_be_saved(learner, tmp_path):
    data = ensviz.load_dataset("autos")
    train, test = np.arange(len(data.y)) % 3 > 0, np.arange(len(data.y)) % 3 == 0
    trainer = Trainer(data, np.flatnonzero(train), EnsembleSpec("bagging", learner), 0)
    whole = trainer.ensemble(range(5, 35), soft=True)
    path = refit_path(whole, data.X[train], data.y[train], [3, 30, 1], seed=1)
    assert [len(each.voters) for each in path.values()] == list(path) == [1, 3, 30]
    assert set(path[3].members_) < set(whole.members_)
    target, matrix = whole.predict_proba(data.X[test]), whole.schema.transform(data.X[test])
    first = mean_values(whole.voters[:3], matrix, len(whole.classes_))
    proba = path[3].predict_proba(data.X[test])
    assert distance(proba, target) < 0.7 * distance(first, target)
    assert_allclose(path[30].predict_proba(data.X[test]), target)
    alone = refit_path(whole, data.X[train], data.y[train], [3], seed=1)[3]
    (tmp_path / "model").write_bytes(dumps(alone))
    assert_allclose(ensviz.load_model(tmp_path / "model").predict_proba(data.X[test]), proba)


def test_rows_are_shared_among_leaves_as_c45_shares_them():
    data = awkward()
    whole = Trainer(data, TRAIN, EnsembleSpec("bagging", "c45"), 0).ensemble(range(8), soft=True)
    X = whole.schema.transform(data.X)
    for tree, shares in zip(whole.trees, Walker(whole.trees).leaf_shares(X), strict=True):
        assert_allclose(shares @ tree.value, predict_values(tree, X), atol=1e-9)


def test_a_loaded_model_can_be_refitted(tmp_path):
    data = awkward()
    whole = Trainer(data, TRAIN, EnsembleSpec(), 0).ensemble(range(8))
    (tmp_path / "model").write_bytes(dumps(whole))
    small = refit_path(ensviz.load_model(tmp_path / "model"), data.X, sizes=[2])[2]
    soft = replace(whole, voting="soft")
    assert distance(small.predict_proba(data.X), soft.predict_proba(data.X)) < 0.05


@pytest.mark.parametrize("spec", [EnsembleSpec("adaboost"), EnsembleSpec("bagging", "knn")])
def test_what_is_no_mean_of_trees_is_refused(spec):
    data = awkward()
    with pytest.raises(NotApplicableError, match="Only trees"):
        refit_path(Trainer(data, TRAIN, spec, 0).ensemble(range(4)), data.X, sizes=[1])
