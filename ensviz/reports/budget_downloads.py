"""List the files that can be downloaded from the Prune page when it compresses to a budget."""

from collections.abc import Callable
from typing import NamedTuple

from ensviz._utils.errors import InputError
from ensviz.experiment.budgets.final import final_model, shipment_of
from ensviz.experiment.budgets.screen import BudgetScreen
from ensviz.experiment.budgets.summary import curve_table, subject
from ensviz.experiment.own_model import AnyModelData
from ensviz.formats.model_files import file_format
from ensviz.formats.onnx.writer import has_onnx, rows_for_onnx
from ensviz.reports.compressed import report_page
from ensviz.reports.downloads import file_stem
from ensviz.reports.table_files import csv_chunks
from ensviz.tables.schema.own_rows import own_rows


class BudgetFile(NamedTuple):
    """A file to offer. `write` takes the screen, so that the offer need not keep one in memory."""

    label: str
    name: str
    about: str
    write: Callable[[BudgetScreen], bytes]


def files(screen: BudgetScreen) -> tuple[list[BudgetFile], list[BudgetFile]]:
    """Return the files that most people want, and the others."""
    data, stem, name = screen.dataset, _stem(screen), _model_name(screen)
    if isinstance(data, AnyModelData):
        kind = file_format(data.file_ending).name
        about, cautions = (
            f"A {kind} of the same kind as yours. It does not need ensviz.",
            list[str](),
        )
    else:
        about = "A scikit-learn pickle that takes your own columns, and does not need ensviz."
        rows = own_rows(data)
        cautions = [each for each in rows_for_onnx(rows).notes if each not in rows.notes]
    onnx = " ".join(["The same model for onnxruntime. The budget is not for this file.", *cautions])
    report = "Its size, speed and scores beside the full model's, in one page that works offline."
    main = [
        BudgetFile("Final model", name, about, _model),
        *[BudgetFile("Final model (ONNX)", f"{stem}.onnx", onnx, _onnx)] * has_onnx(),
        BudgetFile("Evidence (HTML)", f"{stem}-report.html", report, _report),
    ]
    about = "The score of each model on the curve, unrounded."
    curve = BudgetFile("Curve (CSV)", f"{file_stem(data)}-curve.csv", about, _curve)
    return main, [curve, changed_rows(screen)]


def changed_rows(screen: BudgetScreen) -> BudgetFile:
    """Return the file of the test rows that compression spoils and mends."""
    about = "Every row that is spoiled or mended, with its values and both predictions."
    return BudgetFile("Changed rows (CSV)", f"{_stem(screen)}-changed-rows.csv", about, _changed)


def _stem(screen: BudgetScreen) -> str:
    return f"{file_stem(screen.dataset)}-{screen.budget / 1000:.10g}kB"


def _model_name(screen: BudgetScreen) -> str:
    data = screen.dataset
    return _stem(screen) + (data.file_ending if isinstance(data, AnyModelData) else ".pkl")


def _model(screen: BudgetScreen) -> bytes:
    return final_model(screen.source, screen.budget).contents


def _onnx(screen: BudgetScreen) -> bytes:
    if isinstance(contents := final_model(screen.source, screen.budget).onnx, str):
        raise InputError(contents)
    return contents


def _report(screen: BudgetScreen) -> bytes:
    return report_page(shipment_of(screen), subject(screen), _model_name(screen)).encode()


def _curve(screen: BudgetScreen) -> bytes:
    return b"".join(csv_chunks([curve_table(screen)]))


def _changed(screen: BudgetScreen) -> bytes:
    return b"".join(csv_chunks([screen.changes(screen.budget).rows()]))
