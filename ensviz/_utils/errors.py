"""The errors that a user can cause. Each message is one plain sentence that names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The ValueError that ensviz raises when the data or the settings cannot be used.

    Parameters
    ----------
    message : str
        One plain sentence that names the cause. It may quote the user's own words.

    Examples
    --------
    >>> import ensviz
    >>> try:
    ...     ensviz.load_dataset("sonnar")
    ... except ensviz.InputError as error:
    ...     print(error)
    Unknown data set 'sonnar': did you mean 'sonar'?
    """


class NotApplicableError(InputError):
    """Raised when one pruning method cannot run on an ensemble. The other methods still run."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Return the InputError to raise for a `name` that is not among `known`.

    `kind` says what was named, such as "method". The message suggests the closest known name, or
    lists them all if none is close.
    """
    choices = list(known)
    close = get_close_matches(str(name).lower(), choices, n=1)
    if close:
        return InputError(f"Unknown {kind} {name!r}: did you mean {close[0]!r}?")
    return InputError(f"Unknown {kind} {name!r}: choose from {', '.join(choices)}.")
