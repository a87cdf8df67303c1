"""Write the inverse of a TransformedTargetRegressor's transformer as ONNX nodes."""

from typing import Any

import numpy as np
from scipy import special
from sklearn import preprocessing as sk
from sklearn.pipeline import Pipeline

from ensviz._utils.errors import InputError
from ensviz.formats.onnx.graph import Graph

_SCALERS = (sk.StandardScaler, sk.MinMaxScaler, sk.RobustScaler, sk.MaxAbsScaler)

# Each inverse function as a list of operators, with any second operand.
_Operations = list[tuple[Any, ...]]
_FUNCTIONS: list[tuple[Any, _Operations]] = [
    (None, []),
    (np.exp, [("Exp",)]),
    (np.expm1, [("Exp",), ("Sub", 1)]),
    (np.exp2, [("Mul", np.log(2)), ("Exp",)]),
    (special.exp10, [("Mul", np.log(10)), ("Exp",)]),
    (special.expit, [("Sigmoid",)]),
    (np.square, [("Pow", 2)]),
    (np.sqrt, [("Sqrt",)]),
    (np.log, [("Log",)]),
    (np.log1p, [("Add", 1), ("Log",)]),
    (np.reciprocal, [("Reciprocal",)]),
    (np.negative, [("Neg",)]),
]


def write_inverse(graph: Graph, values: str, transformer: Any) -> str:
    """Apply a fitted transformer's `inverse_transform` to a (rows, 1) tensor of doubles.

    Raise InputError, naming the transformer or its function, if ONNX has nothing like it.
    """
    kind = type(transformer)
    if kind is Pipeline:
        for _, step in reversed(transformer.steps):
            values = values if step in (None, "passthrough") else write_inverse(graph, values, step)
        return values
    if kind in _SCALERS:
        offset, one = np.ravel(transformer.inverse_transform(np.array([[0.0], [1.0]])))
        return _applied(graph, values, [("Mul", one - offset), ("Add", offset)])
    if kind is sk.PowerTransformer:
        return _inverse_power(graph, values, transformer)
    name = kind.__name__
    if kind is sk.FunctionTransformer:
        for function, operations in _FUNCTIONS:
            if transformer.inverse_func is function and not transformer.inv_kw_args:
                return _applied(graph, values, operations)
        name = f"inverse function {getattr(transformer.inverse_func, '__name__', '')}".rstrip()
    raise InputError(f"The target's {name} cannot be written as ONNX: choose another kind of file.")


def _applied(graph: Graph, values: str, operations: _Operations) -> str:
    for operator, *operands in operations:
        values = graph.add(operator, values, *(graph.constant(each, "f8") for each in operands))
    return values


def _inverse_power(graph: Graph, values: str, transformer: Any) -> str:
    if transformer.standardize:
        values = write_inverse(graph, values, transformer._scaler)
    (power,) = transformer.lambdas_
    if transformer.method == "box-cox":
        return _applied(graph, values, _inverse_box_cox(power))
    # Yeo and Johnson's transform is a shifted Box-Cox transform on each side of 0.
    above = _applied(graph, values, [*_inverse_box_cox(power), ("Sub", 1)])
    below = _applied(graph, values, [("Neg",), *_inverse_box_cox(2 - power), ("Neg",), ("Add", 1)])
    return graph.add("Where", _applied(graph, values, [("Less", 0)]), below, above)


def _inverse_box_cox(power: float) -> _Operations:
    return [("Exp",)] if abs(power) < 1e-9 else [("Mul", power), ("Add", 1), ("Pow", 1 / power)]
