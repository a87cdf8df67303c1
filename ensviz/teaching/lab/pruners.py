"""Define the lab's two pruning methods. The notebook and the answer key quote their source."""

import numpy as np


def best_alone(votes: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    """Keeps the trees that are right most often."""
    right = votes == y[:, None]  # (rows, trees)
    return np.argsort(-right.sum(axis=0), kind="stable")[:size]


def hard_rows(votes: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    """Keeps the trees that are right where many others are wrong."""
    right = votes == y[:, None]
    hardness = (~right).sum(axis=1)
    return np.argsort(-(hardness @ right), kind="stable")[:size]
