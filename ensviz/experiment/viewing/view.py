"""Define `View`, the main page's state: an `Experiment` and the settings for displaying it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, ClassVar, Self

from ensviz._utils.errors import InputError, unknown
from ensviz.evaluation.scores import SCORES
from ensviz.experiment.own_model import ModelData
from ensviz.experiment.spec import MAX_MEMBERS, Experiment, trains_on
from ensviz.experiment.viewing.links import SERVED, UPLOAD, PageView, read_switch
from ensviz.model.sizes import count_for
from ensviz.pruning import get_method
from ensviz.pruning.metrics import METRICS
from ensviz.tables import Dataset, catalogue
from ensviz.training import get_learner, learners_for

_EXPERIMENT_FIELDS = tuple(
    each.name
    for each in fields(Experiment)
    if each.name not in ("extra", "all_metrics", "judged_metric", "recommends")
)

# The settings that decide a run's rows and members, and how those vote and are chosen.
RUN_SETTINGS = (
    "data", "ensemble", "learner", "depth", "members", "seed", "splits", "shares", "prune_on",
    "vote", "solver", "group",
)  # fmt: skip

ANY_BUDGET = 0
REGRESSION_METRICS = {name: SCORES[name] for name in ("r2", "rmse", "mae")}
# A link that names one of these is about whole members.
_MEMBER_SETTINGS = ("ratio", "methods", "pin", "show")

# How "As you would ship it" differs from the papers' protocol.
_SHIPPING = {
    "prune_on": "training",
    "vote": "soft",
    "methods": ("refit", "eigcons", "cs-omp", "unpruned"),
    "ratio": 0.1,
}


def read_shares(text: str) -> tuple[int, ...]:
    """Parse the proportions of a split, such as "2:1:1", into a tuple of integers."""
    try:
        return tuple(int(share) for share in text.split(":"))
    except ValueError:
        raise InputError(f"The shares must be whole numbers like 2:1:1, not {text!r}.") from None


def _read_data(text: str) -> str:
    if text not in (UPLOAD, SERVED) and text not in catalogue(with_regression=True):
        raise unknown("data set", text, catalogue())
    return text


def _read_pin(text: str) -> tuple[str, float]:
    method, _, ratio = text.rpartition(":")
    return method, float(ratio)


def _checked_tolerance(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"The tolerance must be a number that is 0 or more, not {value!r}.")
    return float(value)


@dataclass(frozen=True)
class View(PageView):
    """Hold an `Experiment` together with the settings that only affect how it is shown.

    Keywords, flags, URLs and records name the fields of both in one flat list.
    """

    experiment: Experiment = field(default_factory=Experiment)
    ratio: float = 0.3  # the fraction of the members to keep
    metric: str = "error"
    rows: str = "test"
    show: str | None = None  # the method in the headline and the diagrams
    kappa: str = "label"
    spins: int = 200
    pair_error: str = "weighted"
    split: int = 1  # the split in the diagrams, counted from 1
    member: int | None = None  # the highlighted member
    pin: tuple[str, float] | None = None  # a method and a ratio in this run, to compare with
    mode: str = "paper"  # the preset, which sets the other fields' defaults
    axis: str = "members"  # the unit of the curve's size axis
    group: str | None = None  # a feature whose rows stay in one part, and that no member sees
    tolerance: float = 0.01  # the loss that the user can bear, in the metric's own units
    # The budget, if the dashboard compresses the model and does not choose among its members. It is
    # `ANY_BUDGET` until the user picks one.
    max_bytes: int | None = None

    CHOICES: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "metric": {
            key: each.name[0].upper() + each.name[1:]
            for key, each in (METRICS | REGRESSION_METRICS).items()
        },
        "rows": {"test": "Test rows", "pruning": "Pruning rows"},
        "kappa": {"label": "Labels", "outcome": "Right/wrong"},
        "pair_error": {"weighted": "Weighted", "plain": "Plain"},
        "mode": {"paper": "As in the paper", "ship": "As you would ship it"},
        "axis": {"members": "Members", "bytes": "Bytes"},
    }
    RANGES: ClassVar[Mapping[str, tuple[int, int]]] = {
        "spins": (1, 2000),
        "split": (1, 6),
        "max_bytes": (ANY_BUDGET, 10**10),
        "member": (0, MAX_MEMBERS - 1),
    }
    PRESET = "mode"
    ALWAYS = ("data", "members", "methods", "ratio", "seed")
    READERS: ClassVar[Mapping[str, Callable[[str], Any]]] = {
        **dict.fromkeys(Experiment.RANGES, int),
        "data": _read_data,
        "ratio": float,
        "tolerance": float,
        "methods": lambda text: tuple(text.split(",")) if text else (),
        "shares": read_shares,
        "fair": read_switch,
        "auto_size": read_switch,
        "pin": _read_pin,
    }
    SEPARATORS: ClassVar[Mapping[str, str]] = {"shares": ":", "pin": ":"}

    def __post_init__(self) -> None:
        object.__setattr__(self, "pin", tuple(self.pin) if self.pin else None)
        super().__post_init__()
        if self.pin and len(self.pin) != 2:
            raise InputError("The pin must be a method and a ratio.")
        for method in (*(self.pin or ())[:1], *([] if self.show is None else [self.show])):
            get_method(method)
        for ratio in (self.ratio, *(self.pin or ())[1:]):
            if isinstance(ratio, bool) or not isinstance(ratio, Real):
                raise InputError(f"The ratio must be a number, not {ratio!r}.")
            count_for(float(ratio), self.experiment.members)
        object.__setattr__(self, "tolerance", _checked_tolerance(self.tolerance))

    @classmethod
    def start(cls, preset: str | None = None) -> Self:
        """Return the default view for the mode "paper" or "ship"."""
        view = cls() if preset is None else cls(mode=preset)
        return view.replaced(**_SHIPPING) if preset == "ship" else view

    @classmethod
    def of(cls, **settings: Any) -> Self:
        """Build a view from flat keywords, such as those from `flat`, even after JSON."""
        view = cls.start(settings.get("mode"))
        for name in sorted(settings.keys() - view.flat().keys()):
            raise unknown("setting", name, view.flat())
        try:
            view = view.replaced(**settings)
        except TypeError as error:
            raise InputError(f"A setting has a value of the wrong type: {error}.") from None
        if not view.experiment.methods:
            raise InputError("Choose at least one method.")
        return view

    @classmethod
    def for_model(cls, own: ModelData, /, **settings: Any) -> Self:
        """Build a view of a user's model, defaulting to "ship" and the model's own vote."""
        defaults = cls.start(settings.setdefault("mode", "ship")).experiment.methods
        return cls.of(**own.defaults(defaults) | settings)

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> tuple[Self, list[str]]:
        """Parse a link. One for shipping is about budgets, unless it is about whole members."""
        view, notes = super().from_query(query)
        names_size = view.max_bytes is not None or not query.keys().isdisjoint(_MEMBER_SETTINGS)
        is_budget = view.mode == "ship" and not names_size
        return view.replaced(max_bytes=ANY_BUDGET) if is_budget else view, notes

    def flat(self) -> dict[str, Any]:
        """Return the experiment's public settings and the view's own in one dict."""
        own = {name: value for name, value in vars(self).items() if name != "experiment"}
        return {name: getattr(self.experiment, name) for name in _EXPERIMENT_FIELDS} | own

    def to_query(self) -> dict[str, str]:
        """Return the URL parameters. With a budget, those about whole members are left out."""
        query = super().to_query()
        if self.max_bytes is None:
            return query
        unused = (*_MEMBER_SETTINGS, *["max_bytes"] * (self.max_bytes == ANY_BUDGET))
        return {name: text for name, text in query.items() if name not in unused}

    def replaced(self, **changes: Any) -> Self:
        """Return a copy with these changes, which may name the experiment's fields too."""
        inner = {name: changes.pop(name) for name in _EXPERIMENT_FIELDS if name in changes}
        return replace(self, experiment=replace(self.experiment, **inner), **changes)

    def changed(self, **changes: Any) -> Self:
        """Return a copy with a user's changes, resetting any settings that they invalidate."""
        old = self.experiment
        if changes.get("mode", self.mode) != self.mode:
            defaults = self.start(changes["mode"]).flat()
            changes = {
                name: defaults[name] for name in (*_SHIPPING, "show", "pin", "max_bytes")
            } | changes
        if "data" in changes:
            changes.setdefault("group", None)
            changes.setdefault("max_bytes", self.max_bytes and ANY_BUDGET)
        if "ensemble" in changes and old.learner not in learners_for(changes["ensemble"]):
            changes.setdefault("learner", "tree")
        if "learner" in changes and not get_learner(changes["learner"]).has_depth:
            changes.setdefault("depth", None)
        if self.show not in changes.get("methods", old.methods):
            changes.setdefault("show", None)
        # `pin` belongs to this run. A new upload has the same `data`, so naming that counts too.
        was = self.flat()
        if "data" in changes or any(changes.get(n, was[n]) != was[n] for n in RUN_SETTINGS):
            changes.setdefault("pin", None)
        return self.replaced(**changes)

    @property
    def size(self) -> int:
        """Return the number of members that the ratio keeps."""
        return count_for(float(self.ratio), self.experiment.members)

    @property
    def pinned(self) -> tuple[str, int] | None:
        """Return the pinned method's id and size, or None."""
        if self.pin is None:
            return None
        return self.pin[0], count_for(float(self.pin[1]), self.experiment.members)

    def ratio_for(self, size: int) -> float:
        """Return a ratio of at most four decimals that keeps exactly `size` members."""
        return round(size / self.experiment.members, 4)

    def grouped(self, dataset: Dataset) -> Dataset:
        """Return the data set, grouped by the view's `group` column if it has one."""
        if self.group is None:
            return dataset
        if not trains_on(dataset):
            raise InputError("With a model or a table of predictions, group is a reading option.")
        return dataset.grouped_by(self.group)

    def to_run(self, dataset: Dataset, recommends: bool = False) -> Experiment:
        """Return the experiment behind this view, and on request its recommended sizes too."""
        if self.max_bytes is not None or self.metric not in METRICS:
            setting = "max_bytes" if self.metric in METRICS else f"The metric {self.metric}"
            raise InputError(
                f"{setting} is only for the dashboard's view of budgets: elsewhere, use compress "
                "and compare_models."
            )
        view = replace(self, experiment=self.experiment.on(dataset))
        others = [view.pinned] if view.pinned else []
        if view.mode == "ship":
            others.append(("unpruned", 1))  # for the headline, even where it is not drawn
        return view.experiment.judging(view.metric, recommends).at(view.size, *others)
