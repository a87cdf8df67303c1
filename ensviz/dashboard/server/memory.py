"""Free unused memory every few seconds while the server runs."""

import asyncio
import ctypes
import sys

from ensviz.dashboard.server import startup, streamlit_internals

_SECONDS_BETWEEN_ROUNDS = 5


async def free_memory_periodically() -> None:
    """Drop expired uploads and return free memory to the system, until cancelled."""
    await asyncio.to_thread(startup.wait_until_ready)
    from ensviz.dashboard.server import reconnect

    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_ROUNDS)
        await asyncio.to_thread(reconnect.drop_expired, streamlit_internals.is_connected)
        await asyncio.to_thread(_return_free_memory)


def _return_free_memory() -> None:
    """Make glibc return free pages, which otherwise add up to more than the cache itself."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
