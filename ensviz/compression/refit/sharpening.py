"""Make the target of a refit a little sharper than the forest's own probabilities.

A least-squares fit by a coarser model is less sure than what it fits, and a forest that averages
trees which disagree is usually too unsure already. So probabilities are raised to a power.
"""

import numpy as np

from ensviz._utils.arrays import Floats, Ints

_USUAL_POWER = 1.15
# What labels may choose from, where the forest can be judged on rows that it has not seen.
_POWERS = np.linspace(0.9, 1.4, 11)


def sharpened(proba: Floats, power: float) -> Floats:
    """Raise probabilities to a power, and scale each row to sum to 1 again."""
    raised = proba ** np.float32(power)
    raised /= raised.sum(axis=1, keepdims=True)
    return raised


def choose_power(
    gram: Floats,
    proba: Floats,
    labelled: tuple[Floats, Ints] | None,
    out_of_bag: tuple[Floats, Ints] | None,
) -> float:
    """Return the power for a forest with these probabilities, and this Gram matrix of errors.

    `labelled` and `out_of_bag` each hold some rows' probabilities and class codes, if known.
    """
    if out_of_bag is not None:
        return _best_power(*out_of_bag)
    usual = _usual_power(gram, proba)
    # On its training rows a forest is always right, so they must not make it surer.
    return usual if labelled is None else _best_power(*labelled, at_most=usual)


def _usual_power(gram: Floats, proba: Floats) -> float:
    """Sharpen only the doubt that comes from trees disagreeing, and not that within leaves."""
    doubt = 1 - float((proba**2).sum(axis=1).mean())
    return 1 + (_USUAL_POWER - 1) * min(1.0, float(gram.diagonal().mean()) / max(doubt, 1e-6))


def _best_power(proba: Floats, labels: Ints, at_most: float = np.inf) -> float:
    """Return the power with the lowest Brier score."""
    powers = np.unique(np.minimum(_POWERS, at_most))
    scores = []
    for power in powers:
        raised = sharpened(proba, power)
        scores.append((raised**2).sum() - 2 * raised[np.arange(len(labels)), labels].sum())
    return float(powers[np.argmin(scores)])


def faded(power: float, size: int, n_trees: int) -> float:
    """Return the power for `size` trees: in full for a tenth or fewer, and 1 for the whole."""
    return float(1 + (power - 1) * min(1.0, np.sqrt((1 / size - 1 / n_trees) / 0.09)))
