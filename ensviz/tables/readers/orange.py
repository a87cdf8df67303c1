"""Read the column types and roles in the headers of Orange's files.

Orange writes them either in two rows below the names, or as a prefix of each name, as in `cD#sex`.
The package `header` calls these functions.
"""

import re
from itertools import chain, repeat

from ensviz.tables.raw import RawColumn

Row = list[str]
MISSING = ("~", ".", "NA", "nan")
_TYPES = {"c": "c", "continuous": "c", "numeric": "c", "n": "c", "d": "d", "discrete": "d"}
_TYPES |= {"categorical": "d", "s": "s", "string": "s", "text": "s", "t": "t", "time": "t"}
_ROLES = re.compile(r"((class|meta|ignore|weight|[cmiw]|[^\s=]+=(\\ |\S)*)( |$))*")
_SPACE = re.compile(r"(?<!\\) ")
_PREFIX = re.compile(r"(?=[a-zA-Z])([cmiw]*)([CDST]?)([cmiw]*)#(\S.*)")


def are_declarations(types: Row, roles: Row) -> bool:
    """Return whether the second and third rows of a table are Orange's types and roles."""
    if not all(not kind or kind in _TYPES or " " in kind for kind in types):
        return False
    # Rows of single letters are more likely data: some feature always has no role.
    is_sparse = len([role for role in roles if len(role) == 1]) < len(types)
    is_marked = any(kind in _TYPES for kind in types) or "class" in roles
    return is_sparse and is_marked and all(map(_ROLES.fullmatch, roles))


def declare(columns: list[RawColumn], types: Row, roles: Row) -> None:
    """Apply Orange's rows of types and roles to the columns."""
    padded = (chain(row, repeat("")) for row in (types, roles))  # last empty cells may be left off
    for column, kind, role in zip(columns, *padded, strict=False):
        words = [word for word in _SPACE.split(role) if word and "=" not in word]
        _declare(column, kind, {word[0] for word in words})


def without_prefix(heading: str) -> str:
    """Return a heading without its prefix of type and role, if it has one."""
    return found[4] if (found := _PREFIX.fullmatch(heading)) else heading


def declare_by_prefix(columns: list[RawColumn]) -> None:
    """Apply each heading's prefix of type and role to its column, and remove the prefix."""
    for column in columns:
        if found := _PREFIX.fullmatch(column.heading.strip()):
            column.heading = found[4]
            _declare(column, found[2].lower(), {*found[1], *found[3]})


def _declare(column: RawColumn, kind: str, roles: set[str]) -> None:
    letter = _TYPES.get(kind)
    column.is_target = "c" in roles
    if letter == "c":
        column.kind = "numeric"
    elif letter == "d" or " " in kind:
        column.declare([] if letter else _SPACE.split(kind))
    if roles or letter == "s":
        column.left_out = "marked so in the header"
