"""Build an ONNX graph, one node at a time."""

import json
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import Any

import numpy as np

from ensviz._utils.errors import InputError
from ensviz.formats.verification import one_line

ML = "ai.onnx.ml"
OPSETS = {"": 18, ML: 3}


def require(package: str) -> Any:
    """Import a package of the `onnx` extra. Raise InputError if it is missing or does not work."""
    top = package.partition(".")[0]
    try:
        return import_module(package)
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError) and error.name == top:
            raise InputError(
                f"ONNX needs the package {top}: install ensviz with its extra, as in "
                "pip install '.[onnx]' in the project's folder."
            ) from None
        raise InputError(
            f"{top} {version(top)} is installed, but cannot be imported beside scikit-learn "
            f"{version('scikit-learn')}: {one_line(error).partition(' (')[0]}."
        ) from None


class Graph:
    """An ONNX graph under construction. Methods take and return the names of tensors.

    `columns` are the names of the user's columns that the model reads, which may name its inputs.
    Our own tensors' names start with more slashes than any of those has, so that none can clash.
    """

    def __init__(self, columns: Sequence[str]) -> None:
        self.prefix = "/" + "/" * max((name.count("/") for name in columns), default=0)
        self.onnx = require("onnx")
        self.nodes: list[Any] = []
        self.inputs: list[Any] = []
        self.constants: list[Any] = []
        self.functions: list[Any] = []
        self.opsets = dict(OPSETS)
        self.metadata: dict[str, Any] = {"columns": list(columns)}  # each is stored as JSON

    def type(self, dtype: Any) -> int:
        """Return ONNX's code for a numpy dtype. `object` stands for text."""
        return int(self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def input(self, name: str, dtype: Any, width: int = 1) -> str:
        """Add an input of shape (rows, width)."""
        self.inputs.append(self._described(name, dtype, [None, width]))
        return name

    def constant(self, value: Any, dtype: Any) -> str:
        """Add a constant tensor."""
        name = f"{self.prefix}c{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def add(self, operator: str, *inputs: str, out: str = "", **attributes: Any) -> str:
        """Add a node that has one output, which is named `out` if that is given."""
        out = out or f"{self.prefix}{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, inputs, [out], **attributes))
        return out

    def cast(self, tensor: str, dtype: Any) -> str:
        """Convert a tensor to another type."""
        return self.add("Cast", tensor, to=self.type(dtype))

    def look_up(self, texts: str, codes: dict[str, int], default: int) -> str:
        """Replace each text by its integer in `codes`, or by `default` if it is not there."""
        keys, values = list(codes or [""]), list(codes.values() or [default])
        given: Any = {"keys_strings": keys, "values_int64s": values, "default_int64": default}
        return self.add("LabelEncoder", texts, domain=ML, **given)

    def output(self, name: str, tensor: str, dtype: Any, shape: list[int | None]) -> Any:
        """Describe a tensor as an output. If an input has its name, underscores are appended."""
        while any(each.name == name for each in self.inputs):
            name += "_"
        return self._described(self.add("Identity", tensor, out=name), dtype, shape)

    def serialise(self, *outputs: Any) -> bytes:
        """Return the bytes of the model that has these outputs, each from `output`."""
        helper = self.onnx.helper
        opsets = [helper.make_opsetid(*pair) for pair in self.opsets.items()]
        model = helper.make_model(
            helper.make_graph(self.nodes, "forest", self.inputs, outputs, self.constants),
            opset_imports=opsets,
            ir_version=helper.find_min_ir_version_for(opsets, ignore_unknown=True),
            producer_name="ensviz",
            functions=self.functions,
        )
        helper.set_model_props(model, {key: json.dumps(it) for key, it in self.metadata.items()})
        return bytes(model.SerializeToString())

    def _described(self, name: str, dtype: Any, shape: list[int | None]) -> Any:
        return self.onnx.helper.make_tensor_value_info(name, self.type(dtype), shape)
