"""Work out who pays for pruning: which classes, rows and features change from the full ensemble."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.lazy import cached_property
from ensviz.evaluation.changes import compare_predictions
from ensviz.evaluation.scores import confusion_matrices
from ensviz.experiment.fold import Fold
from ensviz.experiment.paths import Curve
from ensviz.experiment.viewing.screen import Screen
from ensviz.experiment.viewing.summary import kept_text
from ensviz.formats.verification import Predictions
from ensviz.pruning import Method
from ensviz.pruning.votes import Selection
from ensviz.tables.dataset import with_dates
from ensviz.training.pool import split_counts


def recall_by_class(screen: Screen, curve: Curve) -> dict[str, float]:
    """Return each class's recall at the view's size, averaged over the splits that test it."""
    labels, confusions = screen.fold.labels, []
    for index, fold in enumerate(screen.folds):
        rows = fold.split.test
        (predicted,) = fold.predictions_of([curve.selection(index, screen.view.size)], rows)
        confusions.append(confusion_matrices(predicted[None], fold.truth[rows], len(labels))[0])
    tested, right = np.sum(confusions, axis=2), np.einsum("sii->si", confusions)
    sums, counts = (right / np.maximum(tested, 1)).sum(axis=0), (tested > 0).sum(axis=0)
    return {str(labels[code]): float(sums[code] / counts[code]) for code in counts.nonzero()[0]}


@dataclass(frozen=True, eq=False)
class Changes:
    """Compare the selection in focus with the full ensemble, on the displayed split's test rows."""

    fold: Fold
    selection: Selection
    full: Floats  # (test rows, classes) probabilities
    pruned: Floats

    @classmethod
    def of(cls, screen: Screen, method: str) -> Self:
        """Predict with the full ensemble, and with `method`'s selection at the view's size."""
        fold, selection = screen.fold, screen.selection(method)
        ((full,), (pruned,)) = (
            fold.shares([each], fold.split.test) for each in (fold.whole, selection)
        )
        return cls(fold, selection, full, pruned)

    @cached_property
    def comparison(self) -> dict[str, Any]:
        """Return the result of `compare_predictions`, in which "before" is the full ensemble."""
        truth, labels = self.fold.truth[self.fold.split.test], self.fold.labels
        return compare_predictions(Predictions(self.full), Predictions(self.pruned), labels, truth)

    def rows(self) -> pd.DataFrame:
        """Return the test rows that pruning spoils, and then those it mends, with their values."""
        fold, data = self.fold, self.fold.dataset
        full, pruned = self.full.argmax(axis=1), self.pruned.argmax(axis=1)
        was_right, is_right = (each == fold.truth[fold.split.test] for each in (full, pruned))
        at = np.flatnonzero(was_right != is_right)
        at = at[np.argsort(is_right[at], kind="stable")]
        rows: Ints = fold.split.test[at]
        ours = {
            "row": rows if data.row_numbers is None else data.row_numbers[rows],
            "effect": np.where(is_right[at], "mended", "spoiled"),
            "class": fold.labels[fold.truth[rows]],
            "full_prediction": fold.labels[full[at]],
            "prediction": fold.labels[pruned[at]],
        }
        if data.ids is not None:
            ours["id"] = data.ids.to_numpy()[rows]
        values = with_dates(data.X.iloc[rows]).reset_index(drop=True)
        clashes = {name: f"{name} (feature)" for name in ours}
        return pd.concat([pd.DataFrame(ours), values.rename(columns=clashes)], axis="columns")

    @cached_property
    def feature_use(self) -> pd.DataFrame | None:
        """Return how many splits use each feature, in the columns "full" and "pruned".

        The features that the full ensemble uses most come first. It is None unless the members are
        trees.
        """
        pool, refitted = self.fold.pool, self.selection.refitted
        if pool is None or pool.splits is None:
            return None
        kept = split_counts(refitted) if refitted else pool.splits[self.selection.members]
        counts = {"full": pool.splits.sum(axis=0), "pruned": kept.sum(axis=0)}
        table = pd.DataFrame(counts, index=list(pool.columns))
        return table.sort_values("full", ascending=False, kind="stable")

    def features_dropped(self) -> list[str] | None:
        """Return the features that the full ensemble uses and no kept tree does, if trees."""
        use = self.feature_use
        return None if use is None else list(use.index[(use["full"] > 0) & (use["pruned"] == 0)])


def about_changes(screen: Screen, method: Method, changes: Changes) -> str:
    """Return the sentences that say what is compared, and how many rows it mends and spoils."""
    found = changes.comparison
    return (
        f"{method.label} keeps {kept_text(screen, len(changes.selection))} on split "
        f"{screen.split + 1}. Of that split's {found['rows']:,} test rows, it mends "
        f"{found['mended']:,} that the full ensemble gets wrong, and spoils {found['spoiled']:,} "
        "that the full ensemble gets right."
    )
