"""Let users register a plain function as a pruning method, and validate what it returns."""

import hashlib
import inspect
import re
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import InputError, NotApplicableError
from ensviz._utils.progress import checkpoint
from ensviz.pruning.registry import METHODS, get_method, method
from ensviz.pruning.votes import Selection, Votes

_PLOT_STYLES = (("#D6409F", "star"), ("#12A594", "hexagram"), ("#B8860B", "bowtie"))
_RESERVED = ("full", "fair")  # a study's names for the two whole ensembles


def register_method(name: str, function: Callable[..., Any], *, label: str | None = None) -> None:
    """Register `function(votes, y, size)` as a pruning method, for use like a built-in one.

    Parameters
    ----------
    name : str
        The method's id, in lower-case letters, digits and hyphens. Registering the same id again
        replaces the function.
    function : callable
        `votes` (rows, members) and `y` (rows,) hold the classes as integers from 0. It returns at
        most `size` member numbers, or a pair `(members, weights)`. By naming further parameters it
        also gets `rng`, a seeded NumPy generator, `X`, the features, or `proba`, the members'
        probabilities (rows, members, classes). Its docstring describes it on the page.
    label : str, default=None
        The name that the dashboard shows. By default, this is `name`.

    Returns
    -------
    None

    Examples
    --------
    >>> import ensviz
    >>> def best_alone(votes, y, size):
    ...     return (votes != y[:, None]).mean(axis=0).argsort()[:size]
    >>> ensviz.register_method("best-alone", best_alone)
    >>> ensviz.prune([[0, 1], [0, 0]], [1, 0], "best-alone", size=1).members.tolist()
    [1]
    """
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
        raise InputError(
            f"A method's name is up to 40 small letters, digits and hyphens, not {name!r}."
        )
    own = list(own_methods(list(METHODS)))
    if name in _RESERVED or (name in METHODS and name not in own):
        raise InputError(f"The name {name!r} is taken by ensviz: choose another.")
    select = OwnMethod(name, function, label or name, _optional_parameters(name, function))
    colour, marker = _PLOT_STYLES[[*own, name].index(name) % len(_PLOT_STYLES)]
    idea = (inspect.getdoc(function) or "A method of your own.").split("\n\n")[0]
    method(
        id=name,
        label=select.label,
        family="Your own",
        colour=colour,
        marker=marker,
        idea=" ".join(idea.split()),
        formula="",
        citation="",
        needs_features="X" in select.extras,
        needs_proba="proba" in select.extras,
    )(select)


def own_methods(names: Sequence[str]) -> dict[str, "OwnMethod"]:
    """Return the user-registered methods among `names`, by name."""
    found = {name: get_method(name).select for name in names}
    return {name: select for name, select in found.items() if isinstance(select, OwnMethod)}


@dataclass(frozen=True, eq=False)
class OwnMethod:
    """Adapt a user's function to the signature that the registry calls."""

    name: str
    function: Callable[..., Any]
    label: str
    extras: tuple[str, ...]  # which of rng, X and proba it takes

    def __call__(self, votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
        seed = int(rng.integers(2**63))
        return [self._select(votes, size, seed) for size in sizes]

    def register(self) -> None:
        """Register this method again, as a worker process must before it can run it."""
        register_method(self.name, self.function, label=self.label)

    def digest(self) -> str:
        """Return a hash of the function's source, so that a study never mixes two versions."""
        try:
            text = inspect.getsource(self.function)
        except (OSError, TypeError):
            text = ""
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def _select(self, votes: Votes, size: int, seed: int) -> Selection:
        checkpoint()
        # Pass copies and a fresh generator, so that no size depends on the sizes before it.
        makers: dict[str, Callable[[], Any]] = {
            "rng": lambda: np.random.default_rng(seed),
            "X": lambda: np.array(votes.features),
        }
        codes = np.arange(votes.n_classes)
        if "proba" in self.extras and votes.probabilities is not None:
            makers["proba"] = votes.probabilities.dense
            codes = np.searchsorted(votes.probabilities.classes, votes.classes)
        extras = {name: makers[name]() for name in self.extras}
        try:
            result = self.function(codes[votes.codes], codes[votes.truth], size, **extras)
        except Exception as error:
            raise NotApplicableError(f"{self.name} {describe_failure(error)}") from error
        try:
            return _to_selection(result, size, votes.n_members)
        except InputError as error:
            raise NotApplicableError(f"Asked for {size}, {self.name} returned {error}.") from None


def describe_failure(error: Exception) -> str:
    """Describe an exception from a user's code, as a phrase that starts with "raised"."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    lines = [frame.lineno for frame in frames if frame.filename == frames[0].filename]
    where = f" on line {lines[-1]}" if lines else ""
    return f"raised {type(error).__name__}{where}: {' '.join(str(error).split()).rstrip('.')}."


def _optional_parameters(name: str, function: Callable[..., Any]) -> tuple[str, ...]:
    """Check the function's signature, and return which of rng, X and proba it accepts."""
    try:
        signature = inspect.signature(function)
        extras = tuple(each for each in ("rng", "X", "proba") if each in signature.parameters)
        signature.bind("votes", "y", "size", **dict.fromkeys(extras))
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a function of (votes, y, size).") from None
    return extras


def _to_selection(result: Any, size: int, n_members: int) -> Selection:
    """Validate the result of a user's function, and convert it to a `Selection`.

    The message of any InputError is a phrase that the caller puts after "returned".
    """
    if isinstance(result, Selection):
        result = (result.members, result.weights)
    is_pair = isinstance(result, tuple) and len(result) == 2 and np.iterable(result[0])
    members = _checked_members(result[0] if is_pair else result, n_members)
    weights = _checked_weights(result[1], len(members)) if is_pair else np.ones(len(members))
    members, weights = members[weights > 0], weights[weights > 0]
    if len(members) > size:
        raise InputError(f"{len(members)} members")
    return Selection.of(members, weights)


def _checked_members(result: Any, n_members: int) -> Ints:
    try:
        members = np.array(sorted(result) if isinstance(result, set) else list(result))
    except (TypeError, ValueError):
        raise InputError(f"{type(result).__name__}, not a list of member numbers") from None
    if members.size == 0:
        raise InputError("no members")
    if members.ndim != 1 or members.dtype.kind not in "iu":
        raise InputError("something other than a flat list of whole member numbers")
    for member in members[(members < 0) | (members >= n_members)]:
        raise InputError(f"member {member}, but members run from 0 to {n_members - 1}")
    for member in np.flatnonzero(np.bincount(members.astype(int)) > 1):
        raise InputError(f"member {member} more than once")
    return members


def _checked_weights(result: Any, count: int) -> Floats:
    try:
        weights = np.array(result, dtype=float)
    except (TypeError, ValueError):
        raise InputError("weights that are not numbers") from None
    if weights.shape != (count,):
        raise InputError(f"{weights.size} weights for {count} members")
    if not np.isfinite(weights).all() or weights.min() < 0 or weights.max() == 0:
        raise InputError("weights that are negative, not finite or all zero")
    return np.asarray(weights / weights.max())
