from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ensviz._utils.errors import InputError
from ensviz.study.papers.eigcons import claims, learners, published
from ensviz.study.papers.eigcons.comparison import Comparison
from ensviz.study.papers.eigcons.data import UNBUNDLED, paper_data, paper_sets
from ensviz.study.papers.eigcons.reproduce import (
    SHIPPED,
    from_study,
    open_reproduction,
    paper_plan,
    reproduce,
    shipped,
)
from ensviz.study.papers.eigcons.solvers import TABLE_1_MEMBERS, solve
from ensviz.study.papers.verdicts import NO, OPEN, YES
from ensviz.study.running.resume import prepare_folder
from ensviz.study.running.trial import run_unit
from ensviz.study.storage.folder import Folder
from scripts.findings import PAGE, with_findings
from scripts.ship_reproduction import ship_eigcons
from tests.study.small import ALONE

WINE = paper_data(["wine"], "c45")


@pytest.fixture(scope="module")
def rerun(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("rerun"))
    reproduce(paper_plan(WINE, "c45", 1), WINE, 1, folder, ALONE)
    return folder


def test_the_published_marks_add_up_to_the_papers_last_row():
    marks = published.table_5().groupby("method")["verdict"].value_counts()
    assert marks["full"].to_dict() == {"win": 36, "tie": 2}
    assert marks["oo"].to_dict() == {"win": 23, "tie": 15}
    assert marks["epic"].to_dict() == {"win": 38}


@pytest.mark.parametrize(("learner", "n_sets"), [("c45", 38), ("tree", 34)])
def test_the_shipped_study_is_whole_small_and_of_todays_data(learner, n_sets):
    study, bundled = shipped(learner).study, paper_data([], learner)
    assert len(study.records) == n_sets
    assert (study.done, study.problems) == (study.total, [])
    stored = study.plan.with_current_fingerprints(bundled)
    stored = replace(stored, data=tuple(d for d in stored.data if d.name not in UNBUNDLED))
    assert stored.differences(paper_plan(bundled, learner, 1)) == []
    assert sum(each.stat().st_size for each in (SHIPPED / learner).iterdir()) < 1_500_000


def agrees(now, then):
    """Another processor's rounding may settle a near tie the other way, but only now and then."""
    alike = (now.wrong[0] == then.wrong[0]).mean(axis=(0, 2))
    return alike.min() > 0.9 and (now.baseline_wrong[0] == then.baseline_wrong[0]).mean() > 0.8


@pytest.mark.parametrize(("learner", "name"), [("c45", "autos"), ("tree", "wine")])
def test_todays_code_gives_the_shipped_results(learner, name):
    """Whatever the packages' versions. If it fails, run the reproduction afresh and ship it."""
    (dataset,), then = paper_data([name], learner), shipped(learner)
    plan = paper_plan([dataset], learner, 1)
    now, record = run_unit(plan, dataset, 0, plan.ids), then.study.records[name]
    assert agrees(now, record)
    assert not agrees(
        now, replace(record, wrong=record.wrong[1:], baseline_wrong=record.baseline_wrong[1:])
    )
    before = {
        each.method: each
        for each in then.solver_runs
        if (each.members, each.repeat) == (TABLE_1_MEMBERS, 0)
    }
    for each in solve(learner, TABLE_1_MEMBERS, 0):
        assert each.objective == pytest.approx(before[each.method].objective, abs=1e-3)


def test_only_the_figures_sets_get_curves_with_c45():
    records = shipped("c45").study.records
    with_curves = [name for name, record in records.items() if len(record.sizes("eigcons")) == 100]
    assert with_curves == paper_sets(figures_only=True)
    once = [each.mean_seconds("oo") for name, each in records.items() if name not in with_curves]
    assert Comparison(shipped("c45")).plain.timings["oo"] == pytest.approx(np.mean(once))


def test_the_learners_are_compared_on_the_sets_of_both():
    c45, cart = (Comparison(shipped(learner)) for learner in ("c45", "tree"))
    table = learners.error_table(c45, cart).set_index("Data set")
    assert len(table) == 34 + 1
    assert table.loc["wine", "Bagging, paper"] == "13.44"
    assert table.loc["wine", "EigCons, CART"] == f"{100 * cart.ours['eigcons']['wine']:.2f}"
    assert list(learners.verdict_table(c45, cart)["With CART"]) == [
        each.verdict for each in claims.claims(cart)
    ]


def test_c45_gets_the_declared_columns_and_classes():
    glass, pixel = paper_data(["glass", "mfeat-pixel"], "c45")
    assert (len(glass.classes), len(glass.y.cat.categories)) == (6, 7)
    assert (pixel.X.dtypes == "category").all()
    assert (paper_data(["mfeat-pixel"], "tree")[0].X.dtypes == "float64").all()


def test_an_unbundled_set_is_found_in_a_folder_and_checked(tmp_path):
    with pytest.raises(InputError, match="--files"):
        paper_data(["balloons"], "c45")
    with pytest.raises(InputError, match="has none"):
        paper_data(["balloons"], "c45", tmp_path)
    cells = np.random.default_rng(0).choice(["a", "b"], (76, 5))
    table = pd.DataFrame(cells, columns=["color", "size", "act", "age", "class"])
    table.to_csv(tmp_path / "Balloons.csv", sep=";", index=False)
    (found,) = paper_data(["balloons"], "c45", tmp_path)
    assert (found.name, found.y.tolist()) == ("balloons", table["class"].tolist())
    table[:20].to_csv(tmp_path / "Balloons.csv", index=False)
    with pytest.raises(InputError, match=r"has 20 rows.* has 76 rows"):
        paper_data(["balloons"], "c45", tmp_path)


def test_relaxations_lie_below_the_optimum(rerun):
    solved = open_reproduction(rerun.path).solver_runs
    small = {each.method: each for each in solved if each.members == TABLE_1_MEMBERS}
    assert small["eigcons"].objective < small["sdp"].objective <= small["exact"].objective
    assert small["exact"].mistakes == 0


def test_shipping_labels_only_the_trials_that_finished(rerun, tmp_path):
    prepare_folder(paper_plan(WINE, "c45", 50), [], rerun)
    assert ship_eigcons(rerun.path, tmp_path).command.endswith(
        "DIR --learner c45 --trials 1 --repeats 1"
    )
    assert {each.name for each in (tmp_path / "c45").iterdir()} == {"study.zip", "solvers.json"}


def test_the_smallest_rerun_can_be_compared(rerun):
    comparison = Comparison(open_reproduction(rerun.path))
    table = comparison.table_5(comparison.plain).set_index("Data set")
    assert table.loc["wine", "Bagging, paper"] == "13.44 ⊕"
    assert table.loc["wine", "EigCons, ours"] == f"{100 * comparison.ours['eigcons']['wine']:.2f}"
    assert {each.verdict for each in claims.claims(comparison)[:8]} == {OPEN}
    texts = [each.evidence for each in claims.claims(comparison)]
    assert "nan" not in " ".join(
        [*texts, str(comparison.table_1()), *claims.added_method_notes(comparison)]
    )


def test_verdicts_follow_the_data():
    def verdicts(wrong_more):
        """With EigCons made this much worse, in share of the test rows, and SDP made slow."""
        study, records = shipped("tree").study, {}
        for name, record in study.records.items():
            wrong, extra = record.wrong.copy(), np.rint(wrong_more * record.n_test_rows).astype(int)
            wrong[:, :, record.methods.index("eigcons")] += extra[:, :, None]
            records[name] = replace(record, wrong=wrong.clip(0))
        solved = [
            replace(s, seconds=100) if s.method == "sdp" else s for s in shipped("tree").solver_runs
        ]
        found = claims.claims(Comparison(from_study(replace(study, records=records), solved)))
        return [each.verdict for each in (*found[:3], found[4], found[-1])]

    assert verdicts(-0.05) == [YES] * 5
    assert verdicts(0.05) == [NO] * 4 + [YES]


def test_a_set_outside_the_paper_is_refused():
    with pytest.raises(InputError, match="data set of the paper 'iris'"):
        paper_data(["iris"], "c45")


def test_the_docs_give_the_shipped_results():
    page = PAGE.read_text("utf-8")
    stale = page.replace("| Ours with C4.5", "| Once")
    assert stale != page
    assert with_findings(stale) == page
