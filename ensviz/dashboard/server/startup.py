"""Get a new server ready in a thread, while the first browser loads Streamlit's front end.

The most urgent comes first: the libraries, the default page, scikit-learn, and the compiled code.
Each is imported inside a function, so that the web server can answer before any of them.
"""

import gc
import os
import threading
import time
from importlib import import_module

from threadpoolctl import threadpool_limits

from ensviz.dashboard.server.launch import launch

# The first browser has the cores to itself for about this long.
_SECONDS_FOR_FIRST_DRAW = 5

# If two threads import one package at once, one of them can get it half initialised. So pages wait
# while this event is unset, and scikit-learn is imported under this lock.
_ready, _importing = threading.Event(), threading.Lock()
_ready.set()


def begin() -> None:
    """Start to get ready, and hold back every page until the libraries have been imported."""
    _ready.clear()
    threading.Thread(target=_get_ready, daemon=True).start()


def wait_until_ready() -> None:
    """Return once the dashboard's modules may be imported."""
    _ready.wait()


def import_learners() -> None:
    """Import scikit-learn, or wait for the thread that is doing so."""
    with _importing:
        import_module("sklearn.tree")


def _get_ready() -> None:
    try:
        _import_dashboard()
        from ensviz.dashboard.pages.prune import warm_up
        from ensviz.dashboard.server import first_page
        from ensviz.dashboard.server.policy import server
        from ensviz.experiment import View

        stored = first_page.open_stored()
        if stored.is_empty or server.served is not None:
            import_learners()
        else:
            first_page.fill(stored)
    finally:
        gc.freeze()  # the collector need not walk the libraries' objects again and again
        gc.enable()
        _ready.set()
    warm_up(View())
    if stored.is_empty:
        first_page.fill(stored)
        stored.save()
    time.sleep(0 if launch.warms_plan else _SECONDS_FOR_FIRST_DRAW)
    import_learners()
    gc.freeze()
    from ensviz.dashboard.server.compiling import compile_when_idle

    if launch.warms_plan:
        from ensviz.dashboard.warming import keep_plan_warm

        threading.Thread(target=keep_plan_warm, daemon=True).start()
    compile_when_idle()


def _import_dashboard() -> None:
    gc.disable()  # importing makes many objects, and almost no garbage
    # Visitors share the cores, so BLAS must not spread one job over all of them. The variable
    # spares starting its threads, and the limit holds if they have been started already.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ensviz.dashboard.server.policy import CLASSROOM, server

    threadpool_limits(1)
    if launch.classroom:
        server.policy = CLASSROOM
    server.cache.max_bytes = server.policy.cache_bytes
