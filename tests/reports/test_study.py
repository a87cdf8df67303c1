import io
import re

import numpy as np
import pandas as pd
import pytest

from ensviz.figures.study.curves import curves_scene
from ensviz.figures.study.ranks import ranks_panel
from ensviz.figures.study.ratios import ratios_panel
from ensviz.figures.study.timing import timing_panel
from ensviz.reports.studies.files import downloads
from ensviz.reports.studies.layout import TABS
from ensviz.study.analysis.summary import Summary
from tests.study.small import exported, made_up

AWKWARD = '=1+1, "50%" & <b>x</b>'
BASE = np.broadcast_to([30, 20, 21, 25], (2, 6, 4)) + np.array([0, 4])[:, None, None]


@pytest.fixture(scope="module")
def summary():
    methods = {"mine": BASE, "yours": BASE + 5}
    return Summary.of(made_up({AWKWARD: methods, "plain": methods}, full=40))


def text(name, summary):
    return exported(name, summary).decode()


@pytest.mark.parametrize("name", ["results.csv", "summary.csv", "best.csv", "timings.csv"])
def test_a_name_stays_text_in_a_spreadsheet(summary, name):
    table = pd.read_csv(io.StringIO(text(name, summary)))
    assert set(table["dataset"]) == {f"'{AWKWARD}", "plain"}


def test_the_report_shows_a_name_as_text(summary):
    report = text("report.html", summary)
    assert "&lt;b&gt;x&lt;/b&gt;" in report
    assert "<b>x</b>" not in report
    assert "\\u003cb>x" not in report


def test_the_report_has_a_section_for_each_tab_of_results(summary):
    body = text("report.html", summary).partition("<script>")[0]
    *results, _ = TABS
    assert re.findall("<h2>(.*?)</h2>", body) == [*results, "To run it again"]


def test_the_figures_show_the_summary(summary):
    scene = curves_scene(summary)
    figure = scene.panels[0].at(2)
    band, line = (each for each in figure.data if (each.legendgroup, each.xaxis) == ("mine", "x2"))
    assert line.y == pytest.approx([0.32, 0.22, 0.23, 0.27])
    assert (band.y[0], band.y[-1]) == pytest.approx((0.34, 0.30))
    assert [shape.x0 for shape in figure.layout.shapes] == [3, 3]
    assert [each.texts[2] for each in scene.readouts] == ["40.0%", "23.0%", "28.0%"]
    assert [each.x[0] for each in ranks_panel(summary).figure.data[:3]] == [1, 2, 3]
    assert ratios_panel(summary).figure.data[0].x == (0.5, 0.5)
    point = timing_panel(summary).figure.data[1]
    assert (point.x[0], point.y[0]) == pytest.approx((10, 0.27))


def test_one_data_set_and_a_method_that_never_ran_still_export():
    lone = Summary.of(made_up({"a": {"mine": np.full((1, 6, 2), -1)}}, full=40))
    assert all(each.build() for each in downloads(lone))
    assert "Ranking needs two data sets" in text("report.html", lone)
