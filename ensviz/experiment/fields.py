"""Provide a base class for frozen dataclasses of settings that validate their own fields."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

from ensviz._utils.errors import InputError, unknown


@dataclass(frozen=True)
class Checked:
    """Validate a dataclass's fields against its `CHOICES` and `RANGES` on construction.

    The dashboard builds its controls from the same two tables. A field in `RANGES` whose default is
    None may always be None.
    """

    CHOICES: ClassVar[Mapping[str, Mapping[str, str]]] = {}  # field -> id -> words on the page
    RANGES: ClassVar[Mapping[str, tuple[float, float]]] = {}  # field -> lowest and highest

    def __post_init__(self) -> None:
        for name, choices in self.CHOICES.items():
            if getattr(self, name) not in choices:
                raise unknown(f"{name} setting", getattr(self, name), choices)
        for name, bounds in self.RANGES.items():
            if getattr(self, name) is not None or getattr(type(self), name) is not None:
                check_range(name, getattr(self, name), *bounds)


def check_range(name: str, value: object, low: float, high: float) -> None:
    """Raise InputError unless `low <= value <= high`. Integer bounds require an integer."""
    integers_only = isinstance(low, int)
    is_number = isinstance(value, Integral if integers_only else Real) and not isinstance(
        value, bool
    )
    if not (is_number and isinstance(value, Real) and low <= float(value) <= high):
        kind = "a whole number" if integers_only else "a number"
        raise InputError(
            f"{name.capitalize()} must be {kind} from {low} to {high:,}, not {value!r}."
        )
