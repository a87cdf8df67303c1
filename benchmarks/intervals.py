"""Measure how often the 95% intervals of `compare_models` hold the true change.

Run with `python -m benchmarks.intervals`. A large and a small model are fitted to each generated
problem. Their scores on 200,000 fresh rows are the truth, and each trial samples those rows.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)

from ensviz.evaluation.changes import compare_predictions
from ensviz.formats.user_model import UserModel
from ensviz.formats.verification import Predictions

TRAINING_ROWS, FRESH_ROWS, TRIALS = 3000, 200_000, 1000
TEST_ROWS = (100, 500, 2000)


def problems() -> dict[str, tuple[Any, Any, Any, Any]]:
    """Return each problem's rows, targets, and its two unfitted models."""
    n = TRAINING_ROWS + FRESH_ROWS

    def classes(**options: Any) -> Any:
        return make_classification(n, 10, n_informative=6, random_state=0, **options)

    def forests(kind: Any) -> tuple[Any, Any]:
        return kind(50, random_state=0), kind(10, max_leaf_nodes=60, random_state=1)

    boosted = (HistGradientBoostingClassifier(max_iter=count) for count in (60, 25))
    return {
        "two classes": (*classes(), *forests(RandomForestClassifier)),
        "two classes, boosted": (*classes(), *boosted),
        "a class of 3%": (*classes(weights=[0.975]), *forests(RandomForestClassifier)),
        "four classes": (*classes(n_classes=4), *forests(RandomForestClassifier)),
        "regression": (
            *make_friedman1(n, noise=1, random_state=0),
            *forests(RandomForestRegressor),
        ),
    }


def changes(found: dict[str, Any]) -> dict[str, Any]:
    """Return each overall score's change, and those of the last class."""
    last = next(reversed(found["classes"].values()), {})
    return found["scores"] | {key: last.get(key) for key in ("recall", "average_precision")}


def coverage(X: Any, y: Any, large: Any, small: Any) -> dict[int, dict[str, float]]:
    """Return, by test rows and score, the share of the intervals given that hold the truth."""
    models = [UserModel.of(m.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])) for m in (large, small)]
    values, truth = [model.predict(X[TRAINING_ROWS:]).values for model in models], y[TRAINING_ROWS:]

    def compare(rows: Any) -> dict[str, Any]:
        before, after = (Predictions(each[rows]) for each in values)
        return changes(compare_predictions(before, after, models[0].classes, truth[rows]))

    true, rng, table = compare(slice(None)), np.random.default_rng(0), {}
    for n_rows in TEST_ROWS:
        hits = defaultdict(list)
        for _ in range(TRIALS):
            for key, each in compare(rng.integers(FRESH_ROWS, size=n_rows)).items():
                if each and true[key] and each["change_low"] is not None:
                    hits[key].append(
                        each["change_low"] <= true[key]["change"] <= each["change_high"]
                    )
        table[n_rows] = {
            key: float(np.mean(each)) for key, each in hits.items() if len(each) >= 100
        }
    return table


def main() -> None:
    rows = {
        (name, n_rows): shares
        for name, problem in problems().items()
        for n_rows, shares in coverage(*problem).items()
    }
    print((100 * pd.DataFrame(rows).T).round(1).to_string(na_rep=""))


if __name__ == "__main__":
    main()
