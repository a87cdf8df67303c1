"""Run an ONNX model that ensviz wrote, with onnxruntime."""

import json
from typing import Any

import numpy as np
import pandas as pd

from ensviz.formats.onnx.graph import require
from ensviz.formats.verification import Predictions
from ensviz.tables.schema.inputs import as_dense


class OnnxModel:
    """An onnxruntime session that takes a table and returns `Predictions`."""

    def __init__(self, contents: bytes) -> None:
        runtime = require("onnxruntime")
        options = runtime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = 4, 1
        self.contents = contents
        self.session = runtime.InferenceSession(contents, options, ["CPUExecutionProvider"])

    @property
    def metadata(self) -> dict[str, Any]:
        """The names of the `columns` that the model reads, and a classifier's `classes`."""
        stored = self.session.get_modelmeta().custom_metadata_map
        return {key: json.loads(stored[key]) for key in ("columns", "classes") if key in stored}

    @property
    def notes(self) -> list[str]:
        """A sentence for each output that does not have its usual name."""
        return [
            f"The ONNX output {each.name.rstrip('_')!r} is named {each.name!r}, because a column "
            "has its usual name."
            for each in self.session.get_outputs()
            if each.name.endswith("_")
        ]

    def predict(self, X: Any) -> Predictions:
        """Return a classifier's probabilities and labels, or a regressor's values."""
        *labels, values = self.session.run(None, onnx_inputs(self.session, X))
        return Predictions(values.astype(float).reshape(len(values), -1), *labels)


def onnx_inputs(session: Any, X: Any) -> dict[str, Any]:
    """Split a table into the inputs of an onnxruntime session, each in the type that it takes.

    An input takes the column of its own name, or else the whole table. Missing text is "".
    """
    table, feed = pd.DataFrame(as_dense(X)).rename(columns=str), {}
    for each in session.get_inputs():
        part = table[[each.name]] if each.name in table and each.shape[1] == 1 else table
        if each.type == "tensor(string)":
            feed[each.name] = part.astype("str").fillna("").to_numpy(object)
        else:
            kind = np.float32 if each.type == "tensor(float)" else np.float64
            feed[each.name] = part.to_numpy(kind, na_value=np.nan)
    return feed
