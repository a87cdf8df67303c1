"""Encode the cells of a column as class labels or as categories, merging variant spellings."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError
from ensviz.tables.cells import NO_NUMBER, category_key, is_number, spelling
from ensviz.tables.raw import RawColumn
from ensviz.tables.target import is_named_class, plain_name
from ensviz.tables.wording import listed, quoted


class ContinuousTargetError(InputError):
    """Report that the target is continuous. The `cut` option bins such a target into classes."""


def _canonical_spellings(
    texts: Sequence[str], spell: Callable[[str], str], is_exact: bool
) -> tuple[dict[str, str], list[str]]:
    """Map each text to its canonical spelling, and list up to three texts that were merged.

    If `is_exact` is set and any two texts would merge, every text keeps its own spelling.
    """
    groups = defaultdict(list)
    for text in texts:
        groups[spell(text)].append(text)
    merged = next((group for group in groups.values() if len(group) > 1), [])
    if merged and is_exact:
        return {text: text for text in texts}, []
    return {text: name for name, group in groups.items() for text in group}, sorted(merged)[:3]


def read_categories(column: RawColumn, is_exact: bool, notes: list[str]) -> "pd.Categorical[str]":
    """Return a nominal column as a Categorical with sorted categories, and add to `notes`."""
    codes, texts = column.distinct
    canonical, merged = _canonical_spellings(texts, category_key, is_exact)
    if merged:
        notes.append(
            f"In {quoted(column.name)}, {listed(merged)} count as one category: "
            "the nominal option keeps them apart."
        )
    categories = pd.Index(sorted(set(canonical.values())), dtype=str)
    indices = categories.get_indexer(pd.Index([canonical[text] for text in texts], dtype=str))
    return pd.Categorical.from_codes(np.append(indices, -1)[codes], categories)


def read_labels(
    columns: Sequence[RawColumn], is_exact: bool, keep_case: bool, notes: list[str]
) -> tuple[Ints, Labels]:
    """Encode columns that share one set of labels, and return the codes and the sorted labels.

    The codes have shape (rows, columns), with -1 for a missing label. The labels are integers if
    all are whole numbers, and text otherwise. Any merging is reported in `notes`.
    """
    counts = Counter[str]()
    for codes, texts in (column.distinct for column in columns):
        counts.update(dict(zip(texts, np.bincount(codes[codes >= 0]).tolist(), strict=True)))
    present, is_declared = list(counts), columns[0].is_declared
    words = [text for text in present if not is_number(text)]
    if len(words) < len(present) and NO_NUMBER.issuperset(words) and not is_declared:
        present = [text for text in present if text not in NO_NUMBER]
    canonical, merged = _canonical_spellings(present, spelling, is_exact)
    if merged:
        notes.append(f"Took {listed(merged)} as one label: the nominal option keeps them apart.")
    if not keep_case and not is_declared:
        canonical = _merge_cases(canonical, counts, notes)
    if doubtful := [text for text in present if text.lower() in ("na", "n/a", "nan", "null")]:
        notes.append(f"Kept {listed(doubtful)} as a class: the missing option changes that.")

    names = sorted(set(canonical.values()))
    is_whole = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name, re.ASCII) for name in names)
    if is_whole:
        names.sort(key=int)
    index = {name: code for code, name in enumerate(names)}
    recoded = [
        np.array([*(index.get(canonical.get(text, ""), -1) for text in texts), -1], np.int32)[codes]
        for codes, texts in (column.distinct for column in columns)
    ]
    labels = np.array([int(name) for name in names]) if is_whole else np.array(names, dtype=object)
    return np.column_stack(recoded), labels


def _merge_cases(
    canonical: dict[str, str], counts: Counter[str], notes: list[str]
) -> dict[str, str]:
    """Merge labels that differ only in case or a final full stop into the commonest spelling."""
    groups = defaultdict(list)
    for text in sorted(canonical, key=lambda text: (-counts[text], text)):
        groups[canonical[text].casefold().removesuffix(".")].append(text)
    mixed = [group for group in groups.values() if len({canonical[text] for text in group}) > 1]
    if not mixed:
        return canonical
    # Case carries meaning in labels such as hid and hId, or where nothing else tells them apart.
    if any(_is_oddly_cased(group) for group in mixed) or len(groups) < 2:
        notes.append(f"Kept {listed(mixed[0])} apart, as their case seems meant.")
        return canonical
    merges = ", ".join(f"{listed(group[1:])} into {quoted(group[0])}" for group in mixed[:6])
    more = f" and {len(mixed) - 6:,} more" if len(mixed) > 6 else ""
    notes.append(f"Merged the labels {merges}{more}: the keep-case option keeps them apart.")
    return canonical | {text: group[0] for group in mixed for text in group}


def _is_oddly_cased(group: list[str]) -> bool:
    """Return whether these spellings mix upper and lower case in a way that seems deliberate."""
    odd = [t for t in group if t not in (t.lower(), t.upper(), t.title(), t.capitalize())]
    return len(odd) > 1 or any(text[0].islower() and len(text) <= 3 for text in odd)


def check_discrete(column: RawColumn, max_classes: int, advice: str) -> None:
    """Raise ContinuousTargetError if a numeric target has too many values to be class labels.

    `advice` ends the message, and says how to pick another column.
    """
    values = column.values[~np.isnan(column.values)]
    distinct = pd.unique(values)
    if (distinct % 1).any() or column.is_date:
        allowed = min(10, len(values) / 2)
    # Classes are usually numbered from 0 or 1, so such a target may have more values.
    elif values.min(initial=2) in (0, 1) and plain_name(column) != "age":
        allowed = max(20, len(values) / 3)
    else:
        allowed = max(20, min(30, len(values) / 3), is_named_class(column) * len(values) / 10)
    if len(distinct) > min(allowed, max_classes):
        beyond = (
            f", past the limit of {max_classes:,} classes" if len(distinct) > max_classes else ""
        )
        raise ContinuousTargetError(
            f"The target {quoted(column.name)} looks continuous, with {len(distinct):,} different "
            f"numbers{beyond}: set the cut option to a number of classes, or {advice}."
        )


def cut_into_classes(values: Floats, count: int) -> tuple[Ints, Labels]:
    """Bin values at their quantiles into at most `count` classes, and return codes and labels.

    The codes have shape (rows,), with -1 for NaN. The labels are numbered, so that they sort in the
    order of the bins.
    """
    known = values[~np.isnan(values)]
    edges = np.unique(np.quantile(known, np.arange(1, count) / count, method="lower"))
    below = known[known < known.max()]
    if below.size:  # an edge at the very top would leave the last range empty
        edges = np.unique(np.minimum(edges, below.max()))
    ranges = [*(f"up to {edge:.10g}" for edge in edges), f"over {edges[-1]:.10g}"]
    digits = len(str(len(ranges)))
    names = [f"{number:0{digits}}: {words}" for number, words in enumerate(ranges, 1)]
    codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values))
    return codes, np.array(names, dtype=object)
