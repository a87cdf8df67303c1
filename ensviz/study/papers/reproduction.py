"""Hold the results of running a paper's experiments again, whichever paper it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ensviz._utils.lazy import cached_property
from ensviz.study.analysis.summary import Summary
from ensviz.study.results import Record, Study


@dataclass(frozen=True)
class SolverRun:
    """The result of one pruning method on one ensemble, measured outside any study.

    The EigCons paper compares solvers this way in its Tables I to III. Only Table I uses the last
    two fields. The field names are the keys in solvers.json.
    """

    members: int  # in the full ensemble
    repeat: int
    method: str
    error: float
    seconds: float  # of processor time
    objective: float = 0.0  # the optimum of the method's relaxation, scaled as in the paper's (5)
    mistakes: int = 0  # the number of members that it keeps and the exact search does not


@dataclass(frozen=True, eq=False)
class Reproduction:
    """The results of a paper's experiments: one study for each kind of ensemble that was run.

    The studies share their data sets and methods. Each paper's `reproduce` module builds one of
    these, and its `claims` module judges it.
    """

    studies: Mapping[str, Study]  # by the name of the kind of ensemble
    command: str  # the command line that gives these results
    solver_runs: Sequence[SolverRun] = ()

    @cached_property
    def study(self) -> Study:
        """Return one study that pools, for each data set, the trials of all the studies.

        Tests across data sets use it, because data sets are independent and kinds of ensemble on
        the same data set are not.
        """
        first, *others = studies = list(self.studies.values())
        if not others:
            return first
        records = {name: Record.join([s.records[name] for s in studies]) for name in first.records}
        return replace(first, records=records)

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        """Return the default summary of each study."""
        return {name: Summary.of(study) for name, study in self.studies.items()}

    @cached_property
    def pooled(self) -> Summary:
        """Return the default summary of the pooled study."""
        return Summary.of(self.study)
