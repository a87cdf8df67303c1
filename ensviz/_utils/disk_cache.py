"""Keep some of a cache's values in a file, so that the next process need not compute them.

The file is JSON under a checksum. Reading it builds only numbers, text, arrays and the dataclasses
that the caller lists, so it cannot run code. A file that is missing, damaged or out of date only
costs time.
"""

import hashlib
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ensviz._utils.cache import Cache
from ensviz._utils.files import write_atomically

T = TypeVar("T")


class DiskCache(Cache):
    """Stand in for the cache `memory`, and take what that lacks from `file` if it is there.

    The file counts only if it was saved with the same `version`, which must name everything but
    the key that a value depends on. `kinds` are the dataclasses that values may hold.
    """

    def __init__(self, memory: Cache, file: Path, version: str, kinds: Iterable[type]) -> None:
        self._memory, self._file, self._version = memory, file, version
        self._kinds = {kind.__name__: kind for kind in kinds}
        self._fetched: dict[str, object] = {}
        self._stored: dict[str, Any] = {}
        with suppress(OSError, ValueError, TypeError, LookupError, RecursionError):
            checksum, _, text = file.read_bytes().partition(b"\n")
            if checksum == self._checksum(text):
                self._stored = {name: self._decoded(each) for name, each in json.loads(text)}

    @property
    def is_empty(self) -> bool:
        """Return whether the file gave no values."""
        return not self._stored

    def peek(self, key: Hashable) -> Any:
        """Return the value that `memory` holds under `key`, or None."""
        return self._memory.peek(key)

    def fetch(
        self, key: Hashable, compute: Callable[[], T], enough: Callable[[T], bool] = lambda _: True
    ) -> T:
        """Return the value under `key` from memory, or from the file, or else from `compute`."""
        # A function's address differs from one process to the next.
        name = hashlib.sha256(re.sub(r" at 0x\w+", "", repr(key)).encode()).hexdigest()
        stored: Any = self._stored.get(name)
        is_stored = stored is not None and enough(stored)
        value: T = self._memory.fetch(key, lambda: stored if is_stored else compute(), enough)
        self._fetched[name] = value
        return value

    def save(self) -> None:
        """Replace the file with the values that have been fetched, if it can be written."""
        entries = []
        for name, value in self._fetched.items():
            with suppress(TypeError):  # a value of another kind is computed each time
                entries.append((name, self._encoded(value)))
        text = json.dumps(entries).encode()
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._file, [self._checksum(text), b"\n", text])

    def _checksum(self, text: bytes) -> bytes:
        return hashlib.sha256(self._version.encode() + text).hexdigest().encode()

    def _encoded(self, value: Any) -> Any:
        """Return a plain value as it is, and anything else as a list that starts with its kind."""
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind is np.ndarray and value.dtype.kind in "biuf":
            return ["array", value.dtype.str, value.shape, b64encode(value.tobytes()).decode()]
        if kind in (tuple, list, dict):
            return [kind.__name__, *map(self._encoded, value.items() if kind is dict else value)]
        if kind in self._kinds.values():
            return [kind.__name__, *(self._encoded(getattr(value, f.name)) for f in fields(kind))]
        raise TypeError(f"A {kind.__name__} cannot be stored.")

    def _decoded(self, stored: Any) -> Any:
        if not isinstance(stored, list):
            return stored
        kind, *parts = stored
        if kind == "array":
            dtype, shape, content = parts
            return np.frombuffer(b64decode(content), dtype).reshape(shape).copy()
        parts = [*map(self._decoded, parts)]
        containers: dict[str, Any] = {"tuple": tuple, "list": list, "dict": dict}
        return containers[kind](parts) if kind in containers else self._kinds[kind](*parts)
