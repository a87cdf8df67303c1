"""Check a method's options and its estimated running time before it starts."""

from numbers import Integral

from ensviz._utils.errors import InputError, NotApplicableError

_MAX_SECONDS = 60


def check_count(name: str, value: object, least: int = 1) -> None:
    """Raise InputError unless the option `name` is an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number from {least} up, not {value!r}.")


def check_effort(method_id: str, seconds: float, lower: str) -> None:
    """Raise NotApplicableError if the estimated time, `seconds`, is over a minute.

    `lower` names the settings that the message tells the user to reduce. Callers estimate `seconds`
    from the problem's size and never from a clock, so that every machine refuses the same problems.
    """
    if seconds > _MAX_SECONDS:
        raise NotApplicableError(f"{method_id} would take over a minute a split: lower {lower}.")
