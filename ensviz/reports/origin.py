"""Record where an upload came from, so that an exported script can read it again."""

from dataclasses import dataclass

from ensviz.tables import ReadOptions


@dataclass(frozen=True)
class Origin:
    """Hold the name of a user's file, and how it was read."""

    file_name: str
    options: ReadOptions
    model_file: str | None = None  # a fitted model that was served with it
    skops_types: tuple[str, ...] | None = None  # what that file may build, if it is a skops file
