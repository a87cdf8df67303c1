"""Write a user's whole model as ONNX: its steps, its trees and its wrappers."""

from typing import Any

from ensviz._utils.errors import InputError
from ensviz.formats.onnx.encoding import write_matrix
from ensviz.formats.onnx.targets import write_inverse
from ensviz.formats.onnx.trees import write_classifier, write_values
from ensviz.formats.user_model import UserModel


def model_to_onnx(model: Any, X: Any) -> bytes:
    """Write any model that `compress` returns. X, rows that it takes, gives its columns' types.

    A model that picks columns by name or reads text has an input for each column, and any other
    has one input `X`. A classifier's outputs are `label` and `probabilities`, and a regressor's is
    `value`. Raise InputError, naming the cause, if some part of the model cannot be written.
    """
    user_model = UserModel.of(model)
    ensemble = user_model.ensemble
    if user_model.is_calibrated:
        raise InputError(
            "A CalibratedClassifierCV cannot be written as ONNX: compress it first, which gives a "
            "model with no calibrator."
        )
    graph, matrix = write_matrix(user_model, X)
    if ensemble.classes is not None:
        return write_classifier(graph, matrix, ensemble, user_model.threshold(X))
    values = write_values(graph, matrix, ensemble)
    if transformers := user_model.target_transformers:
        values = graph.cast(values, "f8")
        for transformer in reversed(transformers):
            values = write_inverse(graph, values, transformer)
        values = graph.cast(values, "f4")
    return graph.serialise(graph.output("value", values, "f4", [None, 1]))
