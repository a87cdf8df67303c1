import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

from ensviz.tables.cautions import MAX_CATEGORIES
from ensviz.tables.schema.schema import Schema
from tests.training.tables import TRAIN, awkward


def test_by_hand():
    train = pd.DataFrame({"n": [1, 3, np.nan], "c": ["b", "a", None], "two": ["n", "y", "y"]})
    new = pd.DataFrame({"n": [5, np.nan], "c": ["unseen", "b"], "two": ["y", "n"]})
    assert_array_equal(Schema.fit(train).transform(new), [[5, 0, 0, 1], [np.nan, 0, 1, 0]])
    scaled = Schema.fit(train, "standardised").transform(new)
    assert_array_equal(scaled, [[3, 0, 0, 0, 1], [0, 0, 1, 1, 0]])


def test_only_training_rows_shape_the_encoding():
    features = Schema.fit(awkward().X, rows=TRAIN).transform(awkward().X[115:])
    assert features.shape == (5, 8)  # three colours, not four
    assert not features[:, 1:4].any()


def test_the_commonest_categories_are_kept_within_the_caps():
    values = [f"id{number}" for number in range(3000)] + ["zebra"] * 2
    (column,) = Schema.fit(pd.DataFrame({"c": values})).columns
    assert len(column.categories) == MAX_CATEGORIES
    assert "zebra" in column.categories
    many = pd.DataFrame(dict.fromkeys(range(50), values[:100]))
    assert len(Schema.fit(many).sources) == 2000


def test_whole_number_categories_survive_a_gap():
    schema = Schema.fit(pd.DataFrame({"c": pd.Categorical([1, 2, 3])}))
    assert_array_equal(schema.transform(pd.DataFrame({"c": [2, np.nan]})), [[0, 1, 0], [0, 0, 0]])


def test_what_single_precision_cannot_hold_is_missing():
    X, notes = pd.DataFrame({"n": [1e300, -np.inf, 0.0]}), []
    assert_array_equal(Schema.fit(X).transform(X, notes), [[np.nan], [np.nan], [0]])
    assert notes == ["Read 2 infinite values in 'n' as missing."]
    assert np.isfinite(Schema.fit(X, "standardised").transform(X)).all()
