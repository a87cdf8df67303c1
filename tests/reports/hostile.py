"""A table whose every word would do harm if it were not kept as text."""

import csv
import io

import numpy as np

LABELS = ["=1+1", "![x](y)", '<a href="z">z</a>', "</script><i>", "%{x}"]
COLUMNS = ["@SUM(A1)", "**b** $x$ :smile:", "<b>it's</b>", "\\input{x} & 50%"]
TARGET = '"""; import os #'
NAME = "![n](y) <i>_$&'.csv"


def table(votes=False, rows=60, delimiter=","):
    """Bytes of a CSV. With `votes`, each column is a member that is right most of the time."""
    rng = np.random.default_rng(0)
    codes = np.arange(rows) % len(LABELS)
    labels = np.array(LABELS)
    guesses = [
        labels[np.where(rng.random(rows) < 0.7, codes, rng.integers(len(LABELS), size=rows))]
        for _ in COLUMNS
    ]
    numbers = [(codes + rng.normal(size=rows)).round(2).astype(str) for _ in COLUMNS[1:]]
    numbers[0][::7] = ""
    columns = guesses if votes else [guesses[0], *numbers]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerows([[*COLUMNS, TARGET], *zip(*columns, labels[codes], strict=True)])
    return text.getvalue().encode()
