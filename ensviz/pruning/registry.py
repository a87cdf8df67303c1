"""Keep the registry of pruning methods, which menus, help, figures and contract tests all read."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ensviz._utils.errors import InputError, NotApplicableError, unknown
from ensviz.pruning.votes import Selection, Votes

# A method's function is called as select(votes, sizes, rng, **options). It returns a Selection for
# each of the ascending `sizes`.
Select = Callable[..., list[Selection]]
_S = TypeVar("_S", bound=Select)

FAMILIES = (
    "Optimisation",
    "Compressed sensing",
    "Ordering",
    "Clustering",
    "Beyond the papers",
    "Baseline",
    "Your own",
)


@dataclass(frozen=True)
class Method:
    """Hold a pruning method's function, its requirements, and how the dashboard presents it."""

    select: Select
    id: str
    label: str
    family: str
    colour: str
    marker: str  # a Plotly symbol, so that colour is never the only cue
    idea: str  # two plain sentences that explain the method
    formula: str  # LaTeX
    citation: str
    our_choice: str = ""  # where the source is silent, or we depart from it
    dash: str = "solid"
    weighted: bool = False
    # It ignores the requested size, and so is drawn as a point and not as a curve.
    own_size: bool = False
    needs_features: bool = False
    needs_labels: bool = True
    needs_proba: bool = False
    needs_trees: bool = False  # it reads `votes.source`, and gives `Refitted` selections
    slow: bool = False  # the dashboard draws the quick methods first, and adds this one later
    # For a method too slow to run at every size, this maps the number of members to the sizes.
    grid: Callable[[int], Sequence[int]] | None = None

    @property
    def options(self) -> list[str]:
        """Return the names of the method's keyword options."""
        parameters = inspect.signature(self.select).parameters.values()
        return [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]

    def curve_sizes(self, n_members: int) -> list[int]:
        """Return the sizes at which this method's curve is computed."""
        return list(self.grid(n_members) if self.grid else range(1, n_members + 1))

    def run(
        self, votes: Votes, sizes: Sequence[int], seed: int | None = None, **options: Any
    ) -> list[Selection]:
        """Check the method's requirements, and return a `Selection` for each of `sizes`.

        `sizes` are ascending counts from 1 to the number of members. Raise NotApplicableError if
        `votes` lack something that the method needs.
        """
        for name in options.keys() - self.options:
            takes = f"its options are {', '.join(self.options)}" if self.options else "it has none"
            raise InputError(f"{self.id} has no option {name!r}: {takes}.")
        if self.needs_labels and votes.known_truth is None:
            raise NotApplicableError(f"{self.id} needs the true labels, but y is None.")
        if self.needs_features and votes.features is None:
            raise NotApplicableError(f"{self.id} needs the features X, and there are only votes.")
        if self.needs_proba and votes.probabilities is None:
            raise NotApplicableError(
                f"{self.id} needs the members' probabilities, and there are only votes."
            )
        return self.select(votes, sizes, np.random.default_rng(seed), **options)


_methods: dict[str, Method] = {}


def method(**fields: Any) -> Callable[[_S], _S]:
    """Return a decorator that registers a method. The keywords are the fields of `Method`."""

    def register(select: _S) -> _S:
        _methods[fields["id"]] = Method(select, **fields)
        return select

    return register


def get_method(name: str) -> Method:
    """Return the registered method with this id, or raise InputError."""
    if not isinstance(name, str) or name not in _methods:
        raise unknown("method", name, METHODS)
    return _methods[name]


def all_methods() -> list[Method]:
    """Return every method, ordered by family, with the quick ones first in each."""
    return sorted(
        _methods.values(), key=lambda each: (FAMILIES.index(each.family), each.slow, each.id)
    )


class _Descriptions(Mapping[str, str]):
    """Map each pruning method's id to its description, including methods that you register.

    Examples
    --------
    >>> import ensviz
    >>> ensviz.METHODS["eigcons"].split(":")[0]
    'EigCons'
    """

    def __getitem__(self, name: str) -> str:
        return f"{_methods[name].label}: {_methods[name].idea}"

    def __iter__(self) -> Iterator[str]:
        return (each.id for each in all_methods())

    def __len__(self) -> int:
        return len(_methods)

    def __repr__(self) -> str:
        return repr(dict(self))


METHODS: Mapping[str, str] = _Descriptions()
