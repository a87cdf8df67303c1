"""Run an experiment's training, pruning and scoring, and cache each piece of the work."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ensviz._utils.cache import Cache
from ensviz._utils.errors import InputError, NotApplicableError
from ensviz._utils.progress import checkpoint, stage
from ensviz.experiment.cost import check_memory
from ensviz.experiment.fold import Fold
from ensviz.experiment.fold_builder import make_folds, rehearsal_folds
from ensviz.experiment.paired import margins
from ensviz.experiment.paths import Curve, Path
from ensviz.experiment.recommendation import Rehearsal
from ensviz.experiment.result import Result
from ensviz.experiment.spec import Experiment
from ensviz.pruning import Method, get_method
from ensviz.pruning.auto_size import candidate_sizes, choose_size
from ensviz.tables import Dataset, shared_dataset


def run(
    experiment: Experiment,
    dataset: Dataset | None = None,
    *,
    cache: Cache | None = None,
    threads: int = 1,
) -> Result:
    """Run `experiment` on `dataset`, or else on the bundled data set that it names.

    A method that cannot run is recorded in `Result.refusals`, and the others still run.
    """
    dataset = shared_dataset(experiment.data) if dataset is None else dataset
    experiment, cache = experiment.on(dataset), cache or Cache()
    check_memory(experiment, dataset)
    with stage(None, 0, 2):
        folds = make_folds(experiment, dataset, cache, threads)
    full = _full_ensemble(folds, cache)

    def judged(curve: Curve, own_folds: Sequence[Fold] = folds) -> Curve:
        if (metric := experiment.judged_metric) is None:
            return curve
        key = "margins", curve.key, metric
        return replace(
            curve, margins=cache.fetch(key, partial(margins, curve, own_folds, folds, metric))
        )

    curves, auto, refusals = {}, {}, {}
    methods = [get_method(name) for name in experiment.methods_to_run]
    for index, method in enumerate(methods):
        with stage(None, 1, 2), stage(f"Pruning with {method.label}", index, len(methods)):
            try:
                with stage(None, 0, 2):
                    curve = _curve(experiment, method, folds, cache)
                with stage(None, 1, 2):
                    curves[method.id] = judged(curve)
                if experiment.auto_size and not (method.own_size or method.needs_trees):
                    auto[method.id] = judged(_auto_size(experiment, method, folds, cache))
            except NotApplicableError as error:
                refusals[method.id] = str(error)

    fair = None
    if experiment.fair and experiment.prune_on != "training":
        retrained = _fair_folds(experiment, folds, cache, threads)
        fair = judged(_full_ensemble(retrained, cache), retrained)
    rehearsals = {}
    if experiment.recommends:
        with stage("Choosing a size to recommend"):
            ran = [get_method(name) for name in experiment.methods if name in curves]
            rehearsals = dict(_rehearsals(experiment, ran, folds[0], cache, threads))
    return Result(experiment, dataset, tuple(folds), full, curves, auto, fair, refusals, rehearsals)


def _full_ensemble(folds: Sequence[Fold], cache: Cache) -> Curve:
    paths = (cache.fetch(("whole", fold.key), partial(Path.whole, fold)) for fold in folds)
    return Curve(tuple(paths), key=("whole", *(fold.key for fold in folds)))


def _curve(experiment: Experiment, method: Method, folds: Sequence[Fold], cache: Cache) -> Curve:
    """Run a method on every fold, at its usual sizes and at any in `experiment.extra`."""
    options = experiment.options_for(method.id)

    def curve_at(sizes: list[int], part: Hashable) -> Curve:
        find = partial(Path.find, method, sizes=sizes, **options)
        return _each_fold(method, folds, cache, (*options.items(), part), find)

    sizes = method.curve_sizes(experiment.members)
    curve = curve_at(sizes, "curve")
    for name, size in experiment.extra:
        if name == method.id and size not in sizes:
            paths = map(Path.joined, curve.paths, curve_at([size], size).paths)
            curve = Curve(tuple(paths), key=(curve.key, size))
    return curve


def _auto_size(
    experiment: Experiment, method: Method, folds: Sequence[Fold], cache: Cache
) -> Curve:
    """Run a method on every fold at the size that cross-validation chooses there."""
    options = experiment.options_for(method.id)

    def find(fold: Fold) -> Path:
        votes = fold.votes_for(method)
        return Path.find(
            method, fold, [choose_size(method, votes, fold.seed, **options)], **options
        )

    return _each_fold(method, folds, cache, (*options.items(), "auto"), find)


def _each_fold(
    method: Method, folds: Sequence[Fold], cache: Cache, key: Hashable, find: Callable[[Fold], Path]
) -> Curve:
    """Return the `Curve` of `find(fold)` over the folds, caching each path under `key`."""

    def find_or_refuse(fold: Fold) -> Path | str:
        # A refusal is cached too, since it may come only after much work.
        checkpoint()
        try:
            return find(fold)
        except NotApplicableError as error:
            return str(error)

    paths = []
    for index, fold in enumerate(folds):
        with stage(None, index, len(folds)):
            # Refitted trees ignore the vote setting and get every metric, so their key omits both.
            fold_key = fold.origin if method.needs_trees else fold.key
            path = cache.fetch((method, key, fold_key), partial(find_or_refuse, fold))
        if isinstance(path, str):
            raise NotApplicableError(path)
        paths.append(path)
    return Curve(tuple(paths), key=(method, key, *(fold.key for fold in folds)))


def _fair_folds(
    experiment: Experiment, folds: Sequence[Fold], cache: Cache, threads: int
) -> list[Fold]:
    """Return, for each fold, one with the same test rows that is trained on all the other rows."""
    retrained = make_folds(
        replace(experiment, prune_on="training"), folds[0].dataset, cache, threads
    )
    by_test = {fold.split.test.tobytes(): fold for fold in retrained}
    return [by_test[fold.split.test.tobytes()] for fold in folds]


def _rehearsals(
    experiment: Experiment, methods: Sequence[Method], first: Fold, cache: Cache, threads: int
) -> Iterator[tuple[str, Rehearsal]]:
    """Rehearse each method that takes a size, inside the first fold. Too few rows give nothing."""
    try:
        folds = rehearsal_folds(first, cache, threads)
    except InputError:
        return
    metric, full = experiment.judged_metric or "error", _full_ensemble(folds, cache)
    for method in (each for each in methods if not each.own_size):
        options = experiment.options_for(method.id)
        sizes = candidate_sizes(method, experiment.members)
        find = partial(Path.find, method, sizes=sizes, **options)
        with suppress(InputError):  # a method may fail on these fewer rows, and only loses its mark
            curve = _each_fold(method, folds, cache, tuple(options.items()), find)
            judge = partial(Rehearsal.of, curve, full, folds, metric)
            yield method.id, cache.fetch(("rehearsal", curve.key, metric), judge)
