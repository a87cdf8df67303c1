"""Make up rows on which to compare a model with its saved copy, where no real rows are at hand."""

from typing import Any

import numpy as np
import pandas as pd

from ensviz.model.ensemble import Ensemble

_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 2_000, 50, 2_000_000
_MISSING_SHARE = 0.05


def probe_rows(model: Ensemble) -> Any:
    """Return a table of the model's columns, with every category and values beside its thresholds.

    Some cells are missing. The same model always gets the same rows.
    """
    schema, rng = model.schema, np.random.default_rng(0)
    n_rows = int(np.clip(_MOST_CELLS // len(schema.sources), _LEAST_ROWS, _MOST_ROWS))
    splits = [np.stack([t.feature, t.threshold])[:, ~t.is_leaf] for t in model.trees]
    features, thresholds = np.hstack([np.empty((2, 0)), *splits])
    is_finite = np.isfinite(thresholds)
    sources = schema.sources[features[is_finite].astype(int)]
    used = dict(list(pd.Series(thresholds[is_finite]).groupby(sources)))
    columns = []
    for index, column in enumerate(schema.columns):
        values: Any = rng.normal(size=n_rows)
        if column.kind == "nominal":
            values = rng.choice(np.array([*column.categories, *column.others[:1]], object), n_rows)
        elif index in used:
            values = column.origin + rng.choice(used[index], n_rows) * (1 + 1e-3 * values)
        columns.append(pd.Series(values).mask(rng.random(n_rows) < _MISSING_SHARE))
    return pd.concat(columns, axis="columns", keys=schema.names)
