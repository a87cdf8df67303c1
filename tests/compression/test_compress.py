import pickle
import subprocess
import sys

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import ensemble as sk
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier, export_text

from ensviz import InputError, compress
from ensviz.compression.auto_size import MAX_DISTANCE
from tests.compression.forests import blobs, distance, nodes, people, pipeline

FORESTS = {
    "forest": sk.RandomForestClassifier(40, oob_score=True),
    "weighted": sk.RandomForestClassifier(40, class_weight="balanced", criterion="entropy"),
    "shallow": sk.RandomForestClassifier(40, max_depth=3),
    "extra": sk.ExtraTreesClassifier(40),
    "bagging": sk.BaggingClassifier(n_estimators=40, oob_score=True),
    "subspaces": sk.BaggingClassifier(n_estimators=40, max_features=0.7, bootstrap_features=True),
}


def fitted(name="forest", X=None, y=None):
    X, y = blobs() if X is None else (X, y)
    return clone(FORESTS[name]).set_params(random_state=0).fit(X, y)


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize("name", FORESTS)
def test_it_is_small_valid_and_closer_than_the_first_trees(name, gaps):
    (X, y), (new, _) = blobs(gaps=gaps), blobs(1000, 1, gaps=gaps)
    forest = fitted(name, X, y)
    before = pickle.dumps(forest)
    small = compress(forest, X, size=4, random_state=0)
    assert pickle.dumps(forest) == before
    assert type(small) is type(forest)
    assert small.n_estimators == len(small.estimators_) == 4
    assert nodes(small) <= nodes(forest) / 10
    assert len(pickle.dumps(small)) < len(before) / 8
    assert max(t.get_depth() for t in small) <= max(t.get_depth() for t in forest)

    proba, whole = small.predict_proba(new), forest.predict_proba(new)
    assert proba.min() >= 0
    assert_allclose(proba.sum(axis=1), 1, atol=1e-12)
    columns = getattr(forest, "estimators_features_", [slice(None)] * 4)
    first = np.mean([forest[i].predict_proba(new[:, columns[i]]) for i in range(4)], axis=0)
    assert distance(proba, whole) < 0.5 * distance(first, whole)


@pytest.mark.parametrize("name", ["forest", "bagging"])
def test_nothing_stale_is_left(name):
    X, y = blobs()
    forest = fitted(name, frame := pd.DataFrame(X, columns=list("uvwxyz")), y)
    small = compress(forest, frame, y, 3, random_state=0)
    gone = {key for key in vars(forest).keys() - vars(small).keys() if key[0] != "_"}
    assert gone == {"oob_score_", "oob_decision_function_"}
    assert not small.oob_score
    assert not hasattr(small, "estimators_samples_")
    assert_array_equal(small.feature_names_in_, list("uvwxyz"))
    assert "Classifier" in small._repr_html_()
    assert len(clone(small).fit(X, y)) == 3
    for member in small:
        tree = member.tree_
        splits = np.flatnonzero(tree.children_left >= 0)
        left, right, rows = (
            tree.children_left[splits],
            tree.children_right[splits],
            tree.n_node_samples,
        )
        assert_array_equal(rows[splits], rows[left] + rows[right])
        sums = tree.value[:, 0] * rows[:, None]
        assert_allclose(sums[splits], sums[left] + sums[right], rtol=1e-5)
        assert tree.capacity == tree.node_count == 2 * member.get_n_leaves() - 1
        assert tree.max_depth == tree.compute_node_depths().max() - 1
        assert member.feature_importances_.min() >= 0
        assert member.feature_importances_.sum() == pytest.approx(1)
        assert "class" in export_text(member)


def test_it_loads_where_ensviz_cannot_be_imported(tmp_path):
    X, y = people()
    small = compress(pipeline().fit(X, y), X, size=3, random_state=0)
    (tmp_path / "all").write_bytes(pickle.dumps((small, X, small.predict_proba(X))))
    code = (
        "import pickle, sys; sys.modules['ensviz'] = sys.modules['numba'] = None;"
        "model, X, proba = pickle.load(open('all', 'rb'));"
        "assert (model.predict_proba(X) == proba).all()"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["forest", "extra", "bagging", "subspaces"])
def test_skl2onnx_converts_it(name, classes, monkeypatch):
    to_onnx = pytest.importorskip("skl2onnx", exc_type=ImportError).to_onnx
    helper = pytest.importorskip("onnx.helper")
    make_attribute = helper.make_attribute

    def with_ints(key, value):
        """For any forest, skl2onnx lists some bools as ints, which protobuf 7 refuses."""
        return make_attribute(key, list(map(int, value)) if "tracks_true" in key else value)

    monkeypatch.setattr(helper, "make_attribute", with_ints)
    X, y = blobs(classes=classes)
    small = compress(fitted(name, X, y), X, size=3, random_state=0)
    new = blobs(500, 1, classes)[0].astype(np.float32)
    model = to_onnx(small, new[:1], options={"zipmap": False})
    labels, proba = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"X": new})
    assert_allclose(proba, small.predict_proba(new), atol=1e-5)
    assert_array_equal(labels, small.predict(new))


def test_the_seed_fixes_the_result_for_every_form_of_table():
    X, y = blobs()
    X[X < 0] = 0
    forest = fitted("forest", X, y)
    expected = compress(forest, X, size=3, random_state=5).predict_proba(X)
    for rows in (X.tolist(), np.asfortranarray(X), sparse.csc_matrix(X), pd.DataFrame(X)):
        assert_array_equal(
            compress(forest, rows, size=3, random_state=5).predict_proba(X), expected
        )
    assert (compress(forest, X, size=3, random_state=6).predict_proba(X) != expected).any()


def test_a_pipeline_takes_any_frame_and_keeps_its_steps():
    X, y = people()
    model = pipeline().fit(X, y)
    small = compress(model, X, size=0.2, random_state=0)
    assert type(small) is Pipeline
    assert (len(small[-1]), len(model[-1])) == (4, 20)
    assert small[0] is not model[0]
    untidy = X.iloc[:, :0:-1].assign(target=y).set_axis(np.zeros(len(X)))
    for rows in (untidy, pl.from_pandas(X), pa.table(X)):
        other = compress(model, rows, size=4, random_state=0)
        assert_array_equal(other.predict_proba(X), small.predict_proba(X))


def test_a_search_gives_its_best_estimator_wherever_it_stands():
    X, y = blobs()
    forest = sk.ExtraTreesClassifier(8, random_state=0)
    inside = make_pipeline(StandardScaler(), GridSearchCV(forest, {"max_depth": [1, 5]}, cv=2))
    steps = make_pipeline(StandardScaler(), "passthrough", make_pipeline(forest))
    outside = GridSearchCV(steps, {"standardscaler__with_mean": [True]}, cv=2)
    assert compress(inside.fit(X, y), X, size=2)[-1].max_depth == 5
    small = compress(outside.fit(X, y), X, size=2, random_state=0)
    assert len(small[-1][-1]) == 2
    assert (small.predict(X) == outside.predict(X)).mean() > 0.85


def test_synthetic_rows_are_possible_rows():
    X, y = people()
    X = pd.get_dummies(X, columns=["zip"]).astype({"job": "category"})
    seen = []
    spy = FunctionTransformer(lambda rows: seen.append(rows) or rows.drop(columns="job"))
    compress(make_pipeline(spy, sk.RandomForestClassifier(9)).fit(X, y), X, size=2)
    rows = pd.concat(seen)
    assert len(rows.drop_duplicates()) > 5 * len(X)
    assert rows.dtypes.equals(X.dtypes)
    assert all(rows[name].isin(X[name]).all() for name in X)
    assert (rows.filter(like="zip").sum(axis=1) == 1).all()


def test_documents():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    texts = [" ".join(f"w{i}" for i in rng.integers(30, size=8) + 12 * label) for label in y]
    model = make_pipeline(TfidfVectorizer(), sk.RandomForestClassifier(30, random_state=0))
    small = compress(model.fit(texts[:300], y[:300]), texts[:300], size=3, random_state=0)
    assert (small.predict(texts[300:]) == model.predict(texts[300:])).mean() > 0.9


def test_a_rare_class_survives():
    X, y = blobs(1000)
    X[:4], y[:4] = X[:4] / 5 + 4, "z"
    small = compress(fitted("forest", X, y), X, size=3, random_state=0)
    assert_array_equal(small.predict(X[:4] + 0.02), ["z"] * 4)


@pytest.mark.parametrize("lack", ["rows", "a class"])
def test_rows_that_show_too_little_leave_the_splits_alone(lack):
    X, y = blobs(600)
    X[y == "c"] += 3
    forest = fitted("forest", X, y)
    with pytest.warns(UserWarning, match="Only the leaves"):
        small = compress(forest, X[:20] if lack == "rows" else X[y != "c"], size=5, random_state=0)
    assert (small.predict(X[y == "c"]) == "c").mean() > 0.95


def test_monotonic_constraints_still_hold():
    X, y = blobs(classes=2)
    forest = sk.RandomForestClassifier(20, monotonic_cst=[1, 0, 0, 0, 0, 0]).fit(X, y)
    with pytest.warns(UserWarning, match="monotonic_cst"):
        small = compress(forest, X, size=4)
    for step in (0.2, 1):
        higher = X + step * np.eye(6)[0]
        assert (small.predict_proba(higher) - small.predict_proba(X))[:, 1].min() > -1e-12


def test_labels_make_a_timid_forest_surer_and_a_rash_one_less_so():
    def sureness(X, y, labels):
        small = compress(fitted("forest", X, y), X, labels, 4, random_state=0)
        return (small.predict_proba(X) ** 2).sum(axis=1).mean()

    rng = np.random.default_rng(0)
    y = rng.integers(4, size=300)
    clear = rng.normal(size=(300, 40)) + np.random.default_rng(1).normal(size=(4, 40))[y] / 1.5
    assert sureness(clear, y, y) > sureness(clear, y, None) + 0.03
    noise = rng.normal(size=(300, 2))
    assert sureness(noise, y, y) < sureness(noise, y, None) - 0.02


def test_shuffled_training_labels_do_not_pass_for_new_ones():
    X, y = blobs()
    forest = fitted("forest", X, y)
    with_labels, without = (
        compress(forest, X[::-1], labels, 3, random_state=0) for labels in (y[::-1], None)
    )
    assert_array_equal(with_labels.predict_proba(X), without.predict_proba(X))


def test_auto_stays_close_on_new_rows_and_needs_more_trees_for_a_harder_forest():
    (X, y), (new, _) = blobs(600), blobs(2000, 1)
    sizes = []
    for name in ("shallow", "forest"):
        forest = fitted(name, X, y)
        sizes.append(len(small := compress(forest, X, size="auto", random_state=0)))
        assert distance(small.predict_proba(new), forest.predict_proba(new)) < 2 * MAX_DISTANCE
    assert sizes[0] < sizes[1] < 40


def test_the_default_size_suits_a_forest_of_fewer_trees():
    X, y = blobs()
    assert len(compress(sk.RandomForestClassifier(6).fit(X, y), X)) == 6


def test_all_the_trees_are_the_forest_itself():
    X, y = blobs(gaps=0.1)
    forest = fitted("subspaces", X, y)
    assert_allclose(compress(forest, X, size=1.0).predict_proba(X), forest.predict_proba(X))


@pytest.mark.filterwarnings("ignore:Only the leaves")
def test_the_least_that_can_be_given():
    X, y = blobs()
    for rows, labels in [(X, np.zeros(300)), (np.ones((300, 1)), y), (X[:2], [True, False])]:
        forest = sk.RandomForestClassifier(5, random_state=0).fit(rows, labels)
        for given in (rows, rows[:1]):
            proba = compress(forest, given, size=1, random_state=0).predict_proba(rows)
            assert_allclose(proba.sum(axis=1), 1)


@pytest.mark.parametrize(
    "model",
    [
        sk.AdaBoostClassifier(n_estimators=2),
        sk.StackingClassifier([("tree", DecisionTreeClassifier())], cv=2),
        sk.BaggingClassifier(LogisticRegression(), 2),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_other_models_get_one_sentence(model):
    X, y = blobs(60)
    with pytest.raises(InputError, match=r"^The [^.]* cannot be compressed[^.]*\.$"):
        compress(model.fit(X, y == "a"), X, size=1)


def test_a_refusal_lists_the_models_that_are_supported():
    X, y = blobs(60)
    with pytest.raises(InputError) as raised:
        compress(LogisticRegression().fit(X, y), X, size=1)
    assert str(raised.value).endswith(
        ": RandomForest, ExtraTrees, Bagging of decision trees, GradientBoosting, "
        "HistGradientBoosting, LightGBM and XGBoost."
    )


def test_mistakes_name_their_cause():
    X, y = blobs(60)
    forest = sk.RandomForestClassifier(12).fit(X, y)
    unfitted = GridSearchCV(forest, {}, refit=False)
    for arguments, words in [
        ((clone(forest), X), "not fitted"),
        ((unfitted, X), "refit=True"),
        ((clone(forest).fit(X, np.column_stack([y, y])), X), "several outputs"),
        ((forest, X[:, :4]), "expecting 6 features"),
        ((forest, X[:0]), "0 sample"),
        ((forest, "rows.csv"), "must be a table"),
        ((forest, X, y[:5]), "each of the 60 rows"),
        ((forest, X, 5), "size=5"),
        ((forest, X, np.arange(60)), "not one of the model's classes"),
        ((forest, X, None, 13), "from 1 to the 12"),
        ((forest, X, None, "few"), "a count, a share or 'auto'"),
        ((forest, X[:9], None, "auto"), "too few"),
    ]:
        with pytest.raises(InputError, match=words):
            compress(*arguments)
