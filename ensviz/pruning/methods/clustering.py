"""Implement the methods that cluster similar members and keep one member from each cluster."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.random import Generator

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.pruning.limits import check_effort
from ensviz.pruning.registry import method
from ensviz.pruning.solvers.annealing import annealed_distances
from ensviz.pruning.ties import lowest
from ensviz.pruning.votes import Selection, Votes


def complete_linkage(distances: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Yield the members of the two clusters in each complete-linkage merge, nearest first.

    SciPy's linkage has no stated rule for ties, and counts of errors often tie. Here a cluster's id
    is its lowest member, and the lowest pair of ids wins a tie.
    """
    between = distances.astype(float)
    np.fill_diagonal(between, np.inf)
    cluster_ids = np.arange(len(between))
    nearest = between.min(axis=1)
    for _ in range(len(between) - 1):
        checkpoint()
        a = int(nearest.argmin())
        b = int(between[a].argmin())
        yield np.flatnonzero(cluster_ids == a), np.flatnonzero(cluster_ids == b)
        cluster_ids[cluster_ids == b] = a
        stale = np.isfinite(nearest) & (np.minimum(between[a], between[b]) == nearest)
        between[a] = between[:, a] = np.maximum(between[a], between[b])
        between[b] = between[:, b] = np.inf
        nearest[stale] = between[stale].min(axis=1)


@method(
    id="cluster",
    label="Cluster",
    family="Clustering",
    colour="#A87C3F",
    marker="octagon",
    dash="dash",
    idea="Groups members that tend to be wrong on the same rows, until k groups remain. From "
    "each it keeps the member that shares the fewest errors with the other groups.",
    formula=r"d(s, t) = 1 - P(\text{both wrong}), \quad"
    r" d(A, B) = \max_{s \in A,\, t \in B} d(s, t)",
    citation="Giacinto, Roli and Fumera (2000), Design of Effective Multiple Classifier Systems "
    "by Clustering of Classifiers.",
    our_choice="A member's distance from the other groups is its mean distance from their "
    "members. With one group, we keep the most accurate member.",
)
def cluster(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Cluster the members by their common errors, and keep the most distinct of each cluster."""
    m, common = votes.n_members, votes.common_errors
    shared_outside = common.sum(axis=1) - common.diagonal()
    kept = np.ones(m, dtype=bool)
    found = {m: np.arange(m)}
    merges = complete_linkage(votes.n_rows - common)
    for size, (a, b) in zip(range(m - 1, min(sizes) - 1, -1), merges, strict=False):
        across = common[np.ix_(a, b)]
        shared_outside[a] -= across.sum(axis=1)
        shared_outside[b] -= across.sum(axis=0)
        merged = np.union1d(a, b)
        kept[merged] = False
        kept[merged[lowest(shared_outside[merged] if size > 1 else votes.errors)]] = True
        found[size] = np.flatnonzero(kept)
    return [Selection.of(found[size]) for size in sizes]


@method(
    id="anneal",
    label="Anneal",
    family="Clustering",
    colour="#7A9A8A",
    marker="star-diamond",
    dash="dashdot",
    slow=True,
    idea="Treats each member's predictions as a point, and cools a soft clustering of the points "
    "until it has split into k groups. It keeps the most typical member of each, right or wrong.",
    formula=r"P(j \mid t) \propto \exp\left(-\beta\, \lVert h_t - c_j \rVert^2\right),"
    r" \quad \beta \text{ rising}",
    citation="Bakker and Heskes (2003), Clustering Ensembles of Neural Network Models.",
    our_choice="We keep the member nearest each centre, where the paper builds new models. "
    "One cooling run serves every size: the most scattered group splits next.",
)
def anneal(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Cluster the members by deterministic annealing, and keep the one nearest each centre."""
    m = votes.n_members
    max_size = max((size for size in sizes if size < m), default=1)
    check_effort("anneal", max_size**2 * m * (1e-7 + 3e-10 * m), "the number of members")
    # With labels coded one-hot, the inner product of two members is their agreement.
    path = [
        _nearest_members(each) for each in islice(annealed_distances(votes.agreement), max_size)
    ]
    # Once only copies are left there is nothing to split, and the lowest indices make up the size.
    order = np.concatenate([path[-1], np.setdiff1d(np.arange(m), path[-1])])
    return [
        Selection.of(path[size - 1] if size <= len(path) else np.sort(order[:size]))
        for size in sizes
    ]


def _nearest_members(distances: Floats) -> Ints:
    """Return the member nearest each centre, skipping those that an earlier centre took."""
    taken = np.zeros(distances.shape[1])
    for row in distances:
        taken[lowest(row + taken)] = np.inf
    return np.flatnonzero(taken)
