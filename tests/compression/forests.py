"""Small fitted models, and a table with every kind of column."""

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def blobs(n=300, seed=0, classes=3, gaps=0.0):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=n)
    centres = np.random.default_rng(99).normal(size=(classes, 6))
    X = centres[y] + rng.normal(size=(n, 6))
    X[rng.random(X.shape) < gaps] = np.nan
    return X, np.array(list("abcdefghijkl"))[y]


def people(n=240, seed=0):
    rng = np.random.default_rng(seed)
    codes = rng.integers(3, size=n)

    def level():
        return np.where(rng.random(n) < 0.7, codes, rng.integers(3, size=n))

    X = pd.DataFrame(
        {
            "id": np.arange(n),
            "age (years)": np.where(rng.random(n) < 0.1, np.nan, level() * 9 + rng.random(n) * 12),
            "job": np.array([" miner", "Cook", "NA"])[level()],
            "zip": np.array(["02139", "00501", "10001"])[level()],
            "rooms": level() + 1,
            "owner": level() > 0,
        }
    )
    return X, np.array(["low", "mid", "top"])[codes]


def pipeline(forest=None):
    columns = ColumnTransformer(
        [
            ("numbers", make_pipeline(SimpleImputer(), StandardScaler()), ["age (years)"]),
            ("words", OneHotEncoder(), ["job", "zip"]),
            ("counts", make_pipeline(SimpleImputer(), OneHotEncoder()), ["rooms"]),
            ("flags", "passthrough", ["owner"]),
        ]
    )
    forest = RandomForestClassifier(20, random_state=0) if forest is None else forest
    return make_pipeline(columns, forest)


def distance(a, b):
    return ((a - b) ** 2).sum(axis=1).mean()


def nodes(forest):
    return sum(member.tree_.node_count for member in forest.estimators_)
