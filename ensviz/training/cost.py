"""Estimate the time that training takes, so that a huge job can be refused before it starts."""

from ensviz.tables.dataset import Dataset
from ensviz.tables.schema.schema import category_cap
from ensviz.training.learners import ProblemSize
from ensviz.training.spec import EnsembleSpec


def estimate_seconds(
    dataset: Dataset, n_train_rows: int, spec: EnsembleSpec, members: int
) -> float:
    """Estimate the seconds of `train_pool` on one laptop core, within a factor of about 3."""
    if dataset.holds_votes:
        return 0.0
    n_rows, n_columns = dataset.X.shape
    counts = [len(dtype.categories) for dtype in dataset.X.dtypes if dtype == "category"]
    cap = category_cap(counts, n_train_rows)
    indicators = sum(min(count, cap) for count in counts)
    # An indicator is much quicker to sort than a number, so to a tree it counts for less.
    nominal = {"codes": len(counts), "indicators": 0.4 * indicators, "standardised": indicators}
    n_features = n_columns - len(counts) + nominal[spec.base.encoding]
    size = ProblemSize(n_train_rows, n_rows, n_features, len(dataset.as_classes.classes))
    return 6e-4 * n_columns + 3e-8 * n_rows * n_features + members * member_seconds(spec, size)


def member_seconds(spec: EnsembleSpec, size: ProblemSize) -> float:
    """Estimate the seconds to train one member and predict with it."""
    feature_fraction = 0.5 if spec.kind == "random-subspace" else 1
    return spec.base.seconds(
        spec.parameters, size._replace(n_features=feature_fraction * size.n_features)
    )
