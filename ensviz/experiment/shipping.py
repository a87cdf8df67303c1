"""Compress a user's model into a file, and gather the evidence for that file.

Every figure about predictions comes from rows that the refit did not see. They are the user's test
rows if there are any. Otherwise the same compression is rehearsed with some rows held back, so that
the model that ships can still learn from all of them.
"""

import traceback
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ensviz._utils import progress
from ensviz._utils.arrays import Ints
from ensviz._utils.errors import InputError
from ensviz.compression.api import Compression, shrink
from ensviz.evaluation.changes import compare_predictions, no_comparison
from ensviz.evaluation.held_out import hold_back, row_keys
from ensviz.evaluation.intervals import MIN_INTERVAL_ROWS
from ensviz.evaluation.models import (
    Measured,
    holds_training_rows,
    judge,
    measure_costs,
    truth_codes,
)
from ensviz.formats.model_files import ModelFile, dump_model, export_model, file_format
from ensviz.formats.model_rows import explaining_rejection
from ensviz.formats.user_model import UserModel
from ensviz.formats.verification import one_line
from ensviz.tables.schema.inputs import take_rows
from ensviz.tables.wording import counted

# With fewer distinct rows than this, a rehearsal would mostly report luck.
_MIN_DISTINCT_ROWS = 100


class Sample(NamedTuple):
    """Rows as a model takes them, and their labels or None."""

    X: Any
    y: Any

    def take(self, rows: Ints) -> "Sample":
        """Return the rows at these positions."""
        return Sample(take_rows(self.X, rows), None if self.y is None else self.y[rows])


class SizePoint(NamedTuple):
    """One model on the curve of score against size."""

    n_bytes: int
    comparison: dict[str, Any]  # with the original, from `compare_predictions`
    is_chosen: bool


@dataclass(frozen=True, eq=False)
class Shipment:
    """A compressed model's file, and what is known about it."""

    contents: bytes
    evidence: dict[str, Any]  # with the keys of `compare_models`
    curve: list[SizePoint]  # the smallest first. Empty unless asked for and measurable.


def ship(
    model: Any,
    data: Sample,
    ending: str,
    *,
    test: Sample | None = None,
    seed: int = 0,
    with_curve: bool = False,
    **limit: Any,
) -> Shipment:
    """Compress `model` on `data` into the file format of `ending`, and judge the result.

    `limit` is `size`, `max_leaves` or `max_bytes`, as `compress` takes them, but the bytes are
    those of the file.
    """
    job = _Job(UserModel.of(model), data, ending, seed, with_curve, limit)
    before = job.measure_original()  # which raises before the work if the format will not do
    with progress.stage("Compressing", 0, 1 if test else 2):
        result = job.shrink(data, with_curve and test is not None)
    file = export_model(result.model, ending, data.X)
    job.notes += [*result.notes, *file.notes]
    costs = measure_costs(before, job.measured(result.model, file), data.X)
    if test:
        judged, curve = job.test(result, file, test)
    elif result.distrusts_rows:
        judged, curve = _unmeasured("Nor can they judge the new model: give rows with --test.")
    else:
        with progress.stage("Rehearsing with some rows held back", 1, 2):
            judged, curve = job.rehearse()
    evidence = costs | judged | {"notes": [*job.notes, *judged["notes"]]}
    return Shipment(file.contents, evidence, curve)


_Judgement = tuple[dict[str, Any], list[SizePoint]]


class _Job:
    """The steps of `ship`, with the settings and the notes that they share."""

    def __init__(
        self,
        original: UserModel,
        data: Sample,
        ending: str,
        seed: int,
        with_curve: bool,
        limit: dict[str, Any],
    ) -> None:
        self.original, self.data, self.ending = original, data, ending
        self.seed, self.with_curve, self.limit = seed, with_curve, limit
        self.notes: list[str] = []
        _ = original.ensemble  # raises InputError, with the reason, if it cannot be compressed
        with explaining_rejection():
            self.matrix = original.matrix(data.X)
        self.keys = row_keys(self.matrix)

    def measure_original(self) -> Measured:
        """Measure the original in the output's format, or else in memory."""
        original = self.original
        try:
            return self.measured(original.model, self.export(original.model))
        except InputError:
            # The new model has no search or calibrator, so the format may yet hold that.
            self.export(original.rebuild(original.ensemble))
        self.notes.append(
            f"No {file_format(self.ending).name} can hold the original, so its bytes are those of "
            "its pickle, and it is timed in memory."
        )
        return Measured.in_memory(original)

    def export(self, model: Any) -> ModelFile:
        return export_model(model, self.ending, self.data.X)

    def measured(self, model: Any, file: ModelFile) -> Measured:
        loaded = file_format(self.ending).load(file.contents, None)
        return Measured(UserModel.of(model), len(file.contents), loaded)

    def n_bytes(self, model: Any) -> int:
        return len(dump_model(model, self.ending, self.data.X))

    def shrink(self, rows: Sample, with_curve: bool) -> Compression:
        try:
            return shrink(
                self.original.model,
                *rows,
                random_state=self.seed,
                measure=self.n_bytes,
                with_curve=with_curve,
                **self.limit,
            )
        except (InputError, MemoryError):
            raise
        except Exception as error:
            # A step may take every real row and still refuse a blend. Other faults are ours.
            frames = traceback.extract_tb(error.__traceback__)
            if not any(frame.name == "transform" for frame in frames):
                raise
            raise InputError(
                "One of the model's steps refused the rows that compression blends from the cells "
                f"of real ones ({type(error).__name__}: {one_line(error)})."
            ) from error

    def test(self, result: Compression, file: ModelFile, test: Sample) -> _Judgement:
        """Judge the file itself, on the test rows that are not also rows of the refit."""
        with explaining_rejection():
            matrix = self.original.matrix(test.X)
        is_shared = np.isin(row_keys(matrix), self.keys)
        if is_shared.all():
            return _unmeasured("Every test row is also in DATA, so none can judge the new model.")
        if is_shared.any():
            self.notes.append(
                f"Left out {counted(int(is_shared.sum()), 'test row')} of {len(is_shared):,} that "
                "the refit saw, since DATA holds the same values."
            )
        return self.judge("test", result, file, test, matrix, np.flatnonzero(~is_shared))

    def rehearse(self) -> _Judgement:
        """Compress again without some rows, and judge that model on them."""
        is_held = hold_back(self.keys, self.seed)
        n_distinct = len(np.unique(self.keys))
        if n_distinct < _MIN_DISTINCT_ROWS or is_held.sum() < MIN_INTERVAL_ROWS:
            return _unmeasured(
                f"DATA has {counted(n_distinct, 'distinct row')}, which is too few "
                "to hold some back and judge the new model on them: give new rows with --test."
            )
        try:
            result = self.shrink(self.data.take(np.flatnonzero(~is_held)), self.with_curve)
            file = self.export(result.model)
        except InputError as error:
            return _unmeasured(f"The rehearsal failed, so give new rows with --test. {error}")
        return self.judge(
            "rehearsal", result, file, self.data, self.matrix, np.flatnonzero(is_held)
        )

    def judge(
        self,
        source: str,
        result: Compression,
        file: ModelFile,
        sample: Sample,
        matrix: Any,
        rows: Ints,
    ) -> _Judgement:
        """Compare `file` with the original on these `rows` of a sample, whose matrix is given."""
        original, classes = self.original, self.original.classes
        all_truth = truth_codes(sample.y, classes, matrix.shape[0])
        X, truth = Sample(sample.X, all_truth).take(rows)
        # A part of the training rows is harder to recognise than all of them.
        is_training = source == "rehearsal" and holds_training_rows(original, matrix, all_truth)
        with explaining_rejection():
            before, after = original.predict(X), file.predict(X)
        judged: dict[str, Any] = {"measured_on": source}
        judged |= judge(original, before, after, X, truth, is_training)
        for changed in judged["changed_rows"]:
            changed["row"] = int(rows[changed["row"]])
        curve = [SizePoint(len(file.contents), judged, True)] if self.with_curve else []
        for other in result.curve:
            found = compare_predictions(before, UserModel.of(other).predict(X), classes, truth)
            curve.append(SizePoint(self.n_bytes(other), found, False))
        return judged, sorted(curve, key=lambda point: point.n_bytes)


def _unmeasured(reason: str) -> _Judgement:
    empty = {"measured_on": None} | no_comparison()
    return empty | {"looks_trained_on": False, "notes": [reason]}, []
