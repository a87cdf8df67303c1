import re

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from ensviz.experiment import Screen, View
from ensviz.figures.data.about import credit, preview, sample_rows, shape_text, short_labels
from ensviz.figures.data.counts import balance_panel, missing_panel
from ensviz.figures.data.features import Bins, distribution_panels, rank_features
from ensviz.figures.data.projection import MAX_ROWS, class_panel, project, wrong_panel, wrong_votes
from ensviz.figures.scene import Scene
from ensviz.tables import Dataset, catalogue, load_dataset

NAN = np.nan


def made(y, **columns):
    return Dataset("made", pd.DataFrame(columns), pd.Series(y, name="class"))


def numbers_in(text):
    return [int(each.replace(",", "")) for each in re.findall(r"\d[\d,]*", text)]


def folds_of(dataset, **settings):
    return Screen.run(
        View.of(members=5, methods=("unpruned",), fair=False, **settings), dataset
    ).folds


def everything(dataset):
    names = rank_features(dataset)[:6]
    panels = [balance_panel(dataset), missing_panel(dataset), *distribution_panels(dataset, names)]
    return Scene([*panels, class_panel(dataset, project(dataset))])


def test_counts_by_hand():
    data = made([*"abbb"], p=[1, NAN, 2, 3], q=[1.0] * 4, r=pd.Categorical([None, None, "u", "v"]))
    assert numbers_in(shape_text(data)) == [4, 3, 2, 1, 2]  # rows, features by kind, classes
    balance, missing = balance_panel(data), missing_panel(data)
    assert balance.figure.data[0].y.tolist() == [1, 3]
    assert "25.0%" in balance.caption
    assert missing.figure.layout.yaxis.ticktext == ("r", "p")
    assert missing.figure.data[0].x.tolist() == [0.5, 0.25]
    assert numbers_in(missing.caption) == [2, 2]  # columns and rows


def test_distributions_match_numpy_and_pandas():
    data = load_dataset("autos")
    price, body = distribution_panels(data, ["bore", "body-style"])
    span = data.X.bore.min(), data.X.bore.max()
    crossed = pd.crosstab(data.y, data.X["body-style"])
    for label, bars, counts in zip(data.classes, price.figure.data, body.figure.data, strict=True):
        wanted = np.histogram(data.X.bore[data.y == label].dropna(), 20, span)[0]
        assert bars.y.tolist() == wanted.tolist()
        assert counts.y.tolist() == crossed.loc[label].tolist()
    assert numbers_in(price.caption) == [data.X.bore.isna().sum()]


def test_whole_numbers_fill_their_bins_evenly_and_rare_categories_share_one():
    assert set(np.bincount(Bins.of(pd.Series(np.arange(30.0))).codes)) == {2}
    bins = Bins.of(pd.Series([*map(str, range(5000)), "7", None], dtype="category"))
    assert (bins.names[0], bins.names[-1], bins.codes[-1]) == ("7", "(4,989 others)", -1)


def test_the_telling_column_comes_before_noise_with_more_bins():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    data = made(y, noise=rng.random(300), hint=1.0 * (y ^ (rng.random(300) < 0.3)))
    assert rank_features(data) == ["hint", "noise"]


def test_the_projection_is_pca_of_the_standard_scores():
    data = load_dataset("wine")
    pca, found = PCA(2), project(data)
    wanted = pca.fit_transform(StandardScaler().fit_transform(data.X))
    np.testing.assert_allclose(np.abs(found.points), np.abs(wanted), atol=0.01)
    np.testing.assert_allclose(found.shares, pca.explained_variance_ratio_, atol=1e-3)


@pytest.mark.parametrize(("prune_on", "ensembles"), [("held-out", 2), ("training", 1)])
def test_only_members_that_did_not_train_on_a_row_count(prune_on, ensembles):
    data = load_dataset("glass")
    folds = folds_of(data, prune_on=prune_on)
    wrong, asked = wrong_votes(folds, np.arange(214))
    assert set(asked) == {5 * ensembles}
    # Each ensemble has every row that it did not train on among its test rows exactly once.
    wanted = np.zeros(214)
    for fold in folds:
        rows = fold.split.test
        wanted[rows] += (fold.predictions[rows] != data.codes[rows, None]).sum(axis=1)
    assert wrong.tolist() == wanted.tolist()


def test_with_one_split_the_training_rows_have_no_colour():
    data = load_dataset("iris")
    folds = folds_of(data, splits="one")
    rings, dots = wrong_panel(data, project(data), folds).figure.data
    assert rings.customdata.tolist() == folds[0].split.train.tolist()
    assert len(dots.x) == 100


def test_a_long_table_is_sampled_and_says_so_but_counted_in_full():
    n = 200_000
    y = np.arange(n) % 2
    y[12_345] = 2
    data = made(y, p=np.random.default_rng(0).random(n), q=np.arange(n) % 9.0)
    rows = sample_rows(data, MAX_ROWS)
    assert len(set(rows)) == MAX_ROWS
    assert 12_345 in rows
    scene = everything(data)
    assert numbers_in(scene.panels[-1].caption) == [MAX_ROWS, n]
    assert sum(bars.y.sum() for bars in scene.panels[2].figure.data) == n
    assert len(scene.pack().text) < 200_000
    assert numbers_in(preview(data)[1]) == [len(preview(data)[0]), n]


@pytest.mark.parametrize(
    "columns",
    [
        {"same": [1.0] * 200},
        {"empty": [NAN] * 200, "none": pd.Categorical([None] * 200)},
        {"huge": np.linspace(-3e38, 3e38, 200), "close": 1e15 + np.arange(200)},
    ],
)
@pytest.mark.parametrize("classes", [2, 100])
def test_awkward_tables_are_drawn(columns, classes):
    data = made(np.arange(200) % classes, **columns)
    assert np.isfinite(project(data).points).all()
    assert everything(data).pack().text


def test_credit_names_the_donors_and_their_citation():
    entry = catalogue()["breast-w"]
    assert "Wolberg, Mangasarian" in credit(entry)
    assert entry.citation in credit(entry)


@pytest.mark.parametrize("longest", [12, 14, 22])
def test_long_labels_that_start_alike_stay_apart(longest):
    stem = "Acute lymphoblastic leukaemia, "
    labels = [f"{stem}{kind} cell, {age}" for kind in "BT" for age in ("adult", "child")]
    assert len(set(short_labels([*labels, stem, "well"], longest))) == 6
    assert short_labels([f"{stem}B cell", f"{stem}T cell", "a<b"], 14) == [
        "Acut…a, B cell",
        "Acut…a, T cell",
        "a&lt;b",
    ]


def test_a_column_of_dates_is_drawn_with_dates():
    dataset = made(["a", "b"] * 10, many=np.arange(20.0), few=[0.5, 31.0] * 10)
    dataset.X.attrs["ensviz"] = {"dates": {"many": None, "few": None}}
    many, few = (panel.at() for panel in distribution_panels(dataset, ["many", "few"]))
    assert many.layout.xaxis.type == "date" and many.data[0].x[1] == 86_400_000
    assert many.data[0].hovertext[1] == "1970-01-02 to 1970-01-03"
    assert few.data[0].hovertext == ("1970-01-01 12:00", "1970-02-01 00:00")
