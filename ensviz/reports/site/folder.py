"""Write a site to a folder and the teacher's key beside it, replacing only our own files."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ensviz._utils.errors import InputError
from ensviz._utils.files import PathName, refuse_to_overwrite, write_atomically
from ensviz.reports.site.build import Published

# The manifest lists the files that were written, with their checksums.
MANIFEST = "ensviz-site.json"
_SITE_PATH = re.compile(r"((data|assets)/)?\w+\.\w+")
# The key is outside the site and may outlive it, so it carries its own checksum, on its last line.
_KEY_CHECKSUM = b"<!-- Written by ensviz publish. Checksum: "
# Keys from ensviz 0.2 and from the dashboard have no checksum, and are known by how they start.
_UNSIGNED_KEY = re.compile(rb"<!doctype html>\r?\n<html [^\n]*<title>Teacher&#x27;s key \xc2\xb7 ")

# For each path in the site, the checksums of what we wrote there. Version 0.2 recorded none.
_Checksums = Mapping[str, list[str]]


def check_places(out: Path, key: Path | None, inputs: Iterable[PathName] = ()) -> Path:
    """Check that the site may go in `out` and the key in `key`, and return the key's path.

    This raises InputError before the slow work of building the site. `inputs` are the user's data
    files, none of which may be replaced.
    """
    folder, recorded = out.resolve(), _read_manifest(out)
    key = key or folder.parent / f"{folder.name}-key.html"
    if key.resolve().is_relative_to(folder):
        raise InputError(f"The key must not be inside {out}, where students could read it.")
    if key.is_dir():
        raise InputError(f"{key} is a folder: name a file for the key, such as key.html.")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file: name a folder for the site.")
    if not recorded and any(not path.name.startswith(".") for path in out.glob("*")):
        raise InputError(
            f"{out} holds other files: name a new or empty folder, or an earlier site."
        )
    refuse_to_overwrite([key, out / MANIFEST, *(out / path for path in recorded)], inputs)
    _check_key(key)
    for each in (out, key.parent):
        each.mkdir(parents=True, exist_ok=True)
    return key


def write(published: Published, out: Path, key: Path) -> None:
    """Write the site and the key, and remove the files of an earlier site that are not needed.

    If a file in the way is the user's own, or one that they edited, this raises InputError and
    writes nothing.
    """
    recorded = _read_manifest(out)
    ours = {path: sums for path, sums in recorded.items() if _is_unchanged(out / path, sums)}
    for path in published.files:
        if path not in ours and ((out / path).exists() or (out / path).is_symlink()):
            raise InputError(
                f"{out / path} was not written by ensviz publish, or has been edited since: move "
                "it away, or name another folder."
            )
    _check_key(key)

    new = {path: [_checksum(content)] for path, content in published.files.items()}
    # If this run is cut short, the next one must recognise both the old files and the new ones.
    old = {path: [_checksum((out / path).read_bytes())] for path in ours}
    _write_manifest(out, {path: old.get(path, []) + new.get(path, []) for path in old | new})
    write_atomically(key, _signed(published.key))
    for path, content in published.files.items():
        (out / path).parent.mkdir(exist_ok=True)
        write_atomically(out / path, content)
    for path in old.keys() - new.keys():
        (out / path).unlink(missing_ok=True)
    _write_manifest(out, new)


def _checksum(content: bytes) -> str:
    # A site is often kept in git, which may change its line endings.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _is_unchanged(file: Path, checksums: list[str]) -> bool:
    return file.is_file() and (not checksums or _checksum(file.read_bytes()) in checksums)


def _signed(key: bytes) -> bytes:
    return key + _KEY_CHECKSUM + _checksum(key).encode() + b" -->"


def _check_key(key: Path) -> None:
    content = key.read_bytes() if key.is_file() else b""
    page, is_signed, _ = content.rpartition(_KEY_CHECKSUM)
    is_ours = content == _signed(page) if is_signed else _UNSIGNED_KEY.match(content)
    if content and not is_ours:
        raise InputError(
            f"{key} is not a key that ensviz publish wrote, or has been edited since: move it "
            "away, or name another file with --key."
        )


def _read_manifest(out: Path) -> _Checksums:
    """Return what an earlier run wrote in `out`, which is nothing if there is no sound manifest."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        manifest = json.loads((out / MANIFEST).read_bytes())
        paths, checksums = (
            filter(_SITE_PATH.fullmatch, manifest["files"]),
            manifest.get("sha256", {}),
        )
        return {path: list(checksums.get(path, [])) for path in paths}
    return {}


def _write_manifest(out: Path, checksums: _Checksums) -> None:
    manifest = {"format": 1, "files": sorted(checksums), "sha256": checksums}
    write_atomically(out / MANIFEST, json.dumps(manifest, sort_keys=True).encode())
