"""Write and open the model files of LightGBM (text) and XGBoost (JSON and UBJSON)."""

import json
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from ensviz._utils.errors import InputError
from ensviz.formats.boosters.lightgbm import LightGBMFormat
from ensviz.formats.boosters.lightgbm_text import ModelText
from ensviz.formats.boosters.xgboost import XGBoostFormat


def dump_lightgbm(model: Any) -> bytes:
    """Return the shortest text from which LightGBM loads the model, as a Booster."""
    if not LightGBMFormat.accepts(model):
        raise _cannot_hold("A LightGBM text file", f"this {type(model).__name__}")
    classes = list(getattr(model, "classes_", []))
    if list(map(str, classes)) != list(map(str, range(len(classes)))):
        raise _cannot_hold("A LightGBM text file", "class labels other than 0, 1 and so on")
    text = getattr(model, "booster_", model).model_to_string()
    return str(ModelText.parse(text).shortened()).encode()


def load_lightgbm(contents: bytes) -> Any:
    """Return the Booster in a LightGBM text file."""
    # LightGBM can crash on a file that is cut short, so it gets only text that parses.
    text = ModelText.parse(contents.decode().replace("\r\n", "\n"))
    return _library("lightgbm", "LightGBM").Booster(model_str=str(text))


def dump_xgboost(model: Any, raw_format: str) -> bytes:
    """Return what the model's `save_model` would write. `raw_format` is "json" or "ubj"."""
    if not XGBoostFormat.accepts(model):
        raise _cannot_hold("An XGBoost model file", f"this {type(model).__name__}")
    if not hasattr(model, "get_booster"):
        return bytes(model.save_raw(raw_format))
    if not np.isnan(model.missing):
        raise _cannot_hold("An XGBoost model file", f"the setting missing={model.missing}")
    booster, kind = (
        model.get_booster().copy(),
        "classifier" if is_classifier(model) else "regressor",
    )
    booster.set_attr(scikit_learn=json.dumps({"_estimator_type": kind}))
    return bytes(booster.save_raw(raw_format))


def load_xgboost(contents: bytes) -> Any:
    """Return the model in an XGBoost file: an estimator if one saved it, and else a Booster."""
    if b"learner" not in contents:
        raise ValueError("not an XGBoost model")
    xgboost = _library("xgboost", "XGBoost")
    booster = xgboost.Booster(model_file=bytearray(contents))
    kind = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
    if kind not in ("classifier", "regressor"):
        return booster
    estimator = xgboost.XGBClassifier() if kind == "classifier" else xgboost.XGBRegressor()
    estimator.load_model(bytearray(contents))
    return estimator


def _library(module: str, name: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"Opening this file needs {name}: install it with pip install 'ensviz[{module}]'."
        ) from None


def _cannot_hold(file: str, what: str) -> InputError:
    return InputError(f"{file} cannot hold {what}: write a .joblib file instead.")
