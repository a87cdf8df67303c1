"""Build a class as a static site, which works from disk or any file host. See docs/publish.md.

`build` takes the `Site` settings and computes every file. Each interactive page has a module
(`lessons`, `playground`, `prune` and `papers`) with three things: BODY is its HTML, `leaves` yields
every state that it can show, and RESETS lists, for a URL parameter, the other parameters that
return to their defaults when it changes.
"""

from ensviz.reports.site.build import Published, build
from ensviz.reports.site.settings import Site

__all__ = ["Published", "Site", "build"]
