"""Link functions, which turn the raw score that trees add up to into a prediction."""

from typing import Literal

import numpy as np
from scipy.special import expit, softmax

from ensviz._utils.arrays import Floats

# "identity" is for forests and plain regression, "logit" for two classes, "softmax" for more, and
# "log" for targets that must be positive, as in Poisson regression.
Link = Literal["identity", "logit", "softmax", "log"]

_SMALLEST = 1e-12


def predictions_from_raw(raw: Floats, link: Link) -> Floats:
    """Apply the inverse link to (rows, outputs) raw scores. One logit gives two probabilities."""
    if link == "logit":
        return np.hstack([expit(-raw), expit(raw)])
    if link == "softmax":
        return np.asarray(softmax(raw, axis=1))
    return np.exp(raw) if link == "log" else raw


def raw_from_predictions(predictions: Floats, link: Link) -> Floats:
    """Return finite raw scores that give these predictions: undo `predictions_from_raw`."""
    if link == "identity":
        return predictions
    logs = np.log(np.maximum(predictions, _SMALLEST))
    if link == "logit":
        return np.asarray(logs[:, 1:] - logs[:, :1])
    return np.asarray(logs - logs.mean(axis=1, keepdims=True) if link == "softmax" else logs)
