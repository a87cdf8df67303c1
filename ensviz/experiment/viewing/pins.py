"""Define pins: whole runs that a visitor keeps, to compare them side by side."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self
from urllib.parse import quote, unquote

from ensviz._utils.errors import InputError
from ensviz.experiment.viewing.links import PageView
from ensviz.experiment.viewing.view import RUN_SETTINGS, View

MAX_PINS = 4


@dataclass(frozen=True)
class Pin:
    """Hold one method at one size, or one budget, with every setting of the run that it is from."""

    view: View  # with just that method, or with that budget
    file: str = ""  # the start of the fingerprint of an upload, which a link cannot carry

    @classmethod
    def of(cls, view: View, method: str, ratio: float, file: str = "") -> Self:
        """Pin a method and a ratio in the run of `view`."""
        flat = view.flat()
        settings = {name: flat[name] for name in RUN_SETTINGS}
        return cls(View.of(**settings, methods=(method,), ratio=ratio), file)

    @classmethod
    def at_budget(cls, view: View, budget: int, file: str = "") -> Self:
        """Pin the compressed model of `budget` bytes in the run of `view`."""
        flat = view.flat()
        settings = {name: flat[name] for name in RUN_SETTINGS}
        return cls(View.of(**settings, mode="ship", max_bytes=budget), file)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read the text that `str` gives. Raise InputError if a setting is not usable."""
        pairs = (each.partition(":") for each in text.split(","))
        query = {name: unquote(value) for name, _, value in pairs}
        view, notes = View.from_query(query)
        if view.max_bytes and not notes:
            return cls.at_budget(view, view.max_bytes, query.get("file", ""))
        if notes or len(view.experiment.methods) != 1:
            raise InputError("A pin needs one method, and settings that are all usable.")
        return cls.of(view, view.experiment.methods[0], view.ratio, query.get("file", ""))

    def __str__(self) -> str:
        query = self.view.to_query() | ({"file": self.file} if self.file else {})
        return ",".join(f"{name}:{quote(value, safe=':')}" for name, value in query.items())


@dataclass(frozen=True)
class Pins(PageView):
    """Hold a visitor's pins. In a link they are the one parameter `pins`."""

    pins: tuple[Pin, ...] = ()

    READERS: ClassVar[Mapping[str, Callable[[str], Any]]] = {
        "pins": lambda text: tuple(dict.fromkeys(map(Pin.parse, filter(None, text.split("|")))))
    }
    SEPARATORS: ClassVar[Mapping[str, str]] = {"pins": "|"}

    def __post_init__(self) -> None:
        if len(self.pins) > MAX_PINS:
            raise InputError(f"At most {MAX_PINS} runs can be pinned.")
