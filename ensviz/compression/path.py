"""Refit an `Ensemble` at several sizes, for the dashboard's `refit` method."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ensviz._utils.errors import NotApplicableError
from ensviz._utils.progress import stage
from ensviz.compression.compressor import Compressor
from ensviz.compression.rows import Rows, read_labels
from ensviz.model import Ensemble
from ensviz.model.sizes import count_for


def refit_path(
    ensemble: Ensemble,
    X: Any,
    y: Any = None,
    sizes: Iterable[int] = (10,),
    seed: int = 0,
    *,
    only_choose: bool = False,
) -> dict[int, Ensemble]:
    """Return, for each size, that many trees whose soft vote is close to the whole ensemble's.

    X holds rows like those to be predicted, as `Rows` or in any form that the ensemble takes, and
    y their labels. A result does not depend on the other sizes, and its `members_` are the trees
    that it started from. With `only_choose`, no tree is changed.
    """
    model = replace(ensemble, voting="soft").to_tree_ensemble()
    if ensemble.voting == "samme" or np.ptp(ensemble.weights_) > 1e-12:
        raise NotApplicableError(
            "Only trees that count equally can be refitted, so not AdaBoost's."
        )
    counts = sorted({count_for(size, len(model.trees)) for size in sizes})
    rows = X if isinstance(X, Rows) else Rows(ensemble.schema.transform(X), ensemble.schema.sources)
    labels = read_labels(y, ensemble.classes_, rows.matrix.shape[0])
    compressor = Compressor(model, rows, seed, labels, thorough=False, only_choose=only_choose)
    path = {}
    for done, count in enumerate(counts):
        with stage("Refitting trees", done, len(counts)):
            indices, small = compressor.to_size(count)
        path[count] = replace(
            ensemble,
            voters=tuple(small.trees),
            members_=ensemble.members_[indices],
            weights_=np.full(count, 1 / count),
            voting="soft",
        )
    return path
