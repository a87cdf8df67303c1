"""Define `ensviz predict`, which prints a model's prediction for each row of a file."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from ensviz.cli.reading import CHOICES, Reading, reading_flags


@reading_flags(without=tuple(name for name in CHOICES if name != "target"))
def predict(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="A model saved by ensviz, or a file from ensviz compress. A joblib or pickle file "
            "runs its own code, so give only one that you trust.",
        ),
    ],
    file: Annotated[str, typer.Argument(metavar="FILE", help="A table with the model's columns.")],
    trust: Annotated[
        list[str] | None, typer.Option(metavar="TYPE", help="Let a skops file build this type.")
    ] = None,
    *,
    reading: Reading,
) -> None:
    """Print a model's prediction for each row of a file, as CSV."""
    import pandas as pd

    from ensviz.reports.table_files import csv_chunks

    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        if _is_saved_model(model):
            predictions = _saved_predictions(model, file, notes, reading)
        else:
            predictions = _other_predictions(model, trust or [], file, notes, reading)
    for note in dict.fromkeys([*(" ".join(str(each.message).split()) for each in caught), *notes]):
        typer.echo(f"Note: {note}", err=True)
    # As bytes, so that the result is UTF-8 whatever the console's own encoding.
    typer.echo(b"".join(csv_chunks([pd.DataFrame({"prediction": predictions})])), nl=False)


def _is_saved_model(path: str) -> bool:
    """Tell whether to open a file with `load_model`, which runs nothing.

    A file is unpickled only if its name says that it is a pickle.
    """
    from ensviz.formats.saved.archive import top_level_loader

    if (loader := top_level_loader(path)) is not None:
        return loader != "ObjectNode"

    from ensviz.formats.model_files import ENDINGS, SKOPS

    return ENDINGS.get(Path(path).suffix.lower(), SKOPS) is SKOPS


def _saved_predictions(model: str, file: str, notes: list[str], reading: Reading) -> Any:
    from ensviz.formats.saved import load_model

    pruned = load_model(model)
    shares = pruned.shares(pruned.schema.transform(file, notes, **reading))
    return pruned.classes_[shares.argmax(axis=1)]


def _other_predictions(
    path: str, trust: list[str], file: str, notes: list[str], reading: Reading
) -> Any:
    """Return the labels or the values that a model in another library's format predicts."""
    from ensviz.formats.model_files import load_model_file, predictor
    from ensviz.formats.model_rows import explaining_rejection, read_rows_for
    from ensviz.formats.onnx.rows import read_onnx_rows
    from ensviz.formats.onnx.runtime import OnnxModel
    from ensviz.formats.user_model import UserModel

    model = load_model_file(path, trust)
    if isinstance(model, OnnxModel):
        X = read_onnx_rows(model, file, notes, **reading)
    else:
        X, _ = read_rows_for(UserModel.of(model), file, notes, labelled=False, **reading)
    with explaining_rejection():
        found = predictor(model)(X)
    return found.values[:, 0] if found.labels is None else found.labels
