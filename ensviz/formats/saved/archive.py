"""Store a model's state in a skops file, and inspect such a file before skops opens it."""

import io
import json
import zipfile
from typing import IO, Any

from ensviz._utils.errors import InputError
from ensviz._utils.files import PathName, expanded
from ensviz.formats.saved.state import FORMAT, VERSION, from_state, to_state
from ensviz.formats.skops_files import INDEX, ZIP_SIGNATURE, dump_skops, index_nodes
from ensviz.model.ensemble import Ensemble

# By itself skops would also build any scikit-learn estimator. These are all that a state holds.
_ALLOWED = {
    ("DictNode", "builtins", "dict"),
    ("ListNode", "builtins", "list"),
    ("JsonNode", "builtins", "str"),  # any text, number, truth value or None
    ("TypeNode", "builtins", "str"),  # the type of a dict's keys
    ("NdArrayNode", "numpy", "ndarray"),
}
_MAX_BYTES = 2**32
_MAX_INDEX_BYTES = 2**28  # of schema.json, the archive's own list of its contents
_DAMAGED = "The model file is damaged, or was not saved by ensviz."


def dumps(model: Ensemble) -> bytes:
    """Return the bytes of a saved model, unchecked."""
    return dump_skops(to_state(model), zipfile.ZIP_DEFLATED)


def load(file: IO[bytes]) -> Ensemble:
    """Open a saved model. Only the archive's index is read until that is known to be a model's."""
    try:
        index = _read_index(file)
        _check_contents(index)
        return from_state(_unpack(file, index))
    except (InputError, ImportError):
        raise
    except Exception as error:  # zipfile, json, skops and numpy each fail in ways of their own
        raise InputError(_DAMAGED) from error


def top_level_loader(path: PathName) -> str | None:
    """Return skops's name for the kind of object in a file, or None for any other file.

    A saved model is a "DictNode", and an estimator is an "ObjectNode".
    """
    try:
        with expanded(path).open("rb") as file:
            return str(_read_index(file)["__loader__"])
    except Exception:  # whoever opens the file next says what is wrong with it
        return None


def check_size(size: int) -> None:
    """Raise InputError if a saved model of `size` bytes is too large to open."""
    if size > _MAX_BYTES:
        raise InputError("The model file is larger than the limit of 4 GB, as it is or unpacked.")


def _read_index(file: IO[bytes]) -> Any:
    if file.read(2) != ZIP_SIGNATURE:
        raise InputError(_DAMAGED)
    with zipfile.ZipFile(file) as archive:
        check_size(sum(entry.file_size for entry in archive.infolist()))
        with archive.open(INDEX) as index:
            return json.loads(index.read(_MAX_INDEX_BYTES))


def _check_contents(index: Any) -> None:
    name, version = (json.loads(index["content"][key]["content"]) for key in ("format", "version"))
    if name != FORMAT or version < 1:
        raise InputError(_DAMAGED)
    if version > VERSION:
        raise InputError(
            f"The model file has format {version}, and this ensviz reads up to {VERSION}: "
            "upgrade ensviz."
        )
    for node in index_nodes(index):
        if (node["__loader__"], node["__module__"], node["__class__"]) not in _ALLOWED:
            raise InputError(
                f"The model file holds a {node['__class__']!r}, which ensviz never saves, so it "
                "was not opened."
            )


def _unpack(file: IO[bytes], index: Any) -> Any:
    import skops.io

    # An empty file is the public way to learn which protocol the installed skops writes.
    if index["protocol"] > _read_index(io.BytesIO(skops.io.dumps({})))["protocol"]:
        raise InputError("The model file was written by a newer skops: upgrade skops.")
    file.seek(0)
    return skops.io.loads(file.read(), trusted=[])
