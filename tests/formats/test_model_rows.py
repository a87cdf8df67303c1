"""A file's rows reach a user's model as its training rows did."""

from operator import methodcaller

import lightgbm
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

from ensviz import InputError, compare_models
from ensviz.formats.model_rows import read_rows_for
from ensviz.formats.user_model import UserModel
from tests.compression.forests import people, pipeline

N = 60
Y = np.arange(N) % 2


@pytest.fixture
def read(tmp_path):
    """Write a frame as CSV, and return what the model is given, and the notes."""

    def write_and_read(model, frame, options=None, **writing):
        frame.to_csv(tmp_path / "rows.csv", index=False, **writing)
        notes = []
        X, _ = read_rows_for(
            UserModel.of(model), str(tmp_path / "rows.csv"), notes, **options or {}
        )
        return X, notes

    return write_and_read


def cycled(*values, dtype=None):
    return pd.Series([values[row % len(values)] for row in range(N)], dtype=dtype)


def fitted(X, *routes):
    columns = make_column_transformer(*routes, remainder="passthrough", sparse_threshold=0)
    return make_pipeline(columns, RandomForestClassifier(2)).fit(X, Y)


def encoded(*steps):
    return make_pipeline(*steps, OneHotEncoder(handle_unknown="ignore"))


def month_of_text(table):
    return table["c"].str.slice(5, 7).to_frame()


def month_of_date(table):
    return table["c"].dt.month.to_frame()


def prefix(table):
    return table["c"].str.slice(0, 2).to_frame()


def category_codes(table):
    return table["c"].cat.codes.to_frame()


def marked(mark):
    imputer = SimpleImputer(missing_values=mark, strategy="most_frequent")
    return cycled("cook", "clerk", "cook", mark, dtype=object), encoded(imputer)


DATES = cycled("2024-01-13", "2024-07-02", "2024-11-30")
COLUMNS = {
    "float32 categories": (cycled(0.1, 0.2, 0.3, dtype="float32"), encoded()),
    "float32 made float64": (
        cycled(0.1, 0.2, 0.3, dtype="float32"),
        encoded(FunctionTransformer(methodcaller("astype", float))),
    ),
    **{f"an imputer of {mark!r}": marked(mark) for mark in ("?", "", None, "NA", "-")},
    "NA as a category behind an imputer": (
        cycled("EU", "NA", "EU", np.nan),
        encoded(SimpleImputer(strategy="most_frequent")),
    ),
    "None as a category": (cycled("a", "b", None, dtype=object), encoded()),
    "codes with leading zeros": (cycled("01", "001", "10", np.nan), encoded()),
    "codes that a step cuts": (cycled("02139", "10001"), encoded(FunctionTransformer(prefix))),
    "codes that a step makes text": (
        cycled("02139", "10001"),
        encoded(FunctionTransformer(methodcaller("astype", str))),
    ),
    "whole numbers filled with a word": (
        cycled(1, 2, 3),
        encoded(FunctionTransformer(methodcaller("astype", object)), SimpleImputer()),
    ),
    "truth values with gaps": (cycled(True, False, np.nan), encoded()),
    "dates as text": (DATES, encoded(FunctionTransformer(month_of_text))),
    "dates as dates": (pd.to_datetime(DATES), FunctionTransformer(month_of_date)),
    "the category dtype": (cycled("b", "a", dtype="category"), FunctionTransformer(category_codes)),
}


@pytest.mark.parametrize("case", COLUMNS)
@pytest.mark.parametrize("writing", [{}, {"sep": ";", "decimal": ","}], ids=["plain", "commas"])
def test_a_column_reaches_its_steps_as_it_did_in_training(case, writing, read):
    column, steps = COLUMNS[case]
    X = pd.DataFrame({"c": column, "size": np.arange(N) / 8, "weight": np.arange(N) / 4})
    model = fitted(X, (steps, ["c"]), (StandardScaler(), ["size"]))
    found, notes = read(model, X, **writing)
    assert_allclose(model[0].transform(found), model[0].transform(X))
    assert notes == []


def test_text_codes_stay_text_behind_a_second_step(read):
    X = pd.DataFrame({"income": np.arange(N) / 2, "kids": cycled("0", "1", "2", "0", "1", "3+")})
    fill = make_column_transformer(
        (SimpleImputer(), ["income"]), (SimpleImputer(strategy="most_frequent"), ["kids"])
    )
    encode = make_column_transformer((encoded(), [1]), remainder="passthrough")
    model = make_pipeline(fill, encode, RandomForestClassifier(2)).fit(X, Y)
    for rows in (X, X[X["kids"] != "3+"]):  # without 3+, pandas would give numbers
        found, notes = read(model, rows)
        assert_array_equal(model[:-1].transform(found), model[:-1].transform(rows))
        assert notes == []


def test_every_format_and_spelling_gives_the_same_rows(tmp_path):
    X, y = people()
    model = pipeline().fit(X, y)
    respelt = X.assign(job=X["job"].str.strip().str.lower(), zip=X["zip"].astype(int))
    respelt.rename(columns=str.upper).iloc[:, :0:-1].to_csv(tmp_path / "a", sep=";", decimal=",")
    X.to_excel(tmp_path / "b.xlsx", index=False)
    X.to_parquet(tmp_path / "c")
    X.to_csv(tmp_path / "d", na_rep="?")
    X.to_csv(tmp_path / "e", na_rep="-999")
    for name in ("a", "b.xlsx", "c", "d", "e"):
        options = {"missing": ["-999"]} if name == "e" else {}
        found, _ = read_rows_for(UserModel.of(model), str(tmp_path / name), [], **options)
        assert_allclose(model[0].transform(found), model[0].transform(X), atol=1e-12)


def test_several_columns_are_mended_at_once_and_unseen_categories_are_noted(read):
    X, _ = people(N)
    X = X.assign(
        job=X["job"].mask(X["id"] % 7 == 0),
        zip=X["zip"].mask(X["id"] % 5 == 0),
        c=pd.Timestamp("2024-01-13") + pd.to_timedelta(X["id"], "D"),
    )
    filled = make_pipeline(SimpleImputer(strategy="most_frequent"), OrdinalEncoder())
    model = fitted(
        X,
        (encoded(), ["job", "owner"]),
        (filled, ["zip"]),
        (FunctionTransformer(month_of_date), ["c"]),
    )
    X.loc[1, "job"] = "pilot"
    found, notes = read(model, X, date_format="%d/%m/%Y", na_rep="?")
    assert_allclose(model[0].transform(found), model[0].transform(X))
    assert len(notes) == 1
    assert "'job'" in notes[0]
    assert "'pilot'" in notes[0]


@pytest.mark.parametrize("steps", [[], [StandardScaler()]])
def test_an_infinite_cell_is_missing(steps, read):
    X = pd.DataFrame({"a": np.arange(N) / 2, "b": np.arange(N) / 4})
    model = make_pipeline(*steps, RandomForestClassifier(2)).fit(X, Y)
    X.loc[N - 1, "b"] = np.inf
    found, notes = read(model, X)
    assert_array_equal(found, X.replace(np.inf, np.nan))
    assert "'b'" in notes[0]


@pytest.mark.parametrize("steps", [[], [FunctionTransformer()]])
def test_a_booster_gets_the_categories_that_it_was_fitted_on(steps, read):
    X = pd.DataFrame({"zip": cycled("02139", "10001", "NA"), "rooms": cycled(30, 10, 20, 40)})
    X, y = X.astype("category"), X["zip"].eq("NA") | X["rooms"].eq(10)
    booster = lightgbm.LGBMClassifier(min_child_samples=2, n_estimators=5, verbose=-1, n_jobs=1)
    model = make_pipeline(*steps, booster).fit(X, y)
    rows = X[(X["zip"] != "02139") & (X["rooms"] != 20)]
    found, notes = read(model, rows)
    assert_array_equal(model.predict_proba(found), model.predict_proba(rows))
    assert notes == []
    assert read(model, rows.assign(zip=np.nan))[0]["zip"].isna().all()
    assert "'50'" in read(model, rows.assign(rooms=50))[1][0]


def test_a_heading_with_spaces_matches_the_name_that_lightgbm_gave_it(read):
    X = pd.DataFrame({"net pay": np.arange(N) / 2, "tax_rate": np.arange(N) % 7})
    model = lightgbm.LGBMRegressor(min_child_samples=2, n_estimators=3, verbose=-1, n_jobs=1)
    found, _ = read(model.fit(X, np.arange(N)), X.iloc[:, ::-1])
    assert_array_equal(found, X)
    assert compare_models(model, model, X.iloc[:, ::-1])["distance"] == 0


def test_empty_rows_are_left_out(read):
    X = pd.DataFrame({"a": np.arange(N) / 2, "b": np.arange(N) / 4})
    spaced = X.assign(y=Y).reindex([*range(30), -1, *range(30, N)])
    found, notes = read(RandomForestClassifier(2).fit(X, Y), spaced, {"target": "y"})
    assert_array_equal(found, X)
    assert not notes


class Doubled(BaseEstimator):
    def fit(self, X, y):
        return self

    def transform(self, X):
        return X[["rooms", "zip"]].assign(rooms=2 * X["rooms"])


def test_a_first_step_that_keeps_no_names_gets_the_whole_table(read):
    X, y = people()
    columns = make_column_transformer((OneHotEncoder(), ["zip"]), remainder="passthrough")
    model = make_pipeline(Doubled(), columns, RandomForestClassifier(2)).fit(X, y)
    found, _ = read(model, X)
    assert list(found) == list(X)
    assert_array_equal(model.predict_proba(found), model.predict_proba(X))


def refuse_negatives(table):
    if (table.astype(float) < 0).any(axis=None):
        raise RuntimeError("A size is negative.\nSee the manual.")
    return table


def test_a_rejection_is_one_line_that_names_its_cause(read):
    X = pd.DataFrame({"c": cycled("a", "b"), "size": np.arange(N) / 2})
    strict = fitted(X, (OneHotEncoder(), ["c"]), (FunctionTransformer(refuse_negatives), ["size"]))
    dated = fitted(X.assign(c=pd.to_datetime(DATES)), (FunctionTransformer(month_of_date), ["c"]))
    for model, rows, words in [
        (strict, X.assign(size=-1.5), "RuntimeError: A size is negative"),
        (strict, X.assign(c="z"), "'c' holds a category .* 'z'"),
        (strict, X[:0], "no rows"),
        (dated, X.assign(c="01/02/2024"), "day-first"),
        (AdaBoostClassifier().fit(X[["size"]], Y), X.assign(size=cycled(1, None)), "'size'"),
    ]:
        with pytest.raises(InputError, match=words) as refusal:
            read(model, rows)
        assert "\n" not in str(refusal.value)
