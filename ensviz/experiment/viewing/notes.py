"""Write the warnings and notes that a reader needs in order to trust a `Screen`'s results."""

import numpy as np

from ensviz.experiment.budgets.applicability import can_compress
from ensviz.experiment.own_model import SEEN_ROWS, ModelData
from ensviz.experiment.viewing.screen import Screen
from ensviz.pruning import Method, get_method

# An ensemble with a lower error than this on its training rows gives pruning little to go on.
_FEW_ERRORS = 0.15
_BELOW_CHANCE = 0.9  # the share of chance's recall, below which bad luck is unlikely


def warnings_on(screen: Screen) -> list[str]:
    """Return the warnings shown above the charts: refused methods and unreliable scores."""
    seen = isinstance(screen.dataset, ModelData) and screen.dataset.looks_seen
    return [*([SEEN_ROWS] if seen else []), *_worse_than_chance(screen), *screen.refusals.values()]


def _worse_than_chance(screen: Screen) -> list[str]:
    """Return a warning if a table of predictions is mostly wrong, as when a class is mistaken."""
    fold = screen.fold
    if not screen.dataset.holds_votes:
        return []
    classes = np.unique(fold.truth)
    recall = np.mean([(fold.predictions[fold.truth == code] == code).mean() for code in classes])
    if recall >= _BELOW_CHANCE / len(classes):
        return []
    return [
        f"The members do worse than chance: they find {recall:.0%} of each class on average. Check "
        "the labels, and which class any probabilities belong to."
    ]


def imbalance_note(screen: Screen) -> str:
    """Return a sentence if the error is on show and one class is so large that it says little."""
    return screen.majority.note(screen.view.metric)


def notes_on(screen: Screen) -> list[str]:
    """Return lesser notes, such as on unconverged solvers or members that barely differ."""
    notes = []
    for name, curve in screen.curves.items():
        label = get_method(name).label
        notes += [f"{label}: {note}" for path in curve.paths for note in path.notes]
    notes += [note for fold in screen.folds if fold.pool for note in fold.pool.notes]
    data = screen.dataset
    if isinstance(data, ModelData) and data.averages and screen.experiment.vote == "hard":
        notes.append(
            "Your model averages its members' probabilities, and this is a hard vote, so the full "
            "ensemble here does not predict quite as yours does. A soft vote would."
        )
    if not screen.fold.whole.equal_weights and any(_is_unweighted(m) for m in screen.methods):
        notes.append(
            "The full ensemble weights its members, as AdaBoost does, while most methods give "
            "those that they keep an equal vote. So such a method differs from the full ensemble "
            "even when it keeps every member. First k keeps the ensemble's own weights."
        )
    if screen.view.mode == "ship" and not can_compress(screen.experiment, data):
        notes.append(
            "These members can only be kept or dropped whole. Budgets of bytes need a forest, "
            "bagging or gradient boosting of scikit-learn's trees, which can be saved to a file."
        )
    return list(dict.fromkeys(notes + _about_members(screen)))


def _is_unweighted(method: Method) -> bool:
    return not method.weighted and method.id != "unpruned"


def _about_members(screen: Screen) -> list[str]:
    """Return notes if the pruning rows do little to tell the members apart."""
    fold = screen.fold
    votes, errors = fold.predictions[fold.split.prune], fold.errors("pruning")
    little = "so there is little to choose between them."
    if not errors.any():
        return [f"Every member is right on every pruning row, {little}"]
    if (votes == votes[:, :1]).all():
        return [f"All members vote alike on the pruning rows, {little}"]
    notes = []
    if perfect := np.count_nonzero(errors == 0):
        members = "1 member makes" if perfect == 1 else f"{perfect} members make"
        notes.append(
            f"{members} no error on the pruning rows of this split, which leaves little to "
            "choose between the best."
        )
    full = screen.full.scores("error", "pruning").mean()
    if screen.experiment.prune_on == "training" and full < _FEW_ERRORS:
        notes.append(
            f"The members have already seen the rows that prune them, and the full ensemble gets "
            f"only {full:.1%} of those wrong. Deep trees make few errors on their training rows, "
            "so the methods that choose by those errors have little to go on."
        )
    return notes
