"""C4.5 as docs/c45.md states it, sentence by sentence and with no thought for speed.

A row is (values, class, weight), where a missing value is None. Repeated rows are really repeated.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from math import log2, sqrt

from scipy.stats import norm

EPS = 1e-6


def f(n):
    return n * log2(n) if n > EPS else 0.0


def info(counts):
    return f(sum(counts)) - sum(map(f, counts))


def weight(rows):
    return sum(w for _, _, w in rows)


@dataclass
class Node:
    rows: list
    column: int = None
    threshold: float = None
    children: list = field(default_factory=list)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    def branch(self, value):
        return int(value) if self.threshold is None else int(value > self.threshold)


class Literal:
    def __init__(self, rows, categories, n_classes, confidence=0.25, min_leaf=2):
        self.all_rows, self.categories, self.n_classes = rows, categories, n_classes
        self.c, self.z, self.min_leaf = confidence, norm.ppf(1 - confidence), min_leaf
        self.n_raised = 0
        self.root = self.grow(rows)
        self.collapse(self.root)
        self.prune(self.root)

    def counts(self, rows):
        found = [0.0] * self.n_classes
        for _, label, w in rows:
            found[label] += w
        return found

    def wrong(self, rows):
        return weight(rows) - max(self.counts(rows))

    def gain(self, branches, W):
        known = self.counts([row for branch in branches for row in branch])
        return (info(known) - sum(info(self.counts(branch)) for branch in branches)) / W

    def ratio(self, gain, branches, W):
        weights = [weight(branch) for branch in branches]
        divisor = f(W) - sum(map(f, weights)) - f(W - sum(weights))
        return gain / (divisor / W) if divisor > EPS else 0.0

    def nominal_test(self, known, column, W):
        branches = [[r for r in known if r[0][column] == v] for v in range(self.categories[column])]
        if sum(weight(branch) >= self.min_leaf - EPS for branch in branches) < 2:
            return None
        gain = self.gain(branches, W)
        return gain, self.ratio(gain, branches, W), None

    def numeric_test(self, known, column, W):
        least = 0.1 * weight(known) / self.n_classes
        least = self.min_leaf if least <= self.min_leaf + EPS else min(least, 25)
        if len(known) < 2 * least - EPS:
            return None
        best, found, n_cuts = 0.0, None, 0
        for low, high in pairwise(sorted({r[0][column] for r in known})):
            sides = [[r for r in known if (r[0][column] > low) == above] for above in (False, True)]
            if high - low > 1e-5 and min(map(weight, sides)) >= least - EPS:
                n_cuts += 1
                if (gain := self.gain(sides, W)) > best + EPS:
                    best, found = gain, (sides, (low + high) / 2)
        if found is None or (gain := best - log2(n_cuts) / W) <= EPS:
            return None
        sides, middle = found
        values = [r[0][column] for r in self.all_rows if r[0][column] is not None]
        return gain, self.ratio(gain, sides, W), max(v for v in values if v <= middle + EPS)

    def grow(self, rows):
        node, W = Node(rows), weight(rows)
        if 2 * self.min_leaf - EPS > W or self.wrong(rows) <= EPS:
            return node
        tests = {}
        for column, n_categories in enumerate(self.categories):
            known = [row for row in rows if row[0][column] is not None]
            if test := (self.nominal_test if n_categories else self.numeric_test)(known, column, W):
                tests[column] = test
        many = [n > 0 and n >= 0.3 * len(self.all_rows) - EPS for n in self.categories]
        gains = [test[0] for column, test in tests.items() if all(many) or not many[column]]
        best = 0.0
        for column, (gain, ratio, threshold) in tests.items():
            if gains and gain >= sum(gains) / len(gains) - 0.001 and ratio > best + EPS:
                best, node.column, node.threshold = ratio, column, threshold
        if node.column is not None:
            node.children = [self.grow(branch) for branch in self.divide(node, rows)]
        return node

    def divide(self, node, rows):
        branches = [[] for _ in range(self.categories[node.column] or 2)]
        for row in rows:
            if row[0][node.column] is not None:
                branches[node.branch(row[0][node.column])].append(row)
        weights = [weight(branch) for branch in branches]
        if sum(weights) <= EPS:
            weights = [1] * len(branches)
        missing = [row for row in rows if row[0][node.column] is None]
        for branch, part in zip(branches, weights, strict=True):
            if part > EPS:
                branch += [(x, label, w * part / sum(weights)) for x, label, w in missing]
        return branches

    def collapse(self, node):
        if sum(self.wrong(leaf.rows) for leaf in node.leaves()) >= self.wrong(node.rows) - 0.001:
            node.children = []
        for child in node.children:
            self.collapse(child)

    def U(self, N, E):
        if E == 0:
            return N * (1 - self.c ** (1 / N))
        if E < 1:
            return self.U(N, 0) + E * (self.U(N, 1) - self.U(N, 0))
        if E + 0.5 >= N:
            return max(N - E, 0)
        p, z = (E + 0.5) / N, self.z
        root = sqrt(p / N - p**2 / N + z**2 / (4 * N**2))
        return N * (p + z**2 / (2 * N) + z * root) / (1 + z**2 / N) - E

    def estimate(self, node):
        leaves = [(weight(leaf.rows), self.wrong(leaf.rows)) for leaf in node.leaves()]
        return sum(E + self.U(N, E) for N, E in leaves if N > EPS)

    def recounted(self, node, rows):
        if not node.children:
            return Node(rows)
        pairs = zip(node.children, self.divide(node, rows), strict=True)
        return Node(rows, node.column, node.threshold, [self.recounted(*pair) for pair in pairs])

    def prune(self, node):
        if not node.children:
            return
        for child in node.children:
            self.prune(child)
        most = max(weight(child.rows) for child in node.children)
        heaviest = [child for child in node.children if weight(child.rows) >= most - EPS][-1]
        other = self.recounted(heaviest, node.rows)
        leaf, subtree, raised = map(self.estimate, (Node(node.rows), node, other))
        if leaf <= subtree + 0.1 + EPS and leaf <= raised + 0.1 + EPS:
            node.children = []
        elif raised <= subtree + 0.1 + EPS:
            node.column, node.threshold, node.children = (
                other.column,
                other.threshold,
                other.children,
            )
            self.n_raised += 1
            self.prune(node)

    def shares(self, x, node=None, parent=None):
        node = node or self.root
        if not node.children:
            rows = node.rows if weight(node.rows) > EPS else parent.rows
            return [count / weight(rows) for count in self.counts(rows)]
        if x[node.column] is not None:
            return self.shares(x, node.children[node.branch(x[node.column])], node)
        total = [0.0] * self.n_classes
        for child in node.children:
            if weight(child.rows) > EPS:
                for label, share in enumerate(self.shares(x, child, node)):
                    total[label] += share * weight(child.rows) / weight(node.rows)
        return total
