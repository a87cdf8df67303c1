"""Compute every file of a static site, in jobs that can run in parallel."""

import io
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from ensviz._utils.cache import Cache
from ensviz._utils.errors import InputError
from ensviz._utils.progress import checkpoint, stage
from ensviz.experiment import Screen, run
from ensviz.reports.papers import PAPERS
from ensviz.reports.site import lab_sheet, lessons, papers, playground, prune, template
from ensviz.reports.site.choice_tree import Leaf, tree
from ensviz.reports.site.home import PAGES, home
from ensviz.reports.site.settings import Site
from ensviz.study.running.workers import Failure, Workers
from ensviz.teaching.lab.items import Lab
from ensviz.teaching.lab.notebook import notebook
from ensviz.teaching.lessons.markup import glossary_html

_INTERACTIVE_PAGES = {"lessons": lessons, "playground": playground, "prune": prune, "paper": papers}


@dataclass(frozen=True, eq=False)
class Published:
    """The files of a built site, and the teacher's answer key."""

    files: Mapping[str, bytes]  # by their paths within the site
    key: bytes  # for the teacher alone

    def zipped(self) -> bytes:
        """Return the site as a zip file, without the answer key."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path, content in self.files.items():
                archive.writestr(path, content)
        return buffer.getvalue()


@dataclass(frozen=True)
class _JobResult:
    leaves: list[Leaf]
    answers: list[str] = field(default_factory=list)


def build(site: Site, workers: int = 1) -> Published:
    """Build the site in this many worker processes. Nothing is written to disk."""
    with stage("Building the site"):
        done = _run(_jobs(site), workers)
    leaves = [leaf for each in done for leaf in each.leaves]
    answers = [answer for each in done for answer in each.answers]
    items = Lab(site.seed).items(site.lessons)

    trees = {
        name: tree(leaf for leaf in leaves if leaf.page == name) for name in _INTERACTIVE_PAGES
    }
    names = {name: label for name, (label, _) in PAGES.items() if trees.get(name, True)}
    page = partial(template.page, site.title, names)
    pages = {
        "index": page("index", home(site, names)),
        "lab": page("lab", lab_sheet.sheet(site, items)),
        "glossary": page("glossary", f"<h1>Glossary</h1>{glossary_html()}"),
    }
    for name, part in _INTERACTIVE_PAGES.items():
        if name in names:
            pages[name] = page(name, part.BODY, {"tree": trees[name], "resets": part.RESETS})
    # The pages come last, so that a site that is being replaced never names a missing file.
    files = {
        **{leaf.file.path: leaf.file.script for leaf in leaves},
        **template.assets(),
        lab_sheet.NOTEBOOK: notebook(site.title, site.seed, items),
        **{f"{name}.html": content for name, content in pages.items()},
    }
    return Published(files, lab_sheet.key(site, items, answers))


def _run(jobs: Sequence[Callable[[], _JobResult]], workers: int) -> list[_JobResult]:
    """Return the jobs' results in order. Raise InputError as soon as one of them fails."""
    tasks = {n: partial(_as_stage, job, n, len(jobs)) for n, job in enumerate(jobs)}
    done = {}
    checkpoint(0)
    with closing(Workers(min(workers, len(jobs))).run(tasks)) as outcomes:
        for number, outcome in outcomes:
            if isinstance(outcome, Failure):
                raise InputError(f"The site could not be built. {outcome.reason}")
            done[number] = outcome
            checkpoint(len(done) / len(jobs))
    return [done[number] for number in tasks]


def _as_stage(job: Callable[[], _JobResult], number: int, count: int) -> _JobResult:
    with stage(None, number, count):
        return job()


def _jobs(site: Site) -> list[Callable[[], _JobResult]]:
    """List the jobs. The teacher's data is first, as only it can be refused, then the slowest."""
    return [
        *(
            partial(_collect, prune.leaves, data, number, site.seed)
            for number, data in enumerate(site.data, start=1)
        ),
        *(
            partial(_lessons_and_answers, site.lessons, site.seed + step, with_key=step == 0)
            for step in range(site.seeds if site.lessons else 1)
        ),
        *(partial(_collect, papers.leaves, name) for name in PAPERS if site.paper),
        *(partial(_collect, playground.leaves, shape, site.seed) for shape in site.shapes),
    ]


def _collect(leaves: Callable[..., Iterable[Leaf]], *arguments: object) -> _JobResult:
    return _JobResult(list(leaves(*arguments)))


def _lessons_and_answers(names: Sequence[str], seed: int, with_key: bool) -> _JobResult:
    """Build the lessons for one seed, and compute the answer key from the same runs."""
    runner = partial(Screen.run, runner=partial(run, cache=Cache()))
    items = Lab(seed, runner).items(names) if with_key else []
    return _JobResult(list(lessons.leaves(names, seed, runner)), [item.answer() for item in items])
