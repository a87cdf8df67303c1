"""Write files without losing anything: never over an input, and never half-way."""

import os
import secrets
import shutil
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ensviz._utils.errors import InputError

PathName = str | os.PathLike[str]

PARTIAL = ".ensviz-partial"  # the suffix of a file that is still being written
# Windows cannot replace a file while another program has it open, if only to read it.
_RETRY_SECONDS = (0.02, 0.05, 0.1, 0.3, 0.5)


def refuse_to_overwrite(
    outputs: Iterable[PathName | None], inputs: Iterable[PathName | None]
) -> None:
    """Raise InputError if writing `outputs` would replace an input, or write one file twice.

    Call this before any work is done. A symbolic or hard link counts as the file that it leads
    to. None is ignored, and so is an input that is not a file, such as a bundled data set's name.
    """
    read = {_identity(name): name for name in inputs if name and _is_file(name)}
    written: set[object] = set()
    for name in outputs:
        if not name or (_status(name) and not _is_file(name)):
            continue  # writing to a device or a pipe replaces nothing
        identity, shown = _identity(name), os.fspath(name)
        if identity in read:
            raise InputError(
                f"Writing {shown!r} would replace the input {os.fspath(read[identity])!r}: choose "
                "another name for the output."
            )
        if identity in written:
            raise InputError(f"Two outputs would be written to {shown!r}: give each its own name.")
        written.add(identity)


def expanded(name: PathName) -> Path:
    """Return the path with a leading `~` expanded. A name like `~$marks.xlsx` stays as it is."""
    with suppress(RuntimeError):
        return Path(name).expanduser()
    return Path(name)


def _status(name: PathName) -> os.stat_result | None:
    with suppress(OSError):
        return expanded(name).stat()
    return None


def _is_file(name: PathName) -> bool:
    return (status := _status(name)) is not None and stat.S_ISREG(status.st_mode)


def _identity(name: PathName) -> object:
    """Return a value that is equal for all the names of one file, whether or not it exists yet."""
    if status := _status(name):
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(expanded(name)))


def write_atomically(path: PathName, data: bytes | Iterable[bytes]) -> None:
    """Write `data` to a temporary file, then move that to `path` in one step.

    On failure the old file stays as it was, and the OSError's `strerror` can be shown to the user.
    """
    chunks = [data] if isinstance(data, bytes) else data
    if Path(path).exists() and not Path(path).is_file():  # a device or a pipe must not be replaced
        Path(path).write_bytes(b"".join(chunks))
        return
    target = Path(os.path.realpath(path))  # a link keeps pointing at the file
    partial = target.with_name(secrets.token_hex(8) + PARTIAL)
    try:
        with partial.open("xb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(target, partial)
        _replace(partial, target)
    except OSError as error:
        error.filename = os.fspath(path)  # not the partial file's, which the user never named
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def _replace(partial: Path, target: Path) -> None:
    for wait in _RETRY_SECONDS:
        with suppress(PermissionError):
            partial.replace(target)
            return
        time.sleep(wait)
    try:
        partial.replace(target)
    except PermissionError as error:
        why = f"{error.strerror}: close it if it is open in another program"
        raise PermissionError(error.errno, why, str(target)) from None
