"""Write skops files whose bytes depend only on their contents, and open them with care."""

import io
import json
import re
import zipfile
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import Any

from ensviz._utils.errors import InputError

INDEX = "schema.json"  # the entry that describes every object in a skops archive
ZIP_SIGNATURE = b"PK"

# Beyond what skops trusts by itself: dtypes, scikit-learn's classes, and those of its functions
# that only compute a score or check an array.
_TRUSTED = re.compile(
    r"numpy\.dtype"
    r"|sklearn\.[\w.]+\._?[A-Z]\w*"
    r"|(sklearn\._loss\.)?_loss\.Cy\w+"
    r"|sklearn\.metrics\._(classification|ranking|regression)\."
    r"(\w+_(score|error|loss|deviance)|matthews_corrcoef)"
    r"|sklearn\.feature_selection\._\w+\.(chi2|(f|r|mutual_info)_(classif|regression))"
    r"|sklearn\.utils\.validation\.check_array"
)


def dump_skops(value: Any, compression: int = zipfile.ZIP_STORED) -> bytes:
    """Serialise an object with skops, so that equal objects give equal bytes.

    skops stamps each entry with the time, and numbers the objects by their addresses in memory.
    The archive is therefore rewritten with no times, and with the objects numbered in order.
    """
    import skops.io

    numbers: dict[int, int] = {}
    names: dict[str, str] = {}
    with zipfile.ZipFile(io.BytesIO(skops.io.dumps(value))) as source:
        index = json.loads(source.read(INDEX))
        for node in index_nodes(index):
            if node["__class__"] == "<lambda>":  # skops stores only its name, which cannot load
                raise ValueError("it holds a <lambda>")
            if "__id__" in node:
                node["__id__"] = numbers.setdefault(node["__id__"], len(numbers) + 1)
            if "file" in node:
                name = f"{len(names) + 1}{PurePosixPath(node['file']).suffix}"
                node["file"] = names.setdefault(node["file"], name)
        with zipfile.ZipFile(written := io.BytesIO(), "w") as target:
            for old, new in names.items():
                target.writestr(zipfile.ZipInfo(new), source.read(old), compression)
            target.writestr(zipfile.ZipInfo(INDEX), json.dumps(index), compression)
    return written.getvalue()


def load_skops(contents: bytes, trust: Collection[str] | None) -> Any:
    """Build the object in a skops file. Raise InputError if it names code that is not trusted.

    `trust` names further types and functions to allow. None allows all, for bytes that we wrote.
    """
    import skops.io

    named = skops.io.get_untrusted_types(data=contents)
    allowed = named if trust is None else trust
    if refused := [name for name in named if not (name in allowed or _TRUSTED.fullmatch(name))]:
        raise InputError(
            "The skops file names code that ensviz does not run unless you allow it. If you trust "
            f"the file, add: {' '.join(f'--trust {name!r}' for name in refused)}"
        )
    return skops.io.loads(contents, trusted=named)


def index_nodes(part: Any) -> Iterator[dict[str, Any]]:
    """Yield the description of every object in a skops archive's index, parents first."""
    if isinstance(part, dict):
        if "__loader__" in part:
            yield part
        part = list(part.values())
    if isinstance(part, list):
        for child in part:
            yield from index_nodes(child)
