"""Convert between trees and LightGBM's text format.

A model is a header, one block for each tree, the training parameters, and pandas' categories.
Within a tree, splits and leaves are numbered apart, and a child `~k` is the leaf `k`.
"""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.formats.boosters.rounds import covers_and_gains
from ensviz.model import SplitKind, Tree

Block = dict[str, str]  # the `key=value` lines of the header or of one tree

# The bits of a split's `decision_type`. With neither of the last two, NaN is read as 0.
_CATEGORICAL, _DEFAULT_LEFT, ZERO_IS_MISSING, NAN_IS_MISSING = 1, 2, 4, 8
_CATEGORIES_KEY = "pandas_categorical:"
_WITH_17_DIGITS = ("threshold", "leaf_value", "leaf_weight")
_DEFAULTS = {
    **{key: {"0"} for key in ("leaf_weight", "internal_value", "internal_weight", "is_linear")},
    "shrinkage": {"1"},
}
_LEAF_DIGITS = 8


@dataclass(frozen=True)
class ModelText:
    """A LightGBM model's text, cut into its parts."""

    header: Block
    trees: list[Block]
    parameters: dict[str, str]
    pandas_categorical: str  # as JSON

    @classmethod
    def parse(cls, text: str) -> Self:
        """Cut up the text that LightGBM writes. Raise ValueError if it is something else."""
        body, end, rest = text.partition("\nend of trees\n")
        if not end:
            raise ValueError("not a whole LightGBM model")
        header, *trees = (
            dict(line.partition("=")[::2] for line in block.split("\n")[1:] if line)
            for block in body.split("\nTree=")
        )
        parameters = dict(re.findall(r"^\[(\w+): (.*)\]$", rest, re.MULTILINE))
        categories = re.search(f"^{_CATEGORIES_KEY}(.*)", rest, re.MULTILINE)
        header.pop("tree_sizes", None)  # optional, and wrong as soon as the text changes
        return cls(header, trees, parameters, categories[1] if categories else "null")

    def shortened(self) -> Self:
        """Return the same model without needless digits, or lines that LightGBM fills in alike."""
        trees = [
            {
                key: _joined(_numbers(tree, key, float)) if key in _WITH_17_DIGITS else text
                for key, text in tree.items()
                if not set(text.split()) <= _DEFAULTS.get(key, set())
            }
            for tree in self.trees
        ]
        return replace(self, trees=trees)

    def __str__(self) -> str:
        lines = [
            "tree",
            *(f"{key}={value}" if value else key for key, value in self.header.items()),
        ]
        for number, tree in enumerate(self.trees):
            lines += [f"Tree={number}", *(f"{key}={value}" for key, value in tree.items()), ""]
        lines.append("end of trees")
        if self.parameters:
            listed = (f"[{name}: {value}]" for name, value in self.parameters.items())
            lines += ["parameters:", *listed, "end of parameters"]
        return "\n".join([*lines, _CATEGORIES_KEY + self.pandas_categorical, ""])


def features_with(trees: Iterable[Block], missing_type: int) -> set[int]:
    """Return the numeric features that have a split with this way of treating missing values."""
    found: set[int] = set()
    for tree in trees:
        matches = _numbers(tree, "decision_type", int) & ~_DEFAULT_LEFT == missing_type
        found.update(_numbers(tree, "split_feature", int)[matches].tolist())
    return found


def read_tree(block: Block, codes: Mapping[int, Ints], scale: float, has_counts: bool) -> Tree:
    """Convert one tree, and multiply its values by `scale`.

    `codes` lists each categorical feature's codes in LightGBM. Ours are positions in that list.
    """
    n_leaves = int(block["num_leaves"])

    def nodes(of_splits: Any, of_leaves: Any) -> Any:
        return np.concatenate([of_splits, np.broadcast_to(of_leaves, n_leaves)])

    left, right = (
        nodes(np.where(child < 0, n_leaves - 1 + ~child, child), -1)
        for child in (_numbers(block, "left_child", int), _numbers(block, "right_child", int))
    )
    feature, threshold = _numbers(block, "split_feature", int), _numbers(block, "threshold", float)
    decision = _numbers(block, "decision_type", int)
    has_default = decision & (ZERO_IS_MISSING | NAN_IS_MISSING) > 0
    missing_left = np.where(has_default, decision & _DEFAULT_LEFT > 0, threshold >= 0)

    sets = {}
    words, ends = _numbers(block, "cat_threshold", "<u4"), _numbers(block, "cat_boundaries", int)
    for node in np.flatnonzero(decision & _CATEGORICAL).tolist():
        number = int(threshold[node])
        bits = np.unpackbits(words[ends[number] : ends[number + 1]].view("u1"), bitorder="little")
        sets[node] = np.flatnonzero(np.isin(codes[feature[node]], np.flatnonzero(bits)))
        missing_left[node] = False

    value = nodes(_numbers(block, "internal_value", float), _numbers(block, "leaf_value", float))
    rows = np.zeros(len(value))
    if has_counts and n_leaves > 1:
        rows = nodes(_numbers(block, "internal_count", int), _numbers(block, "leaf_count", int))
    return Tree.from_children(
        left,
        right,
        nodes(feature, 0),
        nodes(threshold, 0),
        nodes(missing_left, False),
        scale * value[:, None],
        rows,
        sets,
    )


def write_tree(
    tree: Tree, codes: Mapping[int, Ints], scale: float, zero_is_missing: Collection[int]
) -> Block:
    """Convert one tree back, and divide its values by `scale`. See `read_tree` for `codes`."""
    is_leaf = tree.is_leaf
    rows, gains = covers_and_gains(tree)
    splits = np.flatnonzero(~is_leaf)
    child_number = np.where(is_leaf, -np.cumsum(is_leaf), np.cumsum(~is_leaf) - 1)
    left, right = child_number[tree.first_child[splits]], child_number[tree.first_child[splits] + 1]
    feature, threshold = tree.feature[splits], tree.threshold[splits].astype(float)
    missing_left = tree.missing_left[splits]
    missing_type = np.array([each in zero_is_missing for each in feature.tolist()], bool)
    decision = (
        np.where(missing_type, ZERO_IS_MISSING, NAN_IS_MISSING) + _DEFAULT_LEFT * missing_left
    )

    words: list[int] = []
    ends = [0]
    for split in np.flatnonzero(tree.kind[splits] == SplitKind.CATEGORY_SET):
        known = codes[feature[split]]
        goes_left = np.isin(np.arange(len(known)), tree.left_categories(splits[split]))
        if missing_left[split]:  # LightGBM always sends missing and unknown categories right
            goes_left, left[split], right[split] = ~goes_left, right[split], left[split]
        bits = np.zeros(32 * (known[goes_left].max(initial=0) // 32 + 1), bool)
        bits[known[goes_left]] = True
        threshold[split], decision[split] = len(ends) - 1, _CATEGORICAL
        words += np.packbits(bits, bitorder="little").view("<u4").tolist()
        ends.append(len(words))

    fields: dict[str, Any] = {
        "num_leaves": [len(splits) + 1],
        "num_cat": [len(ends) - 1],
        "split_feature": feature,
        "split_gain": gains[splits],
        "threshold": threshold,
        "decision_type": decision,
        "left_child": left,
        "right_child": right,
        "leaf_value": _rounded_leaves(tree.value[is_leaf, 0] / scale),
        "leaf_count": rows[is_leaf],
        "internal_count": rows[splits],
        "cat_boundaries": ends if words else [],
        "cat_threshold": words,
    }
    return {key: _joined(values) for key, values in fields.items() if len(values)}


def _rounded_leaves(values: Floats) -> list[float]:
    """Round a tree's leaves to about single precision, so that LightGBM prints them briefly.

    LightGBM prints 17 digits and drops trailing zeros, so 0.1 becomes 0.10000000000000001. Each
    value moves up to the nearest round number that has no such tail.
    """
    # A leaf that holds a large base score keeps more digits, to keep its difference from the rest.
    spread, rounded = float(np.ptp(values)), []
    for value in values.tolist():
        if size := min(abs(value), spread):
            exponent = math.floor(math.log10(size)) - _LEAF_DIGITS + 1
            first = round(value / 10.0**exponent)
            nearby = (float(f"{digits}e{exponent}") for digits in range(first, first + 100))
            value = next((each for each in nearby if f"{each:.17g}" == f"{each:.15g}"), value)
        rounded.append(value)
    return rounded


def _numbers(block: Block, key: str, dtype: Any) -> Any:
    return np.array(block.get(key, "").split(), dtype)


def _joined(values: Any) -> str:
    return " ".join(repr(value).removesuffix(".0") for value in np.asarray(values).tolist())
