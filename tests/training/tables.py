"""A small table with everything awkward in it."""

import numpy as np
import pandas as pd

from ensviz import Dataset
from ensviz.formats.saved import dumps
from ensviz.training import KINDS, EnsembleSpec, Trainer, learners_for

SPECS = [EnsembleSpec(kind, learner) for kind in KINDS for learner in learners_for(kind)]
TRAIN = np.arange(60)


def awkward(labels=("=1+1", "NA", "b", "c"), colours=("blue", "green", "red", "violet")):
    """The second class and the last colour occur only after the training rows."""
    rng = np.random.default_rng(0)
    codes = rng.choice([0, 2, 3], 120)
    codes[-1] = 1
    colour = np.where(rng.random(120) < 0.6, np.maximum(codes - 1, 0), rng.integers(3, size=120))
    colour[-5:] = 3
    X = pd.DataFrame(
        {
            "length": codes + rng.normal(size=120) * 0.7,
            "colour": pd.Categorical(np.array(colours)[colour]),
            "weight": 1000 * (rng.normal(size=120) - codes),
        }
    ).mask(rng.random((120, 3)) < 0.1)
    X["empty"] = np.nan
    X["flat"] = 0.1
    X["blank"] = pd.Categorical([None] * 120, categories=["x"])
    return Dataset("awkward", X, pd.Series(np.array(labels)[codes], name="class"))


def exported(dataset, spec, seed, selection):
    """The bytes of the saved model, trained on the rows TRAIN."""
    kept = Trainer(dataset, TRAIN, spec, seed).ensemble(selection.members)
    return dumps(kept.take(selection.members, selection.weights))


def numeric(X, y):
    return Dataset("numeric", pd.DataFrame(X).rename(columns=str), pd.Series(y).astype(str))


def spec_id(spec):
    return f"{spec.kind}-{spec.learner}"
