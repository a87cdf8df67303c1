"""Compute the views of the teaching plan before a class, so that none makes the room wait."""

import time
from contextlib import suppress
from typing import NoReturn
from urllib.parse import parse_qsl, urlsplit

from ensviz._utils.errors import InputError
from ensviz.dashboard.pages import lessons, playground, prune
from ensviz.dashboard.server.policy import server
from ensviz.experiment import View
from ensviz.teaching.lessons.view import LessonView
from ensviz.teaching.plan import PLAN_LINKS
from ensviz.teaching.playground.view import PlaygroundView

_SECONDS_BETWEEN_VISITS = 60


def warm(link: str) -> None:
    """Put in the server's cache what the page at `link` needs, taking turns with the visitors."""
    _, _, path, text, _ = urlsplit(link)
    query = dict(parse_qsl(text))
    with server.scheduler.job():
        if path == "/lessons":
            lessons.prepare(LessonView.from_query(query)[0])
        elif path == "/playground":
            playground.prepare(PlaygroundView.from_query(query)[0])
        else:
            prune.warm_up(View.from_query(query)[0], presenting=query.get("present") == "1")


def keep_plan_warm() -> NoReturn:
    """Compute the plan's views, say when they are ready, and keep them in the cache from then on.

    The cache drops what was used longest ago, which would be the end of the plan. So the views are
    visited again and again, which costs almost nothing while they are still there.
    """
    started = time.monotonic()
    print(f"Warming the {len(PLAN_LINKS)} views of the teaching plan…", flush=True)
    for link in PLAN_LINKS:
        warm(link)
    print(f"The plan's views are ready, after {time.monotonic() - started:.0f} s.", flush=True)
    while True:
        time.sleep(_SECONDS_BETWEEN_VISITS)
        with suppress(InputError):  # the queue is full, so this round is skipped
            for link in PLAN_LINKS:
                warm(link)
