"""Hold the options that the server was started with, and what it must do when it stops.

The web server answers before pandas and SciPy are imported, so it reads these and not `policy`.
"""

from contextlib import ExitStack
from dataclasses import dataclass, field

CLASSROOM_UPLOAD_MEGABYTES = 5


@dataclass
class Launch:
    """One run of the server. The `serve` command sets the first three fields."""

    classroom: bool = False
    passcode: str | None = None
    warms_plan: bool = False  # whether to compute the teaching plan's views in advance
    on_stop: ExitStack = field(default_factory=ExitStack)  # clean-ups to run at shutdown


launch = Launch()
