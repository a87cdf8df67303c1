"""Run an experiment for a page: within the server's limits, from its cache, quick parts first."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from ensviz._utils.errors import InputError
from ensviz.dashboard.server.policy import Server
from ensviz.dashboard.server.scheduler import SlowPart, SlowParts
from ensviz.experiment import Experiment, Result, run
from ensviz.experiment.cost import estimate_seconds
from ensviz.experiment.result import FAIR_LABEL
from ensviz.pruning import get_method
from ensviz.tables import Dataset

# If training is estimated to take longer than this, a page draws the first split before the rest.
_LONG_SECONDS = 5


@dataclass
class ServerRunner:
    """Call `ensviz.experiment.run` with a server's limits and cache. Use it inside a job.

    With `slow`, the slow parts that nobody has computed yet are left out of the result and listed
    there.
    """

    server: Server
    slow: SlowParts | None = None

    def __call__(self, experiment: Experiment, dataset: Dataset) -> Result:
        """Return the experiment's result. Raise InputError if it is over the server's limits."""
        if (result := self.cached_result(experiment, dataset)) is None:
            result = self._run_within_limits(experiment, dataset)
            if self.slow is None or not self.slow.pending:
                self.server.results.store(self._result_key(experiment, dataset), result)
        return result

    def cached_result(self, experiment: Experiment, dataset: Dataset) -> Result | None:
        """Return the complete result if it was computed recently, or else None.

        This is many times quicker than assembling the result from its cached pieces.
        """
        result: Result | None = self.server.results.peek(self._result_key(experiment, dataset))
        # Two visitors may upload equal data, and neither may see the other's name for it.
        return result if result is not None and result.dataset is dataset else None

    def _result_key(self, experiment: Experiment, dataset: Dataset) -> Hashable:
        return experiment, dataset.fingerprint, self.server.policy

    def _run(self, experiment: Experiment, dataset: Dataset) -> Result:
        return run(experiment, dataset, cache=self.server.cache, threads=self.server.policy.threads)

    def _run_within_limits(self, experiment: Experiment, dataset: Dataset) -> Result:
        policy, refusals = self.server.policy, {}
        policy.check(experiment, dataset)
        if experiment.fair:
            try:
                policy.check(replace(experiment, prune_on="training"), dataset)
            except InputError as error:
                refusals[FAIR_LABEL] = f"The fair baseline is left out. {error}"
                experiment = replace(experiment, fair=False)
        if self.slow is not None:
            experiment = _without_slow_parts(experiment, dataset, partial(self._is_ready, dataset))
        result = self._run(experiment, dataset)
        return replace(result, refusals={**result.refusals, **refusals})

    def _is_ready(self, dataset: Dataset, label: str, part: Experiment) -> bool:
        key, work = (part, dataset.fingerprint), partial(self._run, part, dataset)
        return self.slow is None or self.slow.is_ready(SlowPart(label, key, work))


def _without_slow_parts(
    asked: Experiment, dataset: Dataset, ready: Callable[[str, Experiment], bool]
) -> Experiment:
    """Return the experiment `asked`, less each slow part for which `ready` returns False."""
    base = asked.unpruned
    # A refit takes longer than training, but the page is of no use without it. So only its later
    # splits are deferred, whereas other slow methods are deferred altogether.
    refits = tuple(name for name in asked.methods if get_method(name).needs_trees)
    long = bool(refits) or estimate_seconds(base, dataset) > _LONG_SECONDS
    every_split = replace(base, methods=refits)
    if long and asked.splits != "one" and not ready("The other splits", every_split):
        base = replace(base, splits="one")

    def ready_methods() -> Iterator[tuple[str, int | None]]:
        for name in asked.methods_to_run:
            method, options = get_method(name), asked.options_for(name)
            # EigCons's power solver is slow, because it iterates afresh for every size.
            quick = not method.slow and options.get("solver") != "power"
            alone = replace(base, methods=(name,), **options)
            if quick or ready(method.label, alone):
                yield name, None
                for size in (size for each, size in asked.extra if each == name):
                    if quick or ready(f"{method.label} at {size}", alone.at(size)):
                        yield name, size

    found = list(ready_methods())
    part = replace(
        base,
        methods=tuple(name for name in asked.methods if (name, None) in found),
        extra=tuple(each for each in asked.extra if each in found),
        solver=asked.solver,
    )
    sized = replace(part, auto_size=True, extra=())
    fair = asked.fair and asked.prune_on != "training"
    # Rehearsing a quick method on held-out rows takes too little time to be worth a second draw.
    is_quick = asked.prune_on != "training" and part.solver != "power" and not refits
    is_quick &= not any(get_method(name).slow for name in part.methods)
    rehearsed = replace(part, recommends=True, splits="one", extra=())
    return replace(
        part,
        recommends=asked.recommends and (is_quick or ready("Recommended sizes", rehearsed)),
        auto_size=asked.auto_size and ready("Automatic sizes", sized),
        fair=fair and ready(FAIR_LABEL, replace(base, fair=True)),
    )
