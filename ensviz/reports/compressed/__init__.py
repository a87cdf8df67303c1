"""Present the evidence for a compressed model: as lines in a terminal, and as an offline page."""

from ensviz.reports.compressed.page import report_page
from ensviz.reports.compressed.summary import summary_lines

__all__ = ["report_page", "summary_lines"]
