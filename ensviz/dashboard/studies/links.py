"""Define the settings that the Study and Paper pages keep in their URLs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ensviz.dashboard.page_state import PageState
from ensviz.experiment.spec import MAX_MEMBERS
from ensviz.experiment.viewing.links import PageView
from ensviz.reports.papers import PAPERS


@dataclass(frozen=True)
class StudyView(PageView):
    """The Study page's settings. A value of None means the one in the study's own plan."""

    study: str = ""  # the id of a study on this server
    size: int | None = None
    reference: str | None = None
    metric: str | None = None
    test: str = "corrected"

    CHOICES: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "test": {"corrected": "Corrected", "plain": "Plain"}
    }
    RANGES: ClassVar[Mapping[str, tuple[int, int]]] = {"size": (1, MAX_MEMBERS)}


@dataclass(frozen=True)
class RerunView(PageView):
    """The Paper page's reference to a reproduction that the visitor has started."""

    rerun: str = ""  # the id of the visitor's smaller reproduction


@dataclass(frozen=True)
class PaperView(PageView):
    """The Paper page's choice of paper."""

    paper: str = "eigcons"

    CHOICES: ClassVar[Mapping[str, Mapping[str, str]]] = {
        "paper": {name: label for name, (label, _) in PAPERS.items()}
    }


PAPER = PageState("paper", PaperView)
STUDY = PageState("study", StudyView)
# Each URL parameter that holds a study's id maps to the state that it belongs to.
LINKS: Mapping[str, PageState[Any]] = {"study": STUDY, "rerun": PageState("rerun", RerunView)}
