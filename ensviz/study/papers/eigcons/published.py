"""Read the figures that the paper reports, converting its errors from percentages to fractions."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd

ADVISED_RATIOS = (0.15, 0.3)
# Where we had to guess at the paper's data.
CAVEATS = {
    "auto-mpg": "the paper does not say how it made four classes, and we cut mpg at its quartiles",
    "flag": "we take the landmass as the class, and have one feature more than the paper",
    "machine": "the class is our guess, made with an eye on the published error, so agreement "
    "there is no evidence",
}


@cache
def _stored() -> Any:
    return json.loads(files(__package__).joinpath("published.json").read_text("utf-8"))


def citation() -> str:
    """Return the paper's citation."""
    return str(_stored()["citation"])


def table_1() -> pd.DataFrame:
    """Return Table I: the objective, mistakes and mistakes_sd of each method."""
    return pd.DataFrame(_stored()["table_1"]).T


def tables_2_and_3() -> pd.DataFrame:
    """Return Tables II and III: the error and seconds for each number of members and method."""
    table = pd.DataFrame(_stored()["tables_2_and_3"])
    return table.assign(error=table["error"] / 100)


def table_5() -> pd.DataFrame:
    """Return Table V: the error, sd and EigCons's verdict for each data set and method."""
    rows = [
        (name, method, error / 100, sd / 100, verdict)
        for name, cells in _stored()["table_5"].items()
        for method, (error, sd, verdict) in cells.items()
    ]
    return pd.DataFrame(rows, columns=["dataset", "method", "error", "sd", "verdict"])
