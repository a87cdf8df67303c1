"""Convert a page's settings to and from URL parameters, so that a link restores the page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from ensviz._utils.errors import InputError
from ensviz.experiment.fields import Checked

# The `data` setting has this value for a visitor's own file, which a link never includes.
UPLOAD = "upload"
# It has this value for the file that the server was started with.
SERVED = "served"


@dataclass(frozen=True)
class PageView(Checked):
    """Serve as the base class for a page's whole state, as one frozen dataclass.

    Each field is a URL parameter of the same name. Values are stable ids, never display labels.
    """

    # These parameters are written even at their defaults, so that a link outlives a new default.
    ALWAYS: ClassVar[tuple[str, ...]] = ()
    # These functions parse the parameters that are neither plain text nor numbers in RANGES.
    READERS: ClassVar[Mapping[str, Callable[[str], Any]]] = {}
    SEPARATORS: ClassVar[Mapping[str, str]] = {}  # between the parts of a tuple, if not a comma
    # The field, if any, on which the defaults of the others depend. `start` gives those.
    PRESET: ClassVar[str] = ""

    @classmethod
    def start(cls, preset: str | None = None) -> Self:
        """Return the default view for a value of the `PRESET` field."""
        return cls()

    def flat(self) -> dict[str, Any]:
        """Return the value of every parameter, by name."""
        return dict(vars(self))

    def replaced(self, **changes: Any) -> Self:
        """Return a copy with exactly these changes."""
        return replace(self, **changes)

    def changed(self, **changes: Any) -> Self:
        """Return a copy with a user's changes, resetting any settings that they invalidate."""
        return self.replaced(**changes)

    def to_query(self) -> dict[str, str]:
        """Return the URL parameters: those in `ALWAYS`, and those not at their defaults."""
        values = self.flat()
        defaults = self.start(values.get(self.PRESET)).flat()
        defaults[self.PRESET] = self.start().flat().get(self.PRESET)
        return {
            name: self._write(name, value)
            for name, value in values.items()
            if name in self.ALWAYS or value != defaults[name]
        }

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> tuple[Self, list[str]]:
        """Parse URL parameters, and return the view and a note for each invalid value.

        An invalid value falls back to its default.
        """
        view, notes = cls.start(), []
        for name in sorted(view.flat(), key=lambda name: name != cls.PRESET):
            if name not in query:
                continue
            kind = type(cls.RANGES[name][0]) if name in cls.RANGES else str
            try:
                value = cls.READERS.get(name, kind)(query[name])
                view = cls.start(value) if name == cls.PRESET else view.replaced(**{name: value})
            except ValueError as error:
                notes.append(reset_note(name, query[name], error))
        return view, notes

    def _write(self, name: str, value: Any) -> str:
        if isinstance(value, tuple):
            return self.SEPARATORS.get(name, ",").join(map(str, value))
        return str(int(value) if isinstance(value, bool) else value)


def reset_note(name: str, text: str, error: ValueError | None = None) -> str:
    """Return the sentence that tells a user that a link's parameter was reset."""
    shown = text if len(text) <= 40 else text[:40] + "…"
    why = f" {error}" if isinstance(error, InputError) and shown == text else ""
    return f"The link's {name}={shown} is not usable, so it is reset.{why}"


def read_switch(text: str) -> bool:
    """Parse the URL value "0" or "1" as a bool, or raise InputError."""
    if text not in ("0", "1"):
        raise InputError("It must be 0 or 1.")
    return text == "1"
