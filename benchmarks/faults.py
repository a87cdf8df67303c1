"""Look for faults, outside CI: `python -m benchmarks.faults [sweep|links]`.

`sweep` draws every bundled data set with every ensemble kind and every method at the extremes.
`links` opens random URL parameters in the real pages for a bounded time.
"""

import itertools
import random
import sys
import time
import traceback
import warnings
from collections.abc import Iterator

import numpy as np

from ensviz import METHODS
from ensviz.experiment import Experiment, Screen, View
from ensviz.experiment.optimum import optimum_table
from ensviz.experiment.viewing.notes import notes_on
from ensviz.experiment.viewing.summary import readable_table
from ensviz.figures.live import live_scene
from ensviz.figures.members import map_panel
from ensviz.figures.ratios import ratio_panels
from ensviz.figures.scene import Scene
from ensviz.tables import catalogue
from ensviz.training import KINDS, learners_for

LINK_SECONDS = 90
CHOICES = {**Experiment.CHOICES, **View.CHOICES}


def extremes() -> Iterator[View]:
    """A scene holds every size, so keeping one and keeping all are both in each case."""
    turn = itertools.count()
    for data, kind in itertools.product(catalogue(), KINDS):
        n = next(turn)
        learners = learners_for(kind)
        yield View.of(
            data=data,
            ensemble=kind,
            learner=learners[n // len(KINDS) % len(learners)],
            members=(2, 2, 5)[n % 3],
            splits="one",
            methods=tuple(METHODS),
            ratio=(0.01, 1.0)[n % 2],
            show=list(METHODS)[n % len(METHODS)],
            prune_on=("held-out", "training")[n % 7 == 0],
            kappa=("label", "outcome")[n % 4 == 0],
            metric=list(CHOICES["metric"])[n // 2 % 3],
        )


def draw(settings: View) -> None:
    result = Screen.run(settings)
    if set(result.curves) | set(result.refusals) != set(METHODS):
        raise ValueError("a method has neither a curve nor a reason")
    for name, reason in result.refusals.items():
        print(f"  {result.experiment.data}, {result.experiment.ensemble}: {name} refused: {reason}")
    if not all(np.isfinite(path.table).all() for c in result.curves.values() for path in c.paths):
        raise ValueError("a score is not finite")
    scene = live_scene(result)
    for panel, step in itertools.product(scene.panels[1:], (0, result.experiment.members - 1)):
        figure = panel.at(step)
        points = figure.data[1 if panel.id == "standard" else 0]
        if not np.isfinite([points.x, points.y]).all():
            raise ValueError(f"{panel.id} has a point that is not finite")
        if not len(points.x) and not figure.layout.annotations[0].text:
            raise ValueError(f"{panel.id} is empty, with no explanation")
    Scene([*scene.panels, map_panel(result), *ratio_panels(result)]).pack()
    readable_table(result), optimum_table(result), notes_on(result)


def sweep() -> int:
    warnings.simplefilter("error", RuntimeWarning)
    faults, cases = 0, list(extremes())
    for settings in cases:
        try:
            draw(settings)
        except Exception:
            faults += 1
            print(settings, traceback.format_exc(), sep="\n", flush=True)
    print(f"{len(cases)} cases, {faults} faults")
    return faults


def links() -> int:
    from streamlit.testing.v1 import AppTest

    junk = ["", "0", "1", "-1", "2", "0.5", "1e-320", "inf", "nan", "٣", "1_0", "![x](y)", "upload"]
    junk += ["9" * 30, "oo:1", "sdp:0.37", "1:1:100", "100:1:1", "0:0:0", "oo,oo", "exact", "rse"]
    plausible = {
        **CHOICES,
        "data": ["iris", "wine", "tae", "lymph"],
        "ensemble": KINDS,
        "learner": learners_for("bagging"),
        "methods": METHODS,
        "show": METHODS,
    }
    tabs = ["Table", "Members", "Ratios", "Optimum", "About the methods", "Downloads"]
    names = [*View().flat(), "present"]
    rng, faults, cases, end = random.Random(0), 0, 0, time.monotonic() + LINK_SECONDS
    while time.monotonic() < end:
        query = {"data": "iris", "members": "6"}
        for name in rng.sample(names, rng.randint(1, 8)):
            query[name] = rng.choice(rng.choice([junk, list(plausible.get(name, junk[1:6]))]))
        page = AppTest.from_file("../app.py", default_timeout=120)
        page.query_params.update(query)
        page.session_state["details"] = rng.choice(tabs)
        page.run()
        cases += 1
        if page.exception or not (page.tabs or page.warning):
            faults += 1
            print(query, [each.value for each in page.exception], flush=True)
    print(f"{cases} links, {faults} faults")
    return faults


if __name__ == "__main__":
    checks = {"sweep": sweep, "links": links}
    sys.exit(sum(checks[name]() for name in sys.argv[1:] or checks) > 0)
