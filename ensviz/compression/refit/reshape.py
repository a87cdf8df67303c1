"""Change binary trees' splits and shapes so that their mean comes close to a target.

Each tree in turn is fitted to the residual of the others. Its splits move by alternating
optimisation (Carreira-Perpiñán and Tavallali, 2018). Then its least useful splits are traded for
the most useful new ones, so that it never has more nodes than it is allowed.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint
from ensviz.compression.refit import kernels
from ensviz.compression.refit.draft import INDEX, Draft, add_values, renumbered, sum_rows
from ensviz.compression.refit.leaves import best_values
from ensviz.compression.teacher import Teacher
from ensviz.model.tree import Tree

_FEATURES_TRIED = 16  # drawn anew for each visit to a tree
_ROWS_JUDGED = 1000  # at one node
_MARGIN = 2.0
_LEAST_ROWS = 8  # in a new leaf
_TRADE = 1.2  # a new split must gain this many times what the one that it replaces did
_SUBTREE_PRICE = 0.5  # what a freed split earns, as a share of the best gain that went unfunded
_NEGLIGIBLE = 2e-8  # a split that lowers the mean squared distance by less is not worth its bytes
_LEAF_PASSES = 2


class Reshaper:
    """Holds the rows, binned once for all sizes, and the limits on a tree's size and depth."""

    def __init__(self, teacher: Teacher, X: Floats) -> None:
        self.X, self.depth = X, teacher.depth
        self.most_splits = int(teacher.mean_leaves) - 1  # no more than the forest's mean tree
        self.chances = teacher.importance / teacher.importance.sum()
        self.edges = teacher.candidate_thresholds(32 if self.most_splits < 500 else 128)
        self.is_classifier = teacher.model.classes is not None
        self.bins = np.empty(X.shape, np.uint8)
        kernels.fill_bins(X, self.edges, self.bins)
        self.has_missing = self.bins.max(axis=0) == self.edges.shape[1]

    def fit(
        self, trees: Sequence[Tree], target: Floats, passes: int, rng: np.random.Generator
    ) -> list[Tree]:
        """Return the trees after `passes` over them, with their mean close to `target`."""
        drafts = [Draft.of(tree) for tree in trees]
        leaves = [draft.apply(self.X) for draft in drafts]
        residual = target * np.float32(len(trees))
        for draft, found in zip(drafts, leaves, strict=True):
            add_values(residual, -draft.value, found)
        negligible = _NEGLIGIBLE * len(self.X) * len(trees) ** 2
        plan, price = [False] + [True] * passes + [False] * _LEAF_PASSES, 0.0
        for done, reshapes in enumerate(plan):
            for index, (draft, found) in enumerate(zip(drafts, leaves, strict=True)):
                checkpoint((done + index / len(trees)) / len(plan))
                add_values(residual, draft.value, found)
                if reshapes:
                    visit = _Visit(self, draft, found, residual, rng)
                    visit.move_splits(price * _SUBTREE_PRICE)
                    price = visit.trade_splits(negligible)
                    drafts[index], leaves[index] = visit.draft, visit.leaves
                else:
                    sums = _sums(residual, found, len(draft))
                    draft.value = best_values(*sums, draft.value, self.is_classifier)
                add_values(residual, -drafts[index].value, leaves[index])
        return [self._finished(*pair) for pair in zip(drafts, leaves, strict=True)]

    def _finished(self, draft: Draft, leaves: Ints) -> Tree:
        tree = draft.finished(leaves, self.has_missing)
        if not self.is_classifier:
            return tree
        # Single precision has left the probabilities summing only nearly to 1.
        return replace(tree, value=tree.value / tree.value.sum(axis=1, keepdims=True))


class _Visit:
    """One tree's turn to come closer to its own `target` on each row."""

    def __init__(
        self, rows: Reshaper, draft: Draft, leaves: Ints, target: Floats, rng: np.random.Generator
    ) -> None:
        self.rows, self.draft, self.leaves, self.target = rows, draft, leaves, target
        count = min(len(rows.chances), max(_FEATURES_TRIED, int(len(rows.chances) ** 0.5)))
        tried = rng.choice(len(rows.chances), count, replace=False, p=rows.chances)
        self.candidates = rows.bins, rows.edges, np.sort(tried).astype(INDEX)
        self.histograms = np.empty((2, count, rows.edges.shape[1] + 1), np.float32)
        # Rows are in random order, so a new start gives each node a new sample.
        self.order = np.roll(np.arange(len(leaves), dtype=INDEX), rng.integers(len(leaves)))
        self.spans = np.zeros((len(draft), 2), np.int64)
        self.spans[0, 1] = len(leaves)

    def move_splits(self, price: float) -> None:
        rows, draft = self.rows, self.draft
        kernels.move_splits(
            rows.X,
            self.candidates,
            self.target,
            draft.splits,
            draft.value,
            self.leaves,
            self.order,
            self.spans,
            _ROWS_JUDGED,
            _MARGIN,
            draft.totals(price).ravel(),
            np.empty((4, max(len(self.leaves), len(draft))), INDEX),
            self.histograms[0],
        )
        self.draft, kept = draft.without_empty(self.spans[:, 1] - self.spans[:, 0])
        self.leaves, self.spans = renumbered(self.leaves, kept), self.spans[kept]

    def trade_splits(self, negligible: float) -> float:
        """Refit the leaves, split some and merge others. Return the best gain left unfunded."""
        draft, n_nodes = self.draft, len(self.draft)
        sums, counts = _sums(self.target, self.leaves, n_nodes)
        draft.value, merit = _fit(sums, counts, draft.value, self.rows.is_classifier)

        # Leaf i would be cut into the halves 2i and 2i + 1.
        feature, threshold, missing_right = self._best_cuts(sums / counts.clip(min=1)[:, None])
        x = self.rows.X[np.arange(len(self.leaves)), feature[self.leaves]]
        right = (x > threshold[self.leaves]) | (np.isnan(x) & missing_right[self.leaves])
        halves = (2 * self.leaves + right).astype(INDEX)
        half_sums, half_counts = _sums(self.target, halves, 2 * n_nodes)
        half_value, half_merit = _fit(
            half_sums, half_counts, draft.value.repeat(2, axis=0), self.rows.is_classifier
        )
        gains = np.where(half_counts[1::2] > 0, half_merit[::2] + half_merit[1::2] - merit, 0)

        twigs, twig_value, losses = _twigs(draft, sums, counts, self.rows.is_classifier)
        spare = self.rows.most_splits - n_nodes // 2
        merged = np.argsort(losses)[: _count_merges(gains, losses, spare, negligible)]
        gone = draft.child[twigs[merged], None] + np.arange(2)
        gains[gone] = 0
        ranked = np.argsort(-gains)
        cut = ranked[: max(0, min(spare + len(merged), int(np.sum(gains > negligible))))]

        pairs = (2 * cut[:, None] + np.arange(2)).ravel()
        homes = np.repeat(np.arange(n_nodes), 2)
        homes.reshape(-1, 2)[gone] = twigs[merged, None, None]
        homes[pairs] = n_nodes + np.arange(len(pairs))
        draft.child[twigs[merged]], draft.value[twigs[merged]] = 0, twig_value[merged]
        draft.child[cut], draft.feature[cut] = homes[2 * cut], feature[cut]
        draft.threshold[cut], draft.missing_right[cut] = threshold[cut], missing_right[cut]
        self.draft, kept = draft.with_leaves(half_value[pairs]).tidied()
        self.leaves = renumbered(homes[halves], kept)
        self._cut_back()
        return float(gains[ranked[len(cut)]]) if len(cut) < n_nodes else 0.0

    def _best_cuts(self, means: Floats) -> tuple[Ints, Floats, Floats]:
        """Find each leaf's best split along the main axis of its rows' targets.

        One number a row keeps the search as quick for a hundred classes as for two.
        """
        rows, draft = self.rows, self.draft
        # Slightly lopsided, so that an even leaf does not start at right angles to every row.
        axis = draft.value * np.linspace(1, 1.1, means.shape[1], dtype=np.float32)
        scores = np.empty(len(self.leaves), np.float32)
        for _ in range(2):
            better = np.zeros_like(axis)
            kernels.project(self.target, self.leaves, means, axis, scores, better)
            axis = better / (np.linalg.norm(better, axis=1, keepdims=True) + np.float32(1e-20))
        self.spans[draft.child > 0] = 0
        nodes, depths = draft.reached()
        self.spans[nodes[depths >= rows.depth]] = 0
        n_nodes = len(draft)
        cuts = np.zeros(n_nodes, INDEX), np.full(n_nodes, np.inf, "f4"), np.zeros(n_nodes, bool)
        arrays = self.candidates, scores, self.order, self.spans
        kernels.split_leaves(*arrays, _LEAST_ROWS, cuts, *self.histograms)
        return cuts

    def _cut_back(self) -> None:
        """Merge leaves, in as many rounds as it takes, until the tree is within its allowance."""
        while (excess := len(self.draft) // 2 - self.rows.most_splits) > 0:
            draft = self.draft
            twigs, value, losses = _twigs(
                draft, *_sums(self.target, self.leaves, len(draft)), self.rows.is_classifier
            )
            merged = np.argsort(losses)[: min(excess, len(twigs) // 2 + 1)]
            homes = np.arange(len(draft))
            homes[draft.child[twigs[merged], None] + np.arange(2)] = twigs[merged, None]
            draft.child[twigs[merged]], draft.value[twigs[merged]] = 0, value[merged]
            self.draft, kept = draft.tidied()
            self.leaves = renumbered(homes[self.leaves], kept)


def _sums(target: Floats, leaves: Ints, n_nodes: int) -> tuple[Floats, Floats]:
    counts = np.bincount(leaves, minlength=n_nodes).astype(np.float32)
    return sum_rows(target, leaves, n_nodes), counts


def _fit(
    sums: Floats, counts: Floats, present: Floats, is_classifier: bool
) -> tuple[Floats, Floats]:
    value = best_values(sums, counts, present, is_classifier)
    return value, _merit(value, sums, counts)


def _merit(value: Floats, sums: Floats, counts: Floats) -> Floats:
    """Return how much less the squared distance is with these values than with zeros."""
    return np.asarray((value * (2 * sums - counts[:, None] * value.astype(float))).sum(axis=1))


def _twigs(
    draft: Draft, sums: Floats, counts: Floats, is_classifier: bool
) -> tuple[Ints, Floats, Floats]:
    """Return the splits with two leaves, the value of each as a leaf, and the loss."""
    parents = np.flatnonzero(draft.child)
    pairs = draft.child[parents, None] + np.arange(2)
    is_twig = ~draft.child[pairs].any(axis=1)
    pairs = pairs[is_twig]
    value, merit = _fit(
        sums[pairs].sum(1), counts[pairs].sum(1), draft.value[pairs].mean(1), is_classifier
    )
    return parents[is_twig], value, _merit(draft.value, sums, counts)[pairs].sum(axis=1) - merit


def _count_merges(gains: Floats, losses: Floats, spare: int, negligible: float) -> int:
    """Count the merges worth making. Each pays for the best split that is still unfunded."""
    losses = np.sort(losses)
    offers = np.sort(gains)[::-1][max(spare, 0) :][: len(losses)]
    offers = np.pad(offers, (0, len(losses) - len(offers)))
    return int(np.sum((offers > _TRADE * losses) | (losses < negligible)))
