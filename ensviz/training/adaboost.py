"""Track AdaBoost's row and member weights by SAMME (Zhu, Zou, Rosset and Hastie, 2009).

SAMME stops at a member that is perfect or no better than chance. Here the row weights are reset
instead, so that an ensemble always reaches its requested size.
"""

import numpy as np

from ensviz._utils.arrays import Floats, Ints

RESTART_NOTE = (
    "AdaBoost met a member that was perfect or no better than chance on the training rows, so it "
    "reset the row weights and carried on from a bootstrap sample."
)
_ERROR_TOLERANCE = 1e-10
_MIN_MEMBER_WEIGHT = 1e-6


class AdaBoostState:
    """Hold AdaBoost's weights during training.

    They depend only on the members' votes, so they can be rebuilt by replaying stored votes.
    """

    def __init__(self, y: Ints) -> None:
        self._y = y
        self._n_classes = max(2, len(np.unique(y)))
        # These are the next member's row weights, which sum to 1. None asks for a bootstrap sample.
        self.row_weights: Floats | None = self._uniform_weights()
        self.member_weights: list[float] = []
        self.first_restart: int | None = None  # the first member to be trained after a restart

    def add(self, votes: Ints) -> None:
        """Compute a member's weight from its `votes` on the training rows, and reweight those."""
        weights = self.row_weights
        if weights is None:
            weights = self._uniform_weights()
            self.first_restart = self.first_restart or len(self.member_weights)
        wrong = votes != self._y
        error = float(weights[wrong].sum())
        if error < _ERROR_TOLERANCE:
            # Its true weight is infinite, so weight it as if it had erred on half a row.
            alpha, self.row_weights = self._alpha(0.5 / len(wrong)), None
        elif error > 1 - 1 / self._n_classes - _ERROR_TOLERANCE:
            alpha, self.row_weights = 0.0, None
        else:
            alpha = self._alpha(error)
            unnormalised = weights * np.exp(alpha * wrong)
            self.row_weights = unnormalised / unnormalised.sum()
        self.member_weights.append(max(alpha, _MIN_MEMBER_WEIGHT))

    def _alpha(self, error: float) -> float:
        return float(np.log((1 - error) / error * (self._n_classes - 1)))

    def _uniform_weights(self) -> Floats:
        return np.full(len(self._y), 1 / len(self._y))
