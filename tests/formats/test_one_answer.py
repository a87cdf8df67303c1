"""A pruned model gives one answer: as an estimator, loaded, from the command, and as downloaded."""

import io
import sys
import warnings
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import arff
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier

import ensviz
from ensviz import InputError, PrunedEnsembleClassifier, load_model, save_model
from ensviz.cli import main
from ensviz.experiment import Screen, View
from ensviz.reports.downloads import files

pytestmark = pytest.mark.filterwarnings("ignore:The pruned model is clearly worse")
ROWS = 90
# Each makes a column from `level`, which is 0, 1 or 2 and tells much of the class.
COLUMNS = {
    "real": lambda level, rng: (level + rng.normal(size=ROWS) / 3).round(3) * 1000.5,
    "single": lambda level, rng: (level + rng.random(ROWS)).astype("float32"),
    "count": lambda level, rng: level * 10 + rng.integers(12, size=ROWS),
    "nullable": lambda level, _: pd.array(level, dtype="Int64"),
    "truth": lambda level, _: level > 0,
    "word": lambda level, _: np.array(["oak", "Köln", "a, b"])[level],
    "spaced": lambda level, _: np.array([" miner", " clerk", " cook"])[level],
    "code": lambda level, _: np.array(["02139", "x7", "00501"])[level],
    "graded": lambda level, _: pd.Categorical(np.array([2, 10, 1])[level]),
    "day": lambda level, rng: [
        date(2020, 1, 13) + timedelta(int(days))
        for days in 40 * level + rng.integers(30, size=ROWS)
    ],
    "moment": lambda level, rng: (
        pd.Timestamp("2024-03-01") + pd.to_timedelta(level * 24 + rng.integers(20, size=ROWS), "h")
    ),
}
# These reach a model only from Python: a file's reader takes them for something simpler.
TYPED = {
    "alike": lambda level, _: np.array(["1.1", "1.10", "01.1"])[level],
    "padded": lambda level, _: np.array(["miner", " miner", "miner "])[level],
    "bytes": lambda level, _: np.array([b"red", b"green", b"blue"], dtype=object)[level],
    "zoned": lambda level, rng: (
        pd.Timestamp("2024-03-01", tz="Asia/Tokyo")
        + pd.to_timedelta(level * 20 + rng.integers(20, size=ROWS), "s")
    ),
    "lapse": lambda level, rng: pd.to_timedelta(level * 50 + rng.integers(50, size=ROWS), "min"),
}


def made(makers, seed, gaps=0.0):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(ROWS) % 3
    levels = (np.where(rng.random(ROWS) < 0.8, codes, rng.integers(3, size=ROWS)) for _ in makers)
    X = pd.DataFrame(
        {name: makers[name](level, rng) for name, level in zip(makers, levels, strict=True)}
    )
    for name in X.columns[rng.random(X.shape[1]) < 0.5] if gaps else ():
        X[name] = X[name].astype(object if X[name].dtype == bool else X[name].dtype)
        X[name] = X[name].mask(rng.random(ROWS) < gaps)
    return X, np.array(["ant", "bee", "cat"])[codes]


def some(makers, seed):
    chosen = np.random.default_rng(seed).permutation(list(makers))[:6]
    return {str(name): makers[name] for name in chosen}


def fitted(X, y, voting="hard"):
    forest = RandomForestClassifier(12, max_features=1)  # so that every column is used
    return PrunedEnsembleClassifier(forest, "unpruned", 9, random_state=0, voting=voting).fit(X, y)


@pytest.fixture
def saved(tmp_path):
    def save(classifier):
        save_model(classifier, tmp_path / "model.skops")
        return tmp_path / "model.skops"

    return save


@pytest.fixture
def command(monkeypatch, capsys):
    def predict(*arguments):
        monkeypatch.setattr(sys, "argv", ["ensviz", "predict", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert not stop.value.code, printed.err
        return pd.read_csv(io.StringIO(printed.out))["prediction"].to_numpy()

    return predict


def downloaded(path, **options):
    """The dashboard's model for an upload, and its predictions."""
    view = View.of(
        members=8, methods=["oo"], ratio=0.6, splits="one", fair=False, ensemble="random-forest"
    )
    offered = files(Screen.run(view, ensviz.read_table(path, "kind", **options)))
    model, table = (
        next(f for f in offered if f.name.endswith(end)).build()
        for end in (".skops", "predictions.csv")
    )
    path.with_suffix(".skops").write_bytes(model)
    return path.with_suffix(".skops"), pd.read_csv(io.BytesIO(table))["prediction"].to_numpy()


@pytest.mark.parametrize("seed", range(12))
def test_a_model_fitted_in_python_agrees_on_every_route(seed, saved, command, tmp_path):
    X, y = made(some(COLUMNS | TYPED, seed), seed, gaps=0.1)
    classifier = fitted(X, y, ["hard", "soft"][seed % 2])
    expected, path = classifier.predict_proba(X), saved(classifier)
    X.to_csv(tmp_path / "rows.csv", index=False)
    X.iloc[:, ::-1].to_csv(tmp_path / "semicolons.csv", sep=";", decimal=",")
    X.to_parquet(tmp_path / "rows.parquet")
    table = pa.Table.from_pandas(X)
    names = ["rows.csv", "semicolons.csv", "rows.parquet"]
    for rows in (X, table, pl.from_arrow(table), *(tmp_path / name for name in names)):
        for model in (classifier, load_model(path)):
            assert_array_equal(model.predict_proba(rows), expected)
    assert_array_equal(load_model(path).predict_proba(X.to_numpy()), expected)
    assert_array_equal(load_model(path).predict_proba(X[7:8]), expected[7:8])
    assert_array_equal(command(path, tmp_path / names[seed % 3]), classifier.predict(X))


@pytest.mark.parametrize("seed", range(9))
def test_a_downloaded_model_agrees_on_every_route(seed, command, tmp_path):
    X, y = made(some(COLUMNS, seed), seed, gaps=0.1)
    write, read = [
        ("to_csv", pd.read_csv),
        ("to_excel", pd.read_excel),
        ("to_parquet", pd.read_parquet),
    ][seed % 3]
    path = tmp_path / ["rows.csv", "rows.xlsx", "rows.parquet"][seed % 3]
    getattr(X.assign(kind=y), write)(path, index=False)
    model, on_page = downloaded(path)
    assert_array_equal(command(model, path), on_page)
    expected = load_model(model).predict_proba(path)
    for rows in (X, read(path), ensviz.read_table(path, "kind").X):
        assert_array_equal(load_model(model).predict_proba(rows), expected)


@pytest.mark.parametrize("name", COLUMNS | TYPED)
def test_each_kind_of_column_is_learnt_from(name, saved, command, tmp_path):
    makers = {name: (COLUMNS | TYPED)[name]}
    classifier, (X, y) = fitted(*made(makers, 0)), made(makers, 1)
    X.to_csv(tmp_path / "new.csv", index=False)
    assert classifier.score(X, y) > 0.55
    assert_array_equal(command(saved(classifier), tmp_path / "new.csv"), classifier.predict(X))


def test_spaces_after_commas(command, tmp_path):
    X, y = made({name: COLUMNS[name] for name in ("count", "truth", "code")}, 0)
    (path := tmp_path / "rows.csv").write_text(
        X.assign(kind=y).to_csv(index=False).replace(",", ", ")
    )
    model, on_page = downloaded(path)
    assert_array_equal(load_model(model).predict(pd.read_csv(path)), on_page)
    frame = pd.read_csv(path).drop(columns=" kind")
    save_model(classifier := fitted(frame, y), model)
    assert_array_equal(command(model, path), classifier.predict(frame))


def test_bytes_from_scipy(saved, command, tmp_path):
    X, y = made({name: COLUMNS[name] for name in ("count", "code")}, 0, gaps=0.1)
    head = "@relation r\n@attribute count numeric\n@attribute code {02139,x7,00501}\n@data\n"
    (path := tmp_path / "rows.arff").write_text(
        head + X.to_csv(index=False, header=False, na_rep="?")
    )
    records, _ = arff.loadarff(path)
    for rows in (records, pd.DataFrame(records)):
        classifier = fitted(rows, y)
        assert_array_equal(command(saved(classifier), path), classifier.predict(rows))


@pytest.mark.parametrize("write", ["to_csv", "to_parquet"])
def test_dummies(write, saved, command, tmp_path):
    X, y = made({name: COLUMNS[name] for name in ("count", "word")}, 0)
    classifier = fitted(dummies := pd.get_dummies(X), y)
    getattr(dummies, write)(tmp_path / "rows", index=False)
    assert_array_equal(command(saved(classifier), tmp_path / "rows"), classifier.predict(dummies))


@pytest.mark.parametrize("labels", [[3, 2, 1, 0], [1, 2, 3, 4]])
@pytest.mark.parametrize("as_array", [False, True])
def test_columns_labelled_by_numbers(labels, as_array, saved, command, tmp_path):
    data = ensviz.load_dataset("iris")
    X = data.X.set_axis(labels, axis="columns")
    classifier = fitted(X.to_numpy() if as_array else X, data.y)
    expected, path = classifier.predict(X.to_numpy()), saved(classifier)
    for model in (classifier, load_model(path)):
        assert_array_equal(model.predict(X), expected)
    X.to_csv(tmp_path / "rows.csv", index=False, header=not as_array)
    assert_array_equal(command(path, tmp_path / "rows.csv"), expected)


def test_unseen_categories_get_a_warning_that_names_them(saved):
    X, y = made({name: COLUMNS[name] for name in ("count", "word")}, 0)
    classifier = fitted(X, y)
    for model in (classifier, load_model(saved(classifier))):
        with pytest.warns(UserWarning, match="'word'.*never saw.*'OAK'"):
            model.predict(X.assign(word=X["word"].str.upper()))
        with warnings.catch_warnings(action="error"):
            model.predict(X.replace("oak", "elm"))


def test_a_category_that_pandas_reads_as_missing(tmp_path):
    X, y = made({"pain": lambda level, _: np.array(["None", "Mild", "Bad"])[level]}, 0)
    X.assign(kind=y).to_csv(path := tmp_path / "rows.csv", index=False)
    model, on_page = downloaded(path)
    with pytest.warns(UserWarning, match="keep_default_na=False"):
        assert_array_equal(load_model(model).predict(pd.read_csv(path)), on_page)


def trained_on(tmp_path, text):
    (tmp_path / "train.csv").write_text(text)
    return load_model(downloaded(tmp_path / "train.csv")[0])


def test_the_decimal_separator_is_remembered(tmp_path):
    rows = "".join(f"{k}.{k:03},5;high\n{k},25;low\n" for k in range(50, 90))
    model = trained_on(tmp_path, "pay;kind\n" + rows)
    assert model.predict(io.BytesIO(b"pay\n85.000\n")).tolist() == ["high"]
    assert model.predict(io.BytesIO(b"pay\n85.000\n70.5\n")).tolist() == ["low", "low"]
    # Cells that hold numbers, among text or in formats with one separator, are not in doubt.
    assert model.predict(pd.DataFrame({"pay": [85.125, "85.125"]})).tolist() == ["low", "high"]
    pd.DataFrame({"pay": [85.125]}).to_excel(tmp_path / "new.xlsx", index=False)
    for rows in (
        tmp_path / "new.xlsx",
        io.BytesIO(b"@relation r\n@attribute pay real\n@data\n85.125\n"),
    ):
        assert model.predict(rows).tolist() == ["low"]


def test_the_order_of_day_and_month_is_remembered(tmp_path):
    rows = "".join(f"{day:02}/02/2024,early\n{day:02}/11/2024,late\n" for day in range(1, 29))
    model = trained_on(tmp_path, "when,kind\n" + rows)
    assert model.predict(io.BytesIO(b"when\n11/02/2024\n02/11/2024\n")).tolist() == [
        "early",
        "late",
    ]


def test_serial_numbers_in_place_of_dates_get_a_warning():
    classifier = fitted(*made({"day": COLUMNS["day"]}, 0))
    with pytest.warns(UserWarning, match="'day' holds numbers where the model learnt dates"):
        classifier.predict(pd.DataFrame({"day": [43850, 43900]}))


@pytest.mark.filterwarnings("error")
def test_the_days_that_our_reader_gives_get_none():
    X, y = made({name: COLUMNS[name] for name in ("day", "word")}, 0)
    data = ensviz.read_table(io.BytesIO(X.assign(kind=y).to_csv(index=False).encode()), "kind")
    classifier = fitted(data.X, data.y)
    assert_array_equal(classifier.predict(data.X.iloc[:9]), classifier.predict(X[:9]))


@pytest.mark.parametrize("header", ["count,real\n", ""])
def test_a_word_among_numbers_costs_no_row(header):
    classifier = fitted(*made({name: COLUMNS[name] for name in ("count", "real")}, 0))
    with pytest.warns(UserWarning, match="'count' as missing.*'unknown'"):
        predicted = classifier.predict(
            io.BytesIO(f"{header}unknown,5\n25,2000\n14,1000\n".encode())
        )
    rows = pd.DataFrame({"count": [np.nan, 25, 14], "real": [5, 2000, 1000]})
    assert_array_equal(predicted, classifier.predict(rows))


def test_sparse_rows(saved):
    data = ensviz.load_dataset("iris")
    dense = data.X.to_numpy() * (data.X.to_numpy() > 1.4)
    wide = sparse.csr_array(dense)
    wide.indices, wide.indptr = wide.indices.astype("int64"), wide.indptr.astype("int64")
    classifier = PrunedEnsembleClassifier(BaggingClassifier(max_features=3), size=4).fit(
        wide, data.y
    )
    with_gap = sparse.csr_array(np.where(dense > 7, np.nan, dense))
    for model in (classifier, load_model(saved(classifier))):
        for rows in (wide, sparse.coo_matrix(dense), sparse.csc_array(dense)):
            assert_array_equal(model.predict_proba(rows), classifier.predict_proba(dense))
        with pytest.raises(InputError, match="contains NaN"):
            model.predict(with_gap)


@pytest.mark.parametrize("convert", [pa.Table.from_pandas, pl.from_pandas])
def test_other_libraries_tables_train_the_same_model(convert):
    X, y = made(COLUMNS, 0)
    X["graded"] = X["graded"].cat.rename_categories(str)  # Polars has no categories of numbers
    assert_array_equal(fitted(convert(X), y).predict_proba(X), fitted(X, y).predict_proba(X))


def test_a_file_trains_the_same_model_as_its_table(tmp_path):
    X, y = made(some(COLUMNS, 0), 0)
    X.assign(kind=y).to_csv(path := tmp_path / "rows.csv", index=False)
    data = ensviz.read_table(path, "kind")
    assert_array_equal(
        fitted(path, "kind").predict_proba(path), fitted(data.X, y).predict_proba(data.X)
    )


def test_a_number_that_marks_a_missing_value_does_so_in_a_frame_too(tmp_path):
    rng = np.random.default_rng(0)
    size = rng.integers(100, size=200)
    table = pd.DataFrame({"size": np.where(size % 5, size, -999), "kind": size > 30})
    table.to_csv(tmp_path / "rows.csv", index=False)
    data = ensviz.read_table(tmp_path / "rows.csv", "kind", missing=["-999"])
    model = ensviz.PrunedEnsembleClassifier(random_state=0).fit(data.X, data.y)
    assert data.X["size"].isna().any()
    assert (model.predict_proba(table[["size"]]) == model.predict_proba(data.X)).all()
