"""List the files that can be downloaded from a run. Each is built only when it is asked for."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from ensviz.experiment import Screen
from ensviz.experiment.model_downloads import can_write_onnx, onnx_file, saved_file, sklearn_file
from ensviz.experiment.own_model import ModelData
from ensviz.experiment.viewing.summary import members_word, metric_name, score_text
from ensviz.formats.exportable import ONLY_CART, can_ship, native_categories_refusal
from ensviz.formats.model_files import ModelFile
from ensviz.formats.onnx.writer import has_onnx, rows_for_onnx
from ensviz.pruning import Method
from ensviz.reports import tables
from ensviz.reports.origin import Origin
from ensviz.reports.report import report
from ensviz.reports.script import script
from ensviz.reports.table_files import Download
from ensviz.tables import Dataset
from ensviz.tables.schema.own_rows import own_rows

MODEL_GROUP = "The pruned model"
# A label, what the file holds, the end of its name, and what writes it.
_Entry = tuple[str, str, str, Callable[[Screen], bytes | Iterable[bytes]]]


@dataclass(frozen=True, kw_only=True)
class ModelDownload(Download):
    """A model's file. It is checked as it is built, which may raise InputError or give notes."""

    export: Callable[[], ModelFile]
    # Returns what the user must do to their file for this model to read it, in whole sentences.
    cautions: Callable[[], tuple[str, ...]]


def files(screen: Screen, origin: Origin | None = None) -> list[Download]:
    """List the downloads for a screen. `origin` is the user's file, or None for a bundled set."""
    needs = "" if origin is None else " It needs your file beside it."
    groups: dict[str, list[_Entry]] = {
        "Share and repeat": [
            ("Report (HTML)", "The charts with their live slider, in one file that works offline.",
             "report.html", partial(report, origin=origin)),
            ("Script (Python)", f"Prints these same numbers.{needs}",
             "script.py", partial(script, origin=origin)),
            ("Table (LaTeX)", "The table at this ratio, for a paper.",
             "table.tex", tables.table_latex),
            ("Record (JSON)", "Every setting, with the table and the curves.",
             "record.json", tables.record_json),
        ],
        "Numbers": [
            ("Table (CSV)", "The table at this ratio, unrounded.", "table.csv", tables.table_csv),
            ("Curves (CSV)", "Each method at each size, on each split.",
             "curves.csv", tables.curves_csv),
            ("Members (CSV)", f"Errors, and each method's weights, on split {screen.split + 1}.",
             "members.csv", tables.members_csv),
        ],
    }  # fmt: skip
    stem = file_stem(screen.dataset)
    models: list[Download] = []
    if screen.focus is not None:
        groups["Numbers"] += _pair_entries(screen, screen.focus)
        if not screen.dataset.holds_votes:
            about = "Its prediction for each row beside the full ensemble's, and the row's part."
            models = [
                *_models(screen, screen.focus, stem),
                Download(
                    f"{stem}-predictions.csv",
                    about,
                    partial(tables.predictions_csv, screen),
                    "Predictions (CSV)",
                    MODEL_GROUP,
                ),
            ]
    others = [
        Download(f"{stem}-{ending}", about, partial(build, screen), label, group)
        for group, entries in groups.items()
        for label, about, ending, build in entries
    ]
    return [*others, *models]


def changed_rows(screen: Screen, method: str) -> Download:
    """Return the file of the test rows that a method's selection spoils and mends."""
    write = partial(tables.changed_rows_csv, screen, method)
    about = "Every such row, with its values and both predictions."
    return Download(
        f"{file_stem(screen.dataset)}-changed-rows.csv", about, write, "Changed rows (CSV)"
    )


def file_stem(dataset: Dataset) -> str:
    """Return how the names of a data set's downloads start."""
    return re.sub(r"\W+", "-", dataset.name)[:40].strip("-") or "ensviz"


def _pair_entries(screen: Screen, method: Method) -> list[_Entry]:
    m, spins = screen.experiment.members, screen.view.spins
    return [
        ("Pairs (CSV)", f"All {m * (m - 1) // 2:,}, marked where {method.label} keeps both.",
         "pairs.csv", tables.pairs_csv),
        ("Roulette pairs (CSV)", f"Those that the wheel drew in {spins:,} spins, and how often.",
         "roulette.csv", tables.roulette_csv),
    ]  # fmt: skip


def _models(screen: Screen, method: Method, stem: str) -> list[ModelDownload]:
    """List the formats in which a method's pruned model can be written."""
    data, selection = screen.dataset, screen.selection(method.id)
    is_own, offered = isinstance(data, ModelData), []

    def offer(label: str, about: str, ending: str, write: Callable[..., ModelFile]) -> None:
        def export() -> ModelFile:
            return write(data, screen.fold.model(selection))

        def cautions() -> tuple[str, ...]:
            if is_own:
                return ()
            return (rows_for_onnx(own_rows(data)) if ending == "onnx" else own_rows(data)).notes

        name = f"{stem}-{method.id}-{len(selection)}.{ending}"
        offered.append(
            ModelDownload(
                name,
                about,
                lambda: export().contents,
                label,
                MODEL_GROUP,
                export=export,
                cautions=cautions,
            )
        )

    if is_cart(screen):
        about = (
            "For joblib.load or pickle.load. It takes your own columns, and does not need ensviz."
        )
        offer("Model (scikit-learn)", about, "pkl", sklearn_file)
        if has_onnx() and can_write_onnx(data, selection.equal_weights):
            about = "For onnxruntime, in any language. It takes your own columns too."
            offer("Model (ONNX)", about, "onnx", onnx_file)
    # Our own format has no place for the steps of a user's Pipeline, or for native categories.
    if not (isinstance(data, ModelData) and (data.user_model.steps or _native_refusal(screen))):
        caution = "" if is_own else screen.experiment.spec.base.caution
        about = f"For ensviz predict or ensviz.load_model. Opening it runs no code. {caution}"
        offer("Model (skops)", about.strip(), "skops", saved_file)
    return offered


def why_not_offered(screen: Screen) -> str:
    """Say why a model cannot be downloaded in some format, or return "" if it can in all."""
    if not is_cart(screen):
        return _native_refusal(screen) or ONLY_CART
    data, reasons = screen.dataset, []
    if not has_onnx():
        reasons.append("For ONNX as well, run pip install '.[onnx]' in the project's folder.")
    elif screen.focus and not can_write_onnx(data, screen.selection(screen.focus.id).equal_weights):
        reasons.append(
            "A Pipeline is written as ONNX only if it ends in a forest whose kept trees count "
            "equally, and these do not."
        )
    if isinstance(data, ModelData) and data.user_model.steps:
        reasons.append("There is no skops file, since ensviz's own format cannot hold a Pipeline.")
    return " ".join(reasons)


def _native_refusal(screen: Screen) -> str:
    data = screen.dataset
    return native_categories_refusal(data.ensemble) if isinstance(data, ModelData) else ""


def is_cart(screen: Screen) -> bool:
    """Return whether the members can be written as scikit-learn and as ONNX."""
    if isinstance(screen.dataset, ModelData):
        return can_ship(screen.dataset.ensemble)
    return screen.has_trees and screen.experiment.spec.base.encoding == "indicators"


def about_model(screen: Screen, method: Method) -> str:
    """Describe the model to download, with its own score, which is not the headline's mean."""
    view, curve, metric = screen.view, screen.curves[method.id], screen.metric
    score = curve.scores(view.metric)[screen.split, curve.index(view.size)]
    full = screen.full.scores(view.metric)[screen.split, 0]
    return (
        f"What the diagrams show, {method.label} on split {screen.split + 1}: "
        f"{len(screen.selection(method.id)):,} of {screen.experiment.members:,} "
        f"{members_word(screen)}. Its {metric_name(screen, 'test')} is {score_text(metric, score)} "
        f"on that split's {len(screen.fold.split.test):,} rows, against "
        f"{score_text(metric, full)} for all."
    )
