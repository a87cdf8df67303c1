"""One small site, built once for all the tests, and ways to read it back."""

import base64
import gzip
import json
import re
from functools import cache, partial
from unittest.mock import patch

import numpy as np
import pandas as pd

from ensviz import experiment
from ensviz.reports.site import Site, build, lessons, playground
from ensviz.tables import table_from_frame
from tests.teaching import lesson_runs

TITLE = "Trees </script> & <b>votes</b>"


@cache
def small_site():
    site = Site(TITLE, ["relaxation", "3"], [own_table()], ["moons"], seeds=2)
    with (
        patch.multiple(playground, NOISES=(0.1,), DEPTHS=(2, 4)),
        patch.object(lessons, "leaves", partial(_with_shared_runs, lessons.leaves)),
    ):
        return build(site)


def _with_shared_runs(leaves, names, seed, _):
    return leaves(names, seed, lesson_runs.run)


@cache
def own_table():
    """Predictions, which need no training. Every name and cell in it is easy to search for."""

    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=90)
    labels = np.array(["secret-yes", "secret-no"])
    frame = pd.DataFrame(
        {f"secret-model-{i}": labels[truth ^ (rng.random(90) < 0.25)] for i in range(10)}
    )
    return table_from_frame(
        frame.assign(outcome=labels[truth]), "ward", target="outcome", votes=True
    )


def own_screen(**settings):
    view = experiment.View.of(data="upload", **settings)
    return experiment.Screen.run(view, own_table(), recommends=True)


def unpacked(script):
    return json.loads(gzip.decompress(base64.b64decode(script.split(b'"')[3])))


def tree_of(files, page):
    config = re.search(r'id="page">(.*?)</script>', files[f"{page}.html"].decode())[1]
    return json.loads(config)["tree"]


def content(files, page, **choices):
    """The file that these choices lead to. Every choice must exist."""
    node = tree_of(files, page)
    while "options" in node:
        wanted = str(choices.pop(node["parameter"], node["default"]))
        (node,) = (each for each in node["options"] if each["value"] == wanted)
    assert not choices
    return unpacked(files[f"data/{node['file']}.js"])


def all_text(files):
    """Everything that a student could read, with the data files unpacked."""
    return "\n".join(
        json.dumps(unpacked(each), ensure_ascii=False)
        if path.startswith("data/")
        else each.decode()
        for path, each in files.items()
        if not path.startswith("assets/")
    )
