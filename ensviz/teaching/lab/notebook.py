"""Write the programming exercises as a Jupyter notebook, with one function left to finish."""

import inspect
import json
from collections.abc import Sequence
from typing import Any

from ensviz.teaching.lab import pruners
from ensviz.teaching.lab.items import DATA, KEPT, Item

_INTRO = """\
It needs Python with ensviz installed: run `pip install .` in a copy of the project.

A pruner is a function of `votes` (rows, trees), the true classes `y` (rows,) and `size`.
It sees only the pruning rows, and returns the numbers of the trees to keep."""
_TO_FINISH = '''\
def hard_rows(votes, y, size):
    """Keeps the trees that are right where many others are wrong."""
    # Your turn. Until you change it, this keeps the first trees.
    return np.arange(size)'''
_COMPARE = """\
def compare(fair):
    ensviz.register_method("best-alone", best_alone, label="Best alone")
    ensviz.register_method("hard-rows", hard_rows, label="Hard rows")
    methods = ["best-alone", "hard-rows", "eigcons"]
    found = ensviz.compare("{data}", methods=methods, ratio={ratio}, seed={seed}, fair=fair)
    print(pd.DataFrame(found["table"]).round(3).to_string(index=False))


compare(fair=False)"""


def notebook(title: str, seed: int, items: Sequence[Item]) -> bytes:
    """Return the .ipynb file. `items` is the whole lab sheet, so that the numbering matches it."""
    write, report = (
        f"## {number}. {item.title}\n\n{item.ask}"
        for number, item in enumerate(items, start=1)
        if item.in_notebook
    )
    cells = [
        ("markdown", f"# {title}\n\n{_INTRO}"),
        ("code", "import numpy as np\nimport pandas as pd\n\nimport ensviz"),
        ("markdown", write),
        ("code", inspect.getsource(pruners.best_alone).rstrip()),
        ("code", _TO_FINISH),
        ("code", _COMPARE.format(data=DATA, ratio=KEPT / 100, seed=seed)),
        ("markdown", report),
        ("code", "compare(fair=True)"),
        ("markdown", "*Your sentence:*"),
    ]
    content = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
        },
        "cells": [_cell(number, *cell) for number, cell in enumerate(cells)],
    }
    return json.dumps(content, indent=1).encode()


def _cell(number: int, kind: str, source: str) -> dict[str, Any]:
    cell: dict[str, Any] = {"id": f"c{number}", "cell_type": kind, "metadata": {}, "source": source}
    return cell | ({"execution_count": None, "outputs": []} if kind == "code" else {})
