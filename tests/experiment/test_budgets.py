"""The view of budgets: its numbers against independent ones, and the models that it hands over."""

import io
import pickle
from dataclasses import replace
from functools import cache

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble as sk
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import FixedThresholdClassifier

import ensviz
from ensviz import InputError
from ensviz._utils.cache import Cache
from ensviz.dashboard.served import read_served
from ensviz.experiment import View
from ensviz.experiment.budgets import retraining
from ensviz.experiment.budgets.applicability import fitted_to
from ensviz.experiment.budgets.final import at_full_effort, final_model, shipment_of
from ensviz.experiment.budgets.scoring import rehearsal_of
from ensviz.experiment.budgets.screen import BudgetScreen
from ensviz.experiment.budgets.summary import headline, readable_columns, warnings_on
from ensviz.experiment.budgets.trials import Candidate, Trial, Trials
from ensviz.experiment.shipping import Sample, ship
from ensviz.experiment.viewing.pins import Pin
from ensviz.figures.budgets import budget_scene
from ensviz.formats.model_files import ONNX, load_model_file
from ensviz.formats.onnx.writer import has_onnx
from ensviz.reports import budget_downloads
from ensviz.tables import shared_dataset


def screen_of(data, /, **settings):
    view = fitted_to(View.of(**{"mode": "ship", "members": 20, "max_bytes": 0} | settings), data)
    return BudgetScreen.run(view, Trials(view.experiment, data, Cache()))


@cache
def bundled(name):
    return screen_of(shared_dataset(name), data=name)


def test_the_full_model_is_the_one_that_compare_scores():
    wanted = ensviz.compare("glass", mode="ship", members=20, methods=["unpruned"])
    assert bundled("glass").full.score == pytest.approx(wanted["full_error"])


@pytest.mark.parametrize("name", ["glass", "concrete"])
def test_each_model_fits_its_budget_and_every_row_is_tested_once(name):
    screen = bundled(name)
    for trial in screen.trials:
        for models in (trial.compressed, trial.retrained):
            assert models and all(each.n_bytes <= budget for budget, each in models.items())
    tested = screen.changes(screen.budget).tested
    assert sorted(tested) == list(range(len(screen.dataset.y)))
    assert screen.compressed(screen.budgets[0]).n_leaves < screen.full.n_leaves / 20


def test_the_curve_of_a_forest_with_several_classes_spends_each_budget():
    screen = screen_of(shared_dataset("vehicle"), members=50, splits="one")
    assert min(screen.compressed(each).n_bytes / each for each in screen.budgets) > 0.9


def test_a_regression_is_scored_as_scikit_learn_would():
    screen, y = bundled("concrete"), shared_dataset("concrete").y
    budget = screen.budgets[-1]
    for outcome, part in (
        (screen.compressed(budget), "compressed"),
        (screen.retrained(budget), "retrained"),
    ):
        each = [r2_score(y[t.test], getattr(t, part)[budget].values) for t in screen.trials]
        assert outcome.score == pytest.approx(np.mean(each)) and outcome.score > 0.8
        assert outcome.change == pytest.approx(outcome.score - screen.full.score)


def test_the_headline_the_table_the_charts_and_the_file_agree():
    screen = bundled("glass")
    scene, table = budget_scene(screen), readable_columns(screen)
    curve = pd.read_csv(io.BytesIO(budget_downloads.files(screen)[1][0].write(screen)))
    errors = curve[curve["model"] == "compressed"]["error"]
    confusion = next(each for each in scene.panels if each.id == "confusion-after")
    for step, error in enumerate(errors):
        assert f"error {error:.1%}," in scene.headlines[step]
        assert table["Test error"][step] == f"{error:.1%}"
        counts = np.array(confusion.at(step).data[0].text, int)
        assert 1 - counts.trace() / counts.sum() == pytest.approx(error, abs=0.002)


def test_the_headline_mentions_retraining_unless_that_is_clearly_worse():
    screen = bundled("concrete")
    for budget in screen.budgets:
        rival, words = screen.retrained(budget, True), headline(screen, budget)
        assert ("Retraining does better" in words) == bool(rival and rival.change > rival.margin)
        assert ("Retraining" in words) == bool(rival and rival.change >= -rival.margin)


def test_the_first_splits_test_rows_choose_nothing():
    data, first = shared_dataset("concrete"), bundled("concrete")
    X, test = data.X.copy(), first.trials[0].test
    X.iloc[test] = X.iloc[test[::-1]].to_numpy()
    other = screen_of(ensviz.Dataset("other", X, data.y, is_regression=True), splits="one")
    for part in ("compressed", "retrained"):
        for budget, model in getattr(first.trials[0], part).items():
            assert getattr(other.trials[0], part)[budget].values[::-1] == pytest.approx(
                model.values
            )
    for budget, model in first.rehearsal.compressed.items():
        assert (other.rehearsal.compressed[budget].values == model.values).all()


def test_a_tolerance_in_the_targets_units_does_not_depend_on_their_scale():
    screen = bundled("concrete")
    rmse = replace(screen, view=screen.view.replaced(metric="rmse", tolerance=0.5))
    found = rmse.compressed(rmse.recommended)
    assert screen.budgets[0] < rmse.recommended < screen.budgets[-1]
    assert 0.1 < found.change / rmse.full.score < 0.6


@pytest.mark.parametrize(("wrong_after", "expected"), [(0.2, 1000), (0.3, None), (0.4, None)])
def test_a_model_that_disagrees_is_recommended_only_if_clearly_no_worse(wrong_after, expected):
    rng, y = np.random.default_rng(0), np.arange(2000) % 2

    def model(share_wrong):
        predicted = y ^ rng.permutation(np.arange(2000) < 2000 * share_wrong)
        return Candidate(1000, 1, 2, np.eye(2)[predicted] * 0.8 + 0.1, predicted)

    trial = Trial(np.arange(2000), model(0.3), {1000: model(wrong_after)}, {}, (), ())
    data = ensviz.Dataset("coins", pd.DataFrame({"x": y}), pd.Series(y).astype(str))
    assert rehearsal_of(trial, data, "error", 0).size_within(0.01) == expected


def test_the_report_has_no_interval_where_the_page_has_too_few_groups():
    data = shared_dataset("iris")
    grouped = replace(data, groups=np.arange(150) % 6)
    screen = screen_of(grouped, members=40, splits="one")
    evidence = shipment_of(screen).evidence
    changes = [*evidence["scores"].values(), *(c["recall"] for c in evidence["classes"].values())]
    assert {each["change_low"] for each in changes} == {None}


def test_a_tree_that_is_cut_back_is_the_one_that_would_have_stopped_there():
    data = shared_dataset("concrete")
    X, y = data.X.to_numpy(), data.y.to_numpy()
    large, small = (
        sk.RandomForestRegressor(1, max_leaf_nodes=count, random_state=0).fit(X, y)
        for count in (60, 13)
    )
    tree = large[0].tree_
    found = tree.value[retraining._cut_back(tree, 13)[large.apply(X)[:, 0]], 0, 0]
    assert found == pytest.approx(small.predict(X))


def test_a_budget_of_ones_own_is_added_and_an_impossible_one_is_explained():
    source = bundled("glass").source
    own = BudgetScreen.run(bundled("glass").view.replaced(max_bytes=12_345), source)
    assert (own.budget, warnings_on(own)) == (12_345, [])
    assert 11_000 < own.compressed(12_345).n_bytes <= 12_345
    tiny = BudgetScreen.run(own.view.replaced(max_bytes=300), source)
    assert (
        tiny.budget == tiny.budgets[0] and "no useful model fits in 0.3 kB" in warnings_on(tiny)[0]
    )


def test_a_forest_of_skewed_classes_does_not_shrink_to_a_constant():
    # On these rows, rounding once made a split with an empty side look best at every root.
    data = shared_dataset("anneal")
    trial = Trials(View().experiment, data, Cache()).trial(0)
    for model in trial.compressed.values():
        assert np.mean(model.predicted != data.codes[trial.test]) < 0.05


def untidy_file(path, is_regression):
    rng = np.random.default_rng(0)
    price, town = rng.random(300) * 5000, rng.choice(["Bath ", "Ely", "York"], 300)
    age = np.where(rng.random(300) < 0.1, np.nan, rng.integers(70, size=300))
    score = price / 1000 + 3 * (town == "Ely") + rng.normal(0, 0.3, 300)
    table = {"price": [f"${each:,.2f}" for each in price], "town": town, "age ": age}
    table["cost"] = rng.random(300)
    table["y"] = score if is_regression else np.where(score > 3.5, "high", "low")
    pd.DataFrame(table).to_csv(path, index=False)
    return read_served(str(path), None, (), target="y").dataset


@pytest.mark.parametrize(
    ("ensemble", "is_regression"),
    [("gradient-boosting", False), ("random-forest", False), ("random-subspace", True)],
)
def test_the_final_model_fits_and_takes_the_users_own_file(ensemble, is_regression, tmp_path):
    data = untidy_file(tmp_path / "rows.csv", is_regression)
    screen = screen_of(data, ensemble=ensemble, splits="one", max_bytes=20_000)
    final, table = final_model(screen.source, 20_000), pd.read_csv(tmp_path / "rows.csv")
    assert len(final.contents) <= 20_000 and b"ensviz" not in final.contents
    model = pickle.loads(final.contents)
    assert model.score(table.drop(columns="y"), table["y"]) > (0.6 if is_regression else 0.9)
    if has_onnx():
        found = ONNX.load(final.onnx, None).predict(table).values
        wanted = getattr(model, "predict_proba", model.predict)(table.drop(columns="y"))
        assert found == pytest.approx(wanted.reshape(300, -1), abs=1e-4)


def served(model, name, tmp_path, ending=".joblib"):
    data, path = ensviz.load_dataset(name), tmp_path / f"model{ending}"
    model.fit(data.X[::2], data.y[::2])
    joblib.dump(model, path) if ending == ".joblib" else model.booster_.save_model(path)
    data.X.assign(answer=data.y)[1::2].to_csv(tmp_path / "rows.csv", index=False)
    found = read_served(str(tmp_path / "rows.csv"), str(path), ())
    return BudgetScreen.run(found.view, Trials(found.view.experiment, found.dataset, Cache()))


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (
            FixedThresholdClassifier(sk.RandomForestClassifier(20, random_state=0), threshold=0.2),
            "breast-cancer",
        ),
        (sk.RandomForestRegressor(12, random_state=0, monotonic_cst=[1] + [0] * 7), "concrete"),
        (
            TransformedTargetRegressor(
                sk.GradientBoostingRegressor(random_state=0), func=np.log, inverse_func=np.exp
            ),
            "concrete",
        ),
    ],
)
def test_a_served_model_that_cannot_be_pruned_is_scored_by_its_own_predictions(
    model, name, tmp_path
):
    screen, data = served(model, name, tmp_path), ensviz.load_dataset(name)
    changes, own = screen.changes(screen.budget), model.predict(data.X[1::2])
    if data.is_regression:
        assert changes.values[0, :, 0] == pytest.approx(own[changes.tested])
        assert screen.compressed(screen.budgets[-1]).score > 0.5
    else:
        assert (changes.labels[changes.predicted[0]] == own[changes.tested]).all()
    assert screen.view.mode == "ship"


def test_a_served_booster_comes_back_as_the_command_writes_it_with_evidence(tmp_path):
    lightgbm = pytest.importorskip("lightgbm")
    screen = served(lightgbm.LGBMRegressor(verbose=-1, n_jobs=1), "airfoil", tmp_path, ".txt")
    shipment, file = shipment_of(screen), budget_downloads.files(screen)[0][0]
    assert file.name.endswith(".txt") and file.write(screen) == shipment.contents
    (path := tmp_path / "small.txt").write_bytes(shipment.contents)
    data = screen.dataset

    by_command = ship(
        data.user_model.model,
        Sample(data.given, data.y.to_numpy()),
        ".txt",
        max_bytes=screen.budget,
    )
    assert by_command.contents == shipment.contents
    assert r2_score(data.y, load_model_file(path).predict(data.X)) > 0.8
    score = at_full_effort(screen).compressed(screen.budget).score
    assert shipment.evidence["scores"]["r2"]["after"] == score
    assert b"made from all the rows" in budget_downloads.files(screen)[0][-1].write(screen)


def test_only_what_applies_is_kept_in_a_view():
    glass, concrete = shared_dataset("glass"), shared_dataset("concrete")
    paper = View.of(ensemble="adaboost", metric="auc")
    assert fitted_to(paper, glass) is paper
    found = fitted_to(paper, concrete)
    assert (found.mode, found.metric, found.experiment.ensemble) == ("ship", "r2", "bagging")
    assert fitted_to(found.replaced(learner="c45"), glass).max_bytes is None
    assert fitted_to(View.of(ensemble="gradient-boosting"), glass).mode == "ship"


@pytest.mark.parametrize(
    "settings", [{"max_bytes": 9000}, {"metric": "rmse"}, {"ensemble": "gradient-boosting"}]
)
def test_compare_refuses_what_only_the_view_of_budgets_has(settings):
    with pytest.raises(InputError, match="compress"):
        ensviz.compare("iris", **settings)


@pytest.mark.parametrize("settings", [{"metric": "rmse"}, {"ensemble": "gradient-boosting"}])
def test_a_study_refuses_those_before_it_starts(settings, tmp_path):
    with pytest.raises(InputError, match=r"rmse|do not vote"):
        ensviz.run_study(["iris"], out=tmp_path / "study", **settings)
    assert not (tmp_path / "study").exists()


def test_a_pinned_budget_survives_its_link():
    pin = Pin.at_budget(
        View.of(data="concrete", ensemble="gradient-boosting", seed=3), 20_000, "ab"
    )
    assert Pin.parse(str(pin)) == pin and pin.view.max_bytes == 20_000
