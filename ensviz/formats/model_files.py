"""Write a user's model to a file, and open one, in each of the file formats that ensviz knows.

To add a file format for models, add a `FileFormat` to `FILE_FORMATS`, and name its ending in the
help of `--out` in `ensviz.cli.compress`. `compress` and `predict` then write, check and open it. A
new library's models also need a `ModelFormat`, from `base`.

Opening a joblib or pickle file runs whatever code it holds, so never open an upload here.
"""

import io
import pickle
import re
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

import joblib
import sklearn
from sklearn.exceptions import InconsistentVersionWarning

from ensviz._utils.errors import InputError
from ensviz._utils.files import PathName, expanded
from ensviz.formats.boosters.files import dump_lightgbm, dump_xgboost, load_lightgbm, load_xgboost
from ensviz.formats.onnx.runtime import OnnxModel
from ensviz.formats.onnx.user_models import model_to_onnx
from ensviz.formats.skops_files import ZIP_SIGNATURE, dump_skops, load_skops
from ensviz.formats.user_model import UserModel
from ensviz.formats.verification import (
    WRITE_ROWS,
    Predictions,
    one_line,
    sample_rows,
    verify_written,
)
from ensviz.tables.wording import quoted


@dataclass(frozen=True)
class FileFormat:
    """One way to store a model in a file."""

    name: str  # as it stands in a sentence, such as "ONNX file"
    endings: tuple[str, ...]
    # Takes a model, and rows that show its columns' types.
    dump: Callable[[Any, Any], bytes]
    # Takes the bytes, and the code that a skops file may name (None for any). Returns a model.
    load: Callable[[bytes, Collection[str] | None], Any]
    # Whether it computes in single precision where the model does not.
    rounds: bool = False


@dataclass(frozen=True, eq=False)
class ModelFile:
    """The bytes of a model's file, which have been loaded back and checked."""

    contents: bytes
    notes: list[str]  # sentences for the user, such as on rounding
    predict: Callable[[Any], Predictions]  # runs the model that was loaded back from `contents`


def _dump_joblib(model: Any, _: Any) -> bytes:
    joblib.dump(model, file := io.BytesIO())
    return file.getvalue()


def _load_joblib(contents: bytes, _: Any) -> Any:
    return joblib.load(io.BytesIO(contents))


JOBLIB = FileFormat("joblib file", (".joblib",), _dump_joblib, _load_joblib)
# joblib opens plain pickles too, and people give its files these endings.
PICKLE = FileFormat(
    "pickle", (".pkl", ".pickle"), lambda model, _: pickle.dumps(model, protocol=5), _load_joblib
)
SKOPS = FileFormat("skops file", (".skops",), lambda model, _: dump_skops(model), load_skops)
ONNX = FileFormat(
    "ONNX file", (".onnx",), model_to_onnx, lambda contents, _: OnnxModel(contents), rounds=True
)
LIGHTGBM = FileFormat(
    "LightGBM text file",
    (".txt",),
    lambda model, _: dump_lightgbm(model),
    lambda contents, _: load_lightgbm(contents),
)
XGBOOST_JSON = FileFormat(
    "JSON file of XGBoost",
    (".json",),
    lambda model, _: dump_xgboost(model, "json"),
    lambda contents, _: load_xgboost(contents),
)
XGBOOST_UBJ = FileFormat(
    "UBJSON file of XGBoost",
    (".ubj",),
    lambda model, _: dump_xgboost(model, "ubj"),
    lambda contents, _: load_xgboost(contents),
)

FILE_FORMATS: tuple[FileFormat, ...] = (
    JOBLIB,
    PICKLE,
    SKOPS,
    ONNX,
    LIGHTGBM,
    XGBOOST_JSON,
    XGBOOST_UBJ,
)
ENDINGS = {ending: each for each in FILE_FORMATS for ending in each.endings}


def file_format(ending: str) -> FileFormat:
    """Return the format of files with this ending, such as ".onnx". Raise InputError if none."""
    if ending.lower() not in ENDINGS:
        raise InputError(f"The name of a model's file must end in one of {', '.join(ENDINGS)}.")
    return ENDINGS[ending.lower()]


def dump_model(model: Any, ending: str, X: Any) -> bytes:
    """Return the bytes of a model's file, unchecked. Use `export_model` for one to hand over.

    X holds rows that the model takes. Raise InputError if the format cannot hold the model.
    """
    chosen = file_format(ending)
    try:
        return chosen.dump(model, X)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # other libraries' errors share no base class
        what = f"this {type(model).__name__}: {one_line(error)}"
        if "<lambda>" in str(error):
            what = "a lambda: replace it with a function that can be imported"
        raise InputError(
            f"Nothing was written, because the {chosen.name} cannot hold {what}."
        ) from error


def export_model(model: Any, ending: str, X: Any) -> ModelFile:
    """Write a model's file in memory, load it back, and check on X that it predicts as the model.

    Raise InputError, with one sentence that names the cause, if it does not.
    """
    rows = sample_rows(X, WRITE_ROWS)
    contents = dump_model(model, ending, X)
    return verified_file(file_format(ending), contents, rows, UserModel.of(model).predict(rows))


def verified_file(
    chosen: FileFormat, contents: bytes, rows: Any, expected: Predictions
) -> ModelFile:
    """Load a file's bytes back. Raise InputError unless they predict `expected` for `rows`."""
    loaded = cache(lambda: chosen.load(contents, None))
    predict = cache(lambda: predictor(loaded()))
    notes = verify_written(chosen.name, lambda: predict()(rows), expected, chosen.rounds)
    notes += loaded().notes if isinstance(loaded(), OnnxModel) else []
    return ModelFile(contents, notes, predict())


def predictor(model: Any) -> Callable[[Any], Predictions]:
    """Return the function that predicts with a model from `load_model_file`."""
    return (model if isinstance(model, OnnxModel) else UserModel.of(model)).predict


def load_model_file(path: PathName, trust: Collection[str] = ()) -> Any:
    """Open the model in a file. Raise InputError, naming the cause, if that cannot be done.

    The ending decides the format. A file with an unknown ending may be a skops file, a joblib file
    or a pickle. `trust` names further types and functions that a skops file may hold.
    """
    name, file = quoted(path, 200), expanded(path)
    try:
        contents = file.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {(error.strerror or str(error)).lower()}.") from None
    chosen = ENDINGS.get(file.suffix.lower(), JOBLIB)
    if chosen in (JOBLIB, PICKLE) and contents.startswith(ZIP_SIGNATURE):
        chosen = SKOPS
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InconsistentVersionWarning)
        try:
            model = chosen.load(contents, trust)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # unpickling the wrong bytes can raise anything
            raise _load_error(name, chosen, error, _other_version(contents, caught)) from None
    if not hasattr(model, "predict"):
        raise InputError(f"{name} holds a {type(model).__name__}, and not a model.")
    if version := _other_version(b"", caught):
        warnings.warn(
            f"{name} was saved with scikit-learn {version}, and {sklearn.__version__} is "
            "installed, which may not run it rightly.",
            stacklevel=2,
        )
    for each in caught:
        if not isinstance(each.message, InconsistentVersionWarning):
            warnings.warn(each.message, stacklevel=2)
    return model


def _other_version(contents: bytes, caught: list[warnings.WarningMessage]) -> str | None:
    """Return the version of scikit-learn that wrote a file, if it is not the installed one."""
    for each in caught:
        if isinstance(each.message, InconsistentVersionWarning):
            return str(each.message.original_sklearn_version)
    # Loading can fail before any estimator is whole enough to warn.
    found = re.search(rb"_sklearn_version.{1,200}?(\d+\.\d+\.(?:dev)?\d+)", contents, re.DOTALL)
    return found[1].decode() if found and found[1].decode() != sklearn.__version__ else None


def _load_error(name: str, chosen: FileFormat, error: Exception, version: str | None) -> InputError:
    """Explain why the file `name` did not open. `version` is from `_other_version`."""
    lacks_code = isinstance(error, ImportError | AttributeError) and (
        re.fullmatch(r"[\w.]+", error.name or "") or "Can't get attribute" in str(error)
    )
    if version and not (lacks_code and "sklearn" not in str(error)):
        return InputError(
            f"{name} was saved with scikit-learn {version}, and {sklearn.__version__}, which is "
            f"installed, cannot open it: install scikit-learn=={version}, or fit the model again."
        )
    if lacks_code:
        return InputError(
            f"{name} needs code that cannot be imported here ({one_line(error)}): install it, or "
            "call ensviz from Python where it is defined."
        )
    expected = "joblib, pickle or skops file" if chosen is JOBLIB else f"valid {chosen.name}"
    return InputError(f"{name} is not a {expected}, or is damaged.")
