"""Decorators that compile loops with numba.

Use `kernel` on a function that Python calls, and `inner` on one that only compiled code calls.
A kernel releases the GIL, is cached on disk, and reports progress while it compiles.

Importing this module imports numba, which is slow. So keep compiled functions in files of their
own, and import those inside the functions that need them.
"""

import hashlib
import inspect
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event, serialize
from numba.extending import register_jitable

from ensviz._utils.progress import checkpoint, stage
from ensviz._utils.quick_compiler import QuickCompiler

F = TypeVar("F", bound=Callable[..., Any])

# NumPy's error model skips the check for division by zero. The C wrapper is never used, and
# leaving it out shortens compiling.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": QuickCompiler,
}


def inner(function: F) -> F:
    """Compile a function that only kernels call.

    Keep it in the same folder as those kernels, or in a file from which their module imports a
    function. Otherwise their cache will not notice when it changes.
    """
    # Unlike `njit`, this does not compile again for each constant that is passed to it.
    register: Any = register_jitable
    return cast(F, register(**_OPTIONS)(function))


def kernel(what: str, allocates: bool = True) -> Callable[[F], F]:
    """Compile a function that Python calls. `what` names it in the progress report.

    Call it with the same dtypes and memory layouts every time, because each new combination is
    compiled again. Pass `allocates=False` if it creates no arrays: numba then leaves out reference
    counting, so that it compiles and runs faster.
    """

    def decorate(function: F) -> F:
        compiled = _Kernel(function, what, allocates)

        @wraps(function)
        def call(*arguments: Any) -> Any:
            if not compiled.ready:
                compiled.prepare(arguments)
            return compiled.run(*arguments)

        return cast(F, call)

    return decorate


def _sources(function: Callable[..., Any]) -> list[Path]:
    """Return the files in a function's folder, and those of ensviz's functions that it imports."""
    imported = filter(inspect.isfunction, function.__globals__.values())
    files = {Path(inspect.getfile(f)) for f in imported if f.__module__.startswith("ensviz.")}
    return sorted(files.union(Path(inspect.getfile(function)).parent.glob("*.py")))


class _Kernel:
    """A numba function that is compiled, or loaded from the cache, when it is first called."""

    def __init__(self, function: Callable[..., Any], what: str, allocates: bool) -> None:
        # numba's cache watches only the kernel's own file, and would miss a change to a function
        # that it calls. So the name under which it is cached includes a digest of more files.
        digest = hashlib.sha256(b"".join(each.read_bytes() for each in _sources(function)))
        function.__qualname__ += f"_{digest.hexdigest()[:12]}"
        options: dict[str, Any] = {"nogil": True, "_nrt": allocates}
        self.run: Any = numba.njit(**_OPTIONS, **options)(function)
        # numba caches beside the source, or else in the user's cache folder. If neither can be
        # written, it raises RuntimeError, and the kernel is compiled in every process.
        with suppress(RuntimeError):
            self.run._cache = _OptionalCache(function)  # as `enable_caching` does
        self.ready = False
        self._label = f"Compiling {what} for its first use"
        self._compiling = False
        self._job: Future[None] | None = None
        self._lock = threading.Lock()

    def prepare(self, arguments: tuple[Any, ...]) -> None:
        """Load or compile in another thread, so that the caller can report, pause or give up."""
        with self._lock:
            if self._job is None:
                executor = ThreadPoolExecutor(1)
                self._job = executor.submit(self._compile, tuple(map(numba.typeof, arguments)))
                executor.shutdown(wait=False)
        finished = False
        while not finished:
            finished = bool(wait([self._job], timeout=0.1).done)
            with stage(self._label if self._compiling else None):
                checkpoint()
        self._job.result()
        self.ready = True

    def _compile(self, types: tuple[Any, ...]) -> None:
        with event.install_listener("numba:compile", _OnStart(self._note_compiling)):
            self.run.compile(types)

    def _note_compiling(self) -> None:
        self._compiling = True


class _ChecksummedEntry(caching.CompileResultCacheImpl):
    """Store machine code with a checksum, since running damaged code could crash or miscount."""

    def reduce(self, cres: Any) -> tuple[bytes, bytes]:
        content = serialize.dumps(super().reduce(cres))
        return hashlib.sha256(content).digest(), content

    def rebuild(self, target_context: Any, payload: tuple[bytes, bytes]) -> Any:
        checksum, content = payload
        if hashlib.sha256(content).digest() != checksum:
            raise ValueError("The cached code is damaged.")
        return super().rebuild(target_context, pickle.loads(content))


class _OptionalCache(caching.FunctionCache):
    """numba's cache on disk, changed so that failing to read or write it only costs time."""

    _impl_class = _ChecksummedEntry

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()  # empties the index, so that the new code can be stored
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # the disk is full, or a damaged index could not be emptied
            super().save_overload(sig, data)


class _OnStart(event.Listener):
    """Call a function when numba starts compiling, which it does not do on a cache hit."""

    def __init__(self, call: Callable[[], None]) -> None:
        self._call = call

    def on_start(self, event: object) -> None:
        self._call()

    def on_end(self, event: object) -> None:
        pass
