"""Keep the results behind the default page on disk, so that a new server need not train for it."""

import hashlib
import os
import platform
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path

import ensviz
from ensviz._utils.disk_cache import DiskCache
from ensviz._utils.ragged import Ragged
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.runner import ServerRunner
from ensviz.dashboard.server.scheduler import SlowParts
from ensviz.experiment import Screen, View, paths, run
from ensviz.experiment.recommendation import Rehearsal
from ensviz.training import Pool, Split

_KINDS = (Split, Pool, paths.Path, Ragged, Rehearsal)
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn")
_PACKAGE = Path(ensviz.__file__).parent


def open_stored() -> DiskCache:
    """Return what an earlier server stored with the same code and libraries. It may be nothing."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = Path(os.environ.get("ENSVIZ_CACHE") or Path(home, "ensviz"))
    # Each installation has a file of its own, so that two do not keep replacing each other's.
    installation = hashlib.sha256(ascii((sys.prefix, _PACKAGE)).encode()).hexdigest()[:12]
    # In a checkout, the code changes while its version number does not.
    code = hashlib.sha256(b"".join(each.read_bytes() for each in sorted(_PACKAGE.rglob("*.py"))))
    made_by = code.hexdigest(), sys.version, platform.machine(), *map(version, _LIBRARIES)
    return DiskCache(server.cache, folder / f"first-page-{installation}", str(made_by), _KINDS)


def fill(stored: DiskCache) -> None:
    """Read or compute the default page's results, through `stored`, so that it can save them."""
    Screen.run(View(), runner=partial(run, cache=stored), recommends=True)
    # The slow parts are now cached. Running them tells the scheduler so, and then the first
    # visitor's page is drawn once, with all of them.
    slow = SlowParts(server.scheduler)
    Screen.run(View(), runner=ServerRunner(server, slow), recommends=True)
    while slow.pending:
        slow.run_next()
