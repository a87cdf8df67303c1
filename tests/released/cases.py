"""Calls to the released interface, whose answers at commit 2fa0378 are in samples/answers.json.

Never record the answers again: they stand for what users' programs already rely on.
"""

import gzip
import inspect
import io
import json
import pickle
import re
import sys
from contextlib import redirect_stdout, suppress
from functools import partial
from pathlib import Path
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

import ensviz
from ensviz.cli import main

SAMPLES = Path(__file__).parent / "samples"
APP = Path(ensviz.__file__).parents[1] / "app.py"
METHODS = (
    "anneal auto caruana cluster complementarity cs-fista cs-omp cs-pfp cs-sparsa eigcons "
    "eigcons-swap epic exact gasen gasen-b kappa margin mimic oo random reduce-error rse sdp "
    "unpruned"
)
COMMANDS = (
    "run iris --members 8 --json",
    "run breast-cancer --members 8 --fair --auto-size --method oo --metric macro-f1 --json",
    "run autos --members 6 --ensemble random-subspace --learner naive-bayes --seed 3 --json",
    "run autos --members 6 --learner knn --splits one --shares 2:1:1 --ratio 0.5 --json",
    "run glass --members 6 --ensemble random-forest --depth 3 --prune-on training --json",
    "run wine --members 6 --ensemble extra-trees --method eigcons --solver power --json",
    "run wine --members 4 --ensemble adaboost --learner stump --method unpruned --json",
    "run wine --members 4 --learner perceptron --method epic --method rse --json",
    "run rows.csv --target kind --members 6 --nominal grade --json",
    "inspect rows.csv --target kind --json",
)
LINKS = (
    "/?data=wine&members=8&methods=oo,epic&ratio=0.5&seed=2&show=epic&fair=0",
    "/?data=iris&members=6&methods=cs-omp&ensemble=random-subspace&learner=knn&splits=one"
    "&shares=2:1:1&metric=macro-f1&rows=pruning&kappa=outcome&spins=50&pair_error=plain&member=1"
    "&pin=oo:0.5&fair=0&present=1",
    "/?data=iris&members=6&methods=eigcons&depth=2&prune_on=training&solver=power&split=2"
    "&auto_size=1",
    "/data?data=wine&members=6",
    "/playground?view=regions&shape=xor&noise=0.2&label_noise=0.1&points=100&depth=3&members=8"
    "&ensemble=extra-trees&method=epic&seed=1",
    "/playground?view=ordering&shape=spirals&method=epic&step=3&members=8",
    "/lessons?lesson=voting&option=ionosphere&at=15&guess=skip&seed=1",
    "/study",
    "/paper",
)


def open_pickle(path):
    """Open a stored pickle, or skip the test if only another scikit-learn can open its trees."""
    contents = gzip.decompress(path.read_bytes())
    if b"sklearn.tree._tree" in contents and not sklearn.__version__.startswith("1.9."):
        pytest.skip("This pickle holds scikit-learn 1.9's own trees.")
    return pickle.loads(contents)


def table():
    """Numbers with gaps, categories, truth values and the class, `kind`."""
    return pd.read_csv(SAMPLES / "rows.csv")


def _votes():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=60)
    votes = np.where(rng.random((60, 12)) < 0.5, y[:, None], rng.integers(3, size=(60, 12)))
    labels = np.array(["ant", "bee", "cat"])
    return labels[votes], labels[y], rng.normal(size=(60, 3))


def _selection(selection):
    order = np.argsort(selection.members)
    return {"members": selection.members[order], "weights": selection.weights[order]}


def _prune(method):
    votes, y, X = _votes()
    return _selection(ensviz.prune(votes, y, method, 4, X=X, random_state=0))


def _votes_functions():
    votes, y, _ = _votes()
    kept = ensviz.prune(votes, y, "cs-omp", 0.5)
    path = ensviz.prune_path(votes, y, "oo", [2, 0.5, "auto"], random_state=0)
    return {
        "predict": kept.predict(votes),
        "path": {size: _selection(each) for size, each in path.items()},
        "standard": ensviz.kappa_error(votes, y).to_dict("list"),
        "roulette": ensviz.roulette_kappa_error(votes, y, kept, 30, 0).to_dict("list"),
    }


def _data():
    sets = ensviz.load_dataset("autos"), ensviz.read_table(SAMPLES / "rows.csv", "kind")
    return [json.loads(each.X[:8].assign(y=each.y).to_json(orient="split")) for each in sets]


def _notebook():
    settings = {"members": 6, "methods": ["epic", "cs-omp"], "ratio": 0.5, "fair": False}
    figures = ensviz.plot("wine", **settings)
    return {"compare": ensviz.compare("wine", **settings), "plot": dict.fromkeys(figures, True)}


def _estimator(name):
    X = table()
    y = X.pop("kind")
    ensemble = {
        "default": None,
        "subspaces": BaggingClassifier(n_estimators=8, max_features=0.5),
        "forest": RandomForestClassifier(8),
    }[name]
    model = ensviz.PrunedEnsembleClassifier(ensemble, "cs-omp", 4, random_state=0).fit(X, y)
    return {"members": model.members_, "weights": model.weights_, "proba": model.predict_proba(X)}


def _signatures():
    def described(function):
        parameters = inspect.signature(function).parameters.values()
        return {
            each.name: [place if each.kind is each.POSITIONAL_OR_KEYWORD else None, each.default]
            for place, each in enumerate(parameters)
            if each.default is not each.empty
        }

    names = set(ensviz.__all__) - {"METHODS", "InputError"}
    return {name: described(getattr(ensviz, name)) for name in names}


def command(*words):
    """What `ensviz` prints."""
    out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    arguments = mock.patch.object(sys, "argv", ["ensviz", *map(str, words)])
    with arguments, redirect_stdout(out), suppress(SystemExit):
        main()
    return out.buffer.getvalue().decode()


def _json(line):
    words = (SAMPLES / word if word.endswith(".csv") else word for word in line.split())
    answer = json.loads(command(*words))
    answer.get("settings", {}).pop("data", None)  # a path of this machine, for a file
    answer.pop("notes", None)
    return answer


def opened(link):
    """What a link leads to: its complaints, the URL afterwards, and the percentages on show."""
    url = urlsplit(link)
    page = AppTest.from_file(str(APP), default_timeout=300)
    page._page_hash = calc_hash(url.path.strip("/") or "prune")
    given = dict(parse_qsl(url.query))
    page.query_params.update(given)
    page.run()
    scenes = [each.proto.bytes.decode() for each in page.get("bidi_component")]
    return {
        "complaints": [each.value for each in (*page.exception, *page.error, *page.warning)],
        "url": {name: np.ravel(page.query_params.get(name))[0] for name in given},
        "shown": dict.fromkeys(re.findall(r"\d+\.\d%", json.dumps(scenes)), True),
    }


CASES = {
    **{line: partial(_json, line) for line in COMMANDS},
    **{f"prune {method}": partial(_prune, method) for method in METHODS.split()},
    **{
        f"estimator {name}": partial(_estimator, name)
        for name in ("default", "subspaces", "forest")
    },
    "votes": _votes_functions,
    "data": _data,
    "notebook": _notebook,
    "signatures": _signatures,
}


def plain(answer):
    return json.loads(json.dumps(answer, default=lambda value: value.tolist()))
