"""Work out who pays for pruning: which classes, rows and features change from the full ensemble."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.lazy import cached_property
from ensviz.evaluation.changes import SIDES, calibration_of, compare_predictions, residuals_of
from ensviz.evaluation.scores import confusion_matrices
from ensviz.experiment.fold import Fold
from ensviz.experiment.paths import Curve
from ensviz.experiment.viewing.screen import Screen
from ensviz.experiment.viewing.summary import kept_text
from ensviz.formats.verification import Predictions
from ensviz.pruning import Method
from ensviz.pruning.votes import Selection
from ensviz.tables import Dataset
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


class ChangeSummary(NamedTuple):
    """What the charts of `Changes` need. It is small, so one can be kept for every size."""

    labels: list[str]  # the classes, which a regression does not have
    # These are as in `compare_predictions`, and None where they do not apply.
    confusion: dict[str, Any] | None
    calibration: dict[str, Any] | None
    residuals: dict[str, Any] | None
    feature_use: pd.DataFrame | None
    sentence: str  # how many rows are mended and spoiled


@dataclass(frozen=True, eq=False)
class Changes:
    """Compare a pruned or compressed model with the full one, on the same test rows."""

    dataset: Dataset
    labels: Labels | None  # the classes, or None for a regression
    tested: Ints  # the data set's rows
    truth: Any  # (tested,) class codes, or true values
    values: Floats  # (full and small, tested, outputs) probabilities, or values
    predicted: Ints  # (full and small, tested) class codes
    # How many splits use each feature, in the columns "full" and "pruned", from the feature that
    # the full model uses most. It is None unless the models are trees.
    feature_use: pd.DataFrame | None

    @classmethod
    def of(cls, screen: Screen, method: str) -> Self:
        """Compare `method`'s selection at the view's size, on the displayed split."""
        return next(cls.along(screen, method, [screen.view.size]))

    @classmethod
    def along(cls, screen: Screen, method: str, sizes: Sequence[int]) -> Iterator[Self]:
        """Do as `of` does for each of `sizes`."""
        fold, selections = screen.fold, [screen.selection(method, size) for size in sizes]
        rows = fold.split.test
        (full,) = fold.shares([fold.whole], rows)
        for selection, shares in zip(selections, fold.shares(selections, rows), strict=True):
            values, use = np.stack([full, shares]), _feature_use(fold, selection)
            yield cls(
                fold.dataset, fold.labels, rows, fold.truth[rows], values, values.argmax(2), use
            )

    @cached_property
    def comparison(self) -> dict[str, Any]:
        """Return the result of `compare_predictions`, in which "before" is the full model."""
        labels = self.labels
        before, after = (
            Predictions(values, None if labels is None else labels[codes])
            for values, codes in zip(self.values, self.predicted, strict=True)
        )
        return compare_predictions(before, after, labels, self.truth)

    def summary(self) -> ChangeSummary:
        """Return the parts of `comparison` that are drawn, which are much quicker to work out."""
        truth, use = self.truth, self.feature_use
        if self.labels is None:
            residuals = dict(
                zip(SIDES, (residuals_of(v[:, 0], truth) for v in self.values), strict=True)
            )
            return ChangeSummary([], None, None, residuals, use, "")
        names, (was_right, is_right) = list(map(str, self.labels)), self.predicted == truth
        confusion = dict(
            zip(SIDES, confusion_matrices(self.predicted, truth, len(names)), strict=True)
        )
        sentence = (
            f"Of {len(truth):,} test rows, it mends {np.sum(is_right & ~was_right):,} that the "
            f"full ensemble gets wrong, and spoils {np.sum(was_right & ~is_right):,} that the "
            "full ensemble gets right."
        )
        calibration = calibration_of(self.values, names, truth)
        return ChangeSummary(names, confusion, calibration, None, use, sentence)

    def rows(self) -> pd.DataFrame:
        """Return the test rows that are spoiled, and then those that are mended, with their values.

        For a regression that is every row whose error changed, from the most harmed down.
        """
        data, labels = self.dataset, self.labels
        if labels is None:
            shown = np.vstack([self.truth, self.values[:, :, 0]])
            errors = np.abs(shown[1:] - self.truth)
        else:
            shown = labels[np.vstack([self.truth, self.predicted])]
            errors = (self.predicted != self.truth).astype(float)
        gain = errors[0] - errors[1]
        at = np.flatnonzero(gain)
        at = at[np.argsort(gain[at], kind="stable")]
        rows = self.tested[at]
        ours = {
            "row": rows if data.row_numbers is None else data.row_numbers[rows],
            "effect": np.where(gain[at] > 0, "mended", "spoiled"),
            "truth" if labels is None else "class": shown[0, at],
            "full_prediction": shown[1, at],
            "prediction": shown[2, at],
        }
        if data.ids is not None:
            ours["id"] = data.ids.to_numpy()[rows]
        values = with_dates(data.X.iloc[rows]).reset_index(drop=True)
        clashes = {name: f"{name} (feature)" for name in ours}
        return pd.concat([pd.DataFrame(ours), values.rename(columns=clashes)], axis="columns")

    def features_dropped(self) -> list[str] | None:
        """Return the features that the full ensemble uses and no kept tree does, if trees."""
        return None if self.feature_use is None else unused_features(self.feature_use)


def feature_use_table(full: Ints, pruned: Ints, names: Sequence[str]) -> pd.DataFrame:
    """Return a `Changes.feature_use` from each model's count of splits on each feature."""
    order = np.argsort(-full, kind="stable")
    return pd.DataFrame(
        {"full": full[order], "pruned": pruned[order]}, np.array(names, object)[order]
    )


def unused_features(use: pd.DataFrame) -> list[str]:
    """Return the features of a `Changes.feature_use` that only the full model uses."""
    full, pruned = use.to_numpy().T
    return list(use.index[(full > 0) & (pruned == 0)])


def _feature_use(fold: Fold, selection: Selection) -> pd.DataFrame | None:
    pool, refitted = fold.pool, selection.refitted
    if pool is None or pool.splits is None:
        return None
    kept = split_counts(refitted) if refitted else pool.splits[selection.members]
    return feature_use_table(pool.splits.sum(axis=0), kept.sum(axis=0), pool.columns)


def about_changes(screen: Screen, method: Method, size: int, summary: ChangeSummary) -> str:
    """Return the sentences that say what is compared, and how many rows it mends and spoils."""
    kept = kept_text(screen, len(screen.selection(method.id, size)))
    return f"{method.label} keeps {kept} on split {screen.split + 1}. {summary.sentence}"
