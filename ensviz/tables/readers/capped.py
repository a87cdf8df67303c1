"""Run a reader in a process of its own, with a cap on its memory and its time.

A tiny workbook or Parquet file can make its library ask for gigabytes, or abort. Here that ends
only the one process. This module is also that process's script. Neither it nor the readers that it
runs import anything of ensviz, so that the process starts at once.
"""

import json
import os
import re
import runpy
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

_TIMEOUT_SECONDS = 120
# These libraries would each reserve far more memory than they use, and the cap counts all of it.
_FRUGAL = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}


def run_capped(reader: str, request: dict[str, Any], data: bytes) -> bytes:
    """Run the function `answer` of the module `reader` in this folder, and return what it prints.

    `answer` takes the request, the data, and a function that sets how many bytes it may allocate.
    Raise subprocess.TimeoutExpired or subprocess.CalledProcessError if it does not finish.
    """
    return subprocess.run(
        [sys.executable, "-P", __file__, reader],  # -P keeps this folder's modules off the path
        input=json.dumps(request).encode() + b"\n" + data,
        capture_output=True,
        timeout=_TIMEOUT_SECONDS,
        check=True,
        env=os.environ | _FRUGAL,
    ).stdout


def _memory_in_use() -> int:
    """Return the bytes that count against the cap now, or a generous guess outside Linux."""
    with suppress(OSError):
        if found := re.search(rb"VmData:\s*(\d+) kB", Path("/proc/self/status").read_bytes()):
            return int(found[1]) * 1024
    return 2**30


def _cap_memory(in_use: int, allowance: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # not every system allows it
            ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
            resource.setrlimit(resource.RLIMIT_DATA, (in_use + allowance, ceiling))


if __name__ == "__main__":
    answer = runpy.run_path(str(Path(__file__).with_name(f"{sys.argv[1]}.py")))["answer"]
    asked, contents = json.loads(sys.stdin.buffer.readline()), sys.stdin.buffer.read()
    answer(asked, contents, partial(_cap_memory, _memory_in_use()))
