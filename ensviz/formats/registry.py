"""The list of the model formats that can be compressed."""

from typing import Any

from ensviz._utils.errors import InputError
from ensviz.formats.base import ModelFormat
from ensviz.formats.boosters.lightgbm import LightGBMFormat
from ensviz.formats.boosters.xgboost import XGBoostFormat
from ensviz.formats.sklearn.boosting import GradientBoostingFormat, HistGradientBoostingFormat
from ensviz.formats.sklearn.forests import ForestFormat
from ensviz.tables.wording import in_a_sentence

FORMATS: tuple[type[ModelFormat], ...] = (
    ForestFormat,
    GradientBoostingFormat,
    HistGradientBoostingFormat,
    LightGBMFormat,
    XGBoostFormat,
)


def format_for(estimator: Any) -> ModelFormat:
    """Return the reader and writer for an estimator. Raise InputError if there is none."""
    name = type(estimator).__name__
    for each in FORMATS:
        if each.accepts(estimator):
            return each(estimator)
    supported = in_a_sentence(dict.fromkeys(kind for each in FORMATS for kind in each.supported))
    raise InputError(
        f"The {name} cannot be compressed, since ensviz takes only these models: {supported}."
    )
