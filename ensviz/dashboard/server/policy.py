"""Define a server's limits, and the `server` object that all visitors share.

The library sets no such limits of its own. It takes these as arguments.
"""

import os
from dataclasses import dataclass, field

from ensviz._utils.cache import Cache
from ensviz._utils.errors import InputError
from ensviz.dashboard.served import Served
from ensviz.dashboard.server.launch import CLASSROOM_UPLOAD_MEGABYTES
from ensviz.dashboard.server.scheduler import Scheduler
from ensviz.experiment import Experiment
from ensviz.experiment.budgets.applicability import can_prune
from ensviz.experiment.cost import estimate_seconds
from ensviz.experiment.spec import MAX_MEMBERS
from ensviz.study.background import StudyLimits
from ensviz.tables import Dataset, Limits


@dataclass(frozen=True)
class Policy:
    """The limits of one server. The defaults suit a single user at their own machine."""

    classroom: bool = False  # visitors are not trusted, and their studies are temporary
    threads: int = min(4, os.cpu_count() or 1)  # for one job
    members: int = MAX_MEMBERS
    votes: int = 40_000_000  # rows times members
    training_seconds: float = 1800  # estimated, on one core
    cache_bytes: float = 600e6
    disconnected_bytes: float = 3e9  # for all the uploads of sleeping or closed tabs
    upload: Limits = field(default_factory=Limits)
    studies: StudyLimits = field(default_factory=StudyLimits)

    def check(self, experiment: Experiment, dataset: Dataset) -> None:
        """Raise InputError, before any work starts, if the experiment is too large or too slow."""
        if can_prune(experiment, dataset):
            experiment = experiment.on(dataset)
        m, n = experiment.members, len(dataset.y)
        most = min(self.members, self.votes // n)
        if m > most:
            raise InputError(
                f"{m:,} members on {n:,} rows is over the limit ({self.members:,} members, "
                f"{self.votes:,} votes): lower members to {most:,} or fewer."
            )
        seconds = estimate_seconds(experiment.unpruned, dataset)
        if seconds > self.training_seconds:
            fitting = int(m * self.training_seconds / seconds)
            fix = f"lower members to {fitting:,} or fewer" if fitting >= 2 else "use fewer rows"
            raise InputError(
                f"Training would take about {seconds:,.0f} s, over the limit of "
                f"{self.training_seconds:,.0f} s: {fix}."
            )


CLASSROOM = Policy(
    classroom=True,
    threads=1,  # the other cores belong to the other visitors
    members=500,
    votes=2_000_000,
    training_seconds=60,
    cache_bytes=120e6,  # the libraries take 400 MB, and the whole must stay under 700
    disconnected_bytes=100e6,
    upload=Limits(megabytes=CLASSROOM_UPLOAD_MEGABYTES, rows=20_000, columns=500, cells=2_000_000),
    studies=StudyLimits(
        trials=10,
        data_sets=12,
        estimated_seconds=120,
        running_seconds=300,
        per_visitor=1,
        queue=30,
        stored=200,
        unpacked_bytes=20_000_000,
        curves=300,
        csv_rows=1_000_000,
    ),
)


@dataclass
class Server:
    """The state that all visitors share. The `serve` command sets the first two fields."""

    policy: Policy = field(default_factory=Policy)
    served: Served | None = None
    scheduler: Scheduler = field(default_factory=Scheduler)
    cache: Cache = field(init=False)  # trained ensembles, pruning paths and scenes
    results: Cache = field(init=False)  # complete results of recent experiments
    # HTML tables, which are too quick to need a turn in the queue.
    tables: Cache = field(init=False)

    def __post_init__(self) -> None:
        self.cache = Cache(self.policy.cache_bytes, self.scheduler)
        self.results, self.tables = Cache(max_bytes=40e6), Cache(max_bytes=10e6)


server = Server()
