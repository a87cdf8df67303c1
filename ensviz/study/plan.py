"""Describe what a study should run: its data sets, methods, trials and ensemble settings.

The plan is stored with the results, so that results of different plans are never mixed.
"""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from ensviz._utils.errors import InputError, unknown
from ensviz.experiment import Experiment, View
from ensviz.experiment.result import FAIR_LABEL, FULL_LABEL
from ensviz.model.sizes import count_for
from ensviz.pruning import get_method
from ensviz.pruning.custom import own_methods
from ensviz.pruning.metrics import METRICS
from ensviz.tables import Dataset

MAX_TRIALS = 1000
SPLITS = 6
_MAX_NAME = 300
# The ids of the two unpruned baselines: the full ensemble, and one that also trains on the
# pruning rows.
FULL, FAIR = "full", "fair"
BASELINES = {FULL: FULL_LABEL, FAIR: FAIR_LABEL}
# The fields of an Experiment that a study can set, besides its methods.
SETTINGS = ("members", "seed", "ensemble", "learner", "depth", "fair", "vote")


@dataclass(frozen=True)
class PlannedData:
    """A data set in a plan: its name, a hash of its contents, and how many trials it gets."""

    name: str
    fingerprint: str
    trials: int
    target: str = ""  # the target column of a user's own file, which reading options can change

    @classmethod
    def of(cls, dataset: Dataset, trials: int) -> Self:
        """Return the plan's entry for `dataset`."""
        target = "" if dataset.row_numbers is None else str(dataset.y.name)[:_MAX_NAME]
        return cls(dataset.name, dataset.fingerprint, trials, target)

    def __post_init__(self) -> None:
        _check_text(self.name, self.fingerprint, self.target)
        if type(self.trials) is not int or not 1 <= self.trials <= MAX_TRIALS:
            raise InputError(f"Trials must be from 1 to {MAX_TRIALS:,}, not {self.trials!r}.")


@dataclass(frozen=True)
class PlannedMethod:
    """A method in a plan, with enough detail to show its results where it is not registered."""

    id: str
    label: str
    own_size: bool  # whether it chooses how many members to keep
    code: str  # a hash of a user's own function, or "" for a built-in method

    def __post_init__(self) -> None:
        _check_text(self.id, self.label, self.code)


@dataclass(frozen=True)
class Plan:
    """Everything that decides a study's results, apart from the rows of its data sets."""

    data: tuple[PlannedData, ...]  # sorted by name
    methods: tuple[PlannedMethod, ...]  # the others are compared with the first
    settings: Experiment  # with no methods, since a stored one may not be registered here
    ratio: float = View.ratio
    metric: str = View.metric  # the one that tables show; a trial stores other metrics too
    votes: bool = False  # the data sets are tables of predictions, so nothing is trained
    every_size: bool = True  # if False, each method selects only once, at the ratio
    curves_on: tuple[str, ...] = ()  # data sets that get every size regardless; this is not stored

    def __post_init__(self) -> None:
        if not self.data or not self.methods:
            raise InputError("A study needs at least one data set and one method.")
        for names in ([each.name for each in self.data], [*self.ids, *BASELINES]):
            if len(set(names)) < len(names):
                twice = max(names, key=names.count)
                raise InputError(f"The name {twice!r} is used twice: each needs its own.")
        self.settings.spec.check_prunable()
        if self.metric not in METRICS:
            raise unknown("metric setting", self.metric, METRICS)
        View(replace(self.settings, methods=Experiment.methods), self.ratio, self.metric)

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        data: Sequence[tuple[Dataset, int]],
        ratio: float = View.ratio,
        metric: str = View.metric,
    ) -> Self:
        """Return the plan that runs `experiment` on each (data set, number of trials)."""
        datasets = [dataset for dataset, _ in data]
        votes = _are_prediction_tables(datasets)
        if votes:
            experiment = replace(experiment, ensemble="bagging", learner="tree", depth=None)
            experiment = experiment.on(datasets[0])
        code = {name: own.digest() for name, own in own_methods(experiment.methods).items()}
        planned = (PlannedData.of(each, trials) for each, trials in data)
        methods = tuple(
            PlannedMethod(each.id, each.label, each.own_size, code.get(each.id, ""))
            for each in map(get_method, experiment.methods)
        )
        settings = Experiment(methods=(), **{name: getattr(experiment, name) for name in SETTINGS})
        by_name = tuple(sorted(planned, key=lambda each: each.name))
        return cls(by_name, methods, settings, ratio, metric, votes)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """Rebuild a plan from `as_dict`. A setting that is missing there gets its default."""
        return cls(
            tuple(PlannedData(**each) for each in stored["data"]),
            tuple(PlannedMethod(**each) for each in stored["methods"]),
            Experiment(methods=(), **{name: stored[name] for name in SETTINGS if name in stored}),
            **{
                key: stored[key]
                for key in ("ratio", "metric", "votes", "every_size")
                if key in stored
            },
        )

    def as_dict(self) -> dict[str, Any]:
        """Return the plan as data that JSON can store."""
        lists = {"data": [*map(asdict, self.data)], "methods": [*map(asdict, self.methods)]}
        return lists | self.protocol | {"metric": self.metric}

    @property
    def protocol(self) -> dict[str, Any]:
        """Return the settings that decide a method's scores on a data set."""
        own = {"ratio": self.ratio, "votes": self.votes, "every_size": self.every_size}
        every = {name: getattr(self.settings, name) for name in SETTINGS} | own
        return {name: np.asarray(value).item() for name, value in every.items()}  # plain types

    @property
    def members(self) -> int:
        """Return the number of members in the full ensemble."""
        return self.settings.members

    @property
    def size(self) -> int:
        """Return the number of members that the plan's ratio keeps."""
        return count_for(float(self.ratio), self.members)

    @property
    def ids(self) -> list[str]:
        """Return the methods' ids, in the order in which they were asked for."""
        return [each.id for each in self.methods]

    @property
    def labels(self) -> dict[str, str]:
        """Return a distinct label for each baseline and method, in the order of table columns."""
        whole = BASELINES if self.settings.fair else {FULL: BASELINES[FULL]}
        labels = whole | {each.id: each.label for each in self.methods}
        if "unpruned" in labels:  # old studies stored a label that reads as the full ensemble's
            labels["unpruned"] = get_method("unpruned").label
        texts = list(labels.values())
        return {k: f"{text} ({k})" if texts.count(text) > 1 else text for k, text in labels.items()}

    @property
    def units(self) -> list[tuple[str, int]]:
        """List every (data set, trial) to run.

        They are ordered by trial, so that a run that stops early has covered all data sets equally.
        """
        trials = range(max(each.trials for each in self.data))
        return [(each.name, trial) for trial in trials for each in self.data if trial < each.trials]

    def experiment(self, trial: int | None = None) -> Experiment:
        """Return the experiment of one trial, or with no `trial` the one that `of` was given.

        A trial's seed depends only on the study's seed and the trial's number.
        """
        experiment = replace(self.settings, methods=tuple(self.ids))
        if trial is None:
            return experiment
        seed = np.random.SeedSequence(experiment.seed, spawn_key=(trial,)).generate_state(1)[0]
        return replace(experiment, seed=int(seed)).scoring(self.metric).at(self.size)

    def for_dataset(self, name: str) -> Self:
        """Return this plan with only the data set `name` in it."""
        return replace(self, data=tuple(each for each in self.data if each.name == name))

    def with_trials(self, trials: dict[str, int]) -> Self:
        """Return this plan with new numbers of trials, given by data set name."""
        return replace(self, data=tuple(replace(d, trials=trials[d.name]) for d in self.data))

    def with_current_fingerprints(self, datasets: Sequence[Dataset]) -> Self:
        """Return this plan with today's fingerprint for each data set that is unchanged.

        An older release may have computed a different fingerprint for the same contents.
        """
        given = {dataset.name: dataset for dataset in datasets}
        data = (
            replace(each, fingerprint=given[each.name].fingerprint)
            if each.name in given and given[each.name].has_fingerprint(each.fingerprint)
            else each
            for each in self.data
        )
        return replace(self, data=tuple(data))

    def differences(self, asked: "Plan") -> list[str]:
        """List the reasons why the plan `asked` cannot reuse this plan's results.

        Extra trials, methods and data sets in `asked` are not reasons.
        """
        there, here = self.protocol, asked.protocol
        found = [f"{k} is {there[k]} there and {here[k]} here" for k in here if there[k] != here[k]]
        contents = [{each.name: each.fingerprint for each in plan.data} for plan in (self, asked)]
        code = [{each.id: each.code for each in plan.methods} for plan in (self, asked)]
        return found + _compare("data set", *contents) + _compare("method", *code)

    def command(self, **more: object) -> str:
        """Return the command line that runs this study, with a flag for each keyword of `more`.

        A user's file gets a placeholder, as its bare name might be taken for a bundled set.
        """
        sources = [f"PATH/TO/{each.name}" if each.target else each.name for each in self.data]
        words = ["ensviz", "study", *sources, "--out", "DIR"]
        if len(targets := {each.target for each in self.data} - {""}) == 1:
            words += ["--target", *targets]
        trials = {each.trials for each in self.data}
        words += ["--trials", str(max(trials))]
        for method in self.ids:
            words += ["--method", method]
        defaults = View().flat() | {"fair": False, "votes": False}
        for name, value in (self.protocol | {"metric": self.metric}).items():
            if value != defaults.get(name, value) and not (self.votes and name == "members"):
                words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
        for name, value in more.items():
            words += [f"--{name}", str(value)]
        remark = f"  # some data sets had only {min(trials)}" if len(trials) > 1 else ""
        return shlex.join(words) + remark


def _are_prediction_tables(datasets: Sequence[Dataset]) -> bool:
    """Return whether the data sets hold members' predictions instead of features.

    Raise InputError if only some do, or if they have different numbers of members: curves are
    averaged size by size.
    """
    tables = {each.X.shape[1]: each.name for each in datasets if each.holds_votes}
    if tables and (plain := [each.name for each in datasets if not each.holds_votes]):
        raise InputError(
            f"{next(iter(tables.values()))} holds predictions and {plain[0]} holds features: "
            "give each kind a study of its own."
        )
    if len(tables) > 1:
        counts = " and ".join(f"{name} has {count}" for count, name in list(tables.items())[:2])
        raise InputError(f"A study's tables need the same number of members, but {counts}.")
    return bool(tables)


def _compare(kind: str, there: dict[str, str], here: dict[str, str]) -> list[str]:
    return [
        f"the {kind} {name} " + ("has changed" if name in here else "is missing here")
        for name in there
        if here.get(name) != there[name]
    ]


def _check_text(*values: object) -> None:
    if not all(isinstance(value, str) and len(value) <= _MAX_NAME for value in values):
        raise InputError(f"A study's names must be text of at most {_MAX_NAME} characters.")
