from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

from ensviz._utils.errors import InputError
from ensviz.cli import app
from ensviz.study.papers.sensing import claims
from ensviz.study.papers.sensing.design import (
    ENSEMBLES,
    PROBLEMS,
    RIVALS,
    SOLVERS,
    TRIALS,
    problem,
    sensing_plan,
)
from ensviz.study.papers.sensing.reproduce import SHIPPED, from_studies, shipped
from ensviz.study.papers.verdicts import NO, OPEN, PARTLY, YES
from ensviz.study.storage.folder import Folder
from ensviz.tables import catalogue, load_dataset
from scripts.ship_reproduction import ship_sensing


@pytest.fixture(scope="module")
def rerun(tmp_path_factory):
    out = tmp_path_factory.mktemp("sensing")
    words = ["reproduce", "--paper", "sensing", "glass", "--trials", "1", "--jobs", "1"]
    return out, CliRunner().invoke(app, [*words, "--out", str(out)], catch_exceptions=False)


def test_the_problems_are_those_that_the_rule_gives():
    names = [name for name in catalogue() if not name.startswith("mfeat")]
    counts = {name: load_dataset(name).y.value_counts() for name in names}
    by_rule = sorted(names, key=lambda name: (len(counts[name]) > 2, -counts[name].iloc[:2].sum()))
    assert sorted(PROBLEMS) == sorted(by_rule[:25])
    assert problem("glass").y.value_counts().tolist() == [76, 70]
    assert problem("glass").X.shape == (146, 9)


def test_the_shipped_run_is_whole_small_and_of_todays_design():
    datasets = [problem(name) for name in PROBLEMS]
    for name, study in shipped().studies.items():
        assert study.plan.differences(sensing_plan(name, datasets, TRIALS)) == []
        assert (study.done, study.problems) == (25 * TRIALS, [])
    assert sum(each.stat().st_size for each in SHIPPED.glob("*.zip")) < 400_000


def test_todays_code_gives_the_shipped_results(rerun):
    """If a method or a learner has changed, run the reproduction afresh and ship it again."""
    same, same_whole = [], []
    for name, study in shipped().studies.items():
        now, then = Folder(rerun[0] / name).load().records["glass"], study.records["glass"]
        same.append(((now.wrong[0] == then.wrong[0]) & (now.kept[0] == then.kept[0])).all(axis=2))
        same_whole.append(now.baseline_wrong[0, :, 0] == then.baseline_wrong[0, :, 0])
    # Another processor's rounding may settle a near tie the other way, on a few of the 24 splits.
    assert np.mean(same_whole) >= 0.7
    assert np.mean(same, axis=(0, 1)).min() >= 0.7


def test_the_command_reports_and_settles_nothing_on_one_problem(rerun):
    out, ran = rerun
    assert ran.stdout.count(f"{OPEN}: ") == 5
    assert ran.stdout.count("\nRule. ") == 5
    assert "".join(claims.OTHER_CASES.split()) in "".join(ran.stdout.split())
    assert "nan" not in ran.stdout
    assert "Roulette-wheel diagram" in (out / "report.html").read_text("utf-8")
    assert all((out / name / "results.csv").exists() for name in ENSEMBLES)


def test_shipping_keeps_only_the_trials_that_finished_everywhere(rerun, tmp_path):
    folder = Folder(rerun[0] / "c45-bagging")
    study = folder.read_manifest()
    folder.write_manifest(replace(study, plan=study.plan.with_trials({"glass": 9})))
    assert ship_sensing(rerun[0], tmp_path).command.endswith("sensing glass --out DIR --trials 1")


def test_a_bound_is_that_of_a_one_sided_t_test():
    scores, row = shipped().pooled.scores, claims.pairs(shipped().pooled).iloc[0]
    test = stats.ttest_rel(scores[row.solver], scores[row.rival], alternative="less")
    assert row.bound == pytest.approx(test.confidence_interval(0.95).high)


def test_verdicts_follow_the_data():
    def verdicts(more_wrong, slowed):
        """Every method errs as the full ensemble does and takes a second, but for these changes."""
        studies = {}
        for name, study in shipped().studies.items():
            records = {}
            for key, record in study.records.items():
                wrong, seconds = record.wrong.copy(), np.ones_like(record.seconds)
                for place, method in enumerate(record.methods):
                    extra = np.rint(more_wrong.get(method, 0) * record.n_test_rows)
                    wrong[:, :, place, 29] = record.baseline_wrong[:, :, 0] + extra
                    seconds[:, place] *= 2 if method in slowed else 1
                kept = np.minimum(record.kept, 15)
                records[key] = replace(record, wrong=wrong, seconds=seconds, kept=kept)
            studies[name] = replace(study, records=records)
        return [each.verdict for each in claims.claims(from_studies(studies))]

    assert verdicts({}, RIVALS) == [YES] * 4 + [OPEN]
    assert verdicts({"cs-omp": 0.05}, RIVALS[2:]) == [PARTLY] * 4 + [OPEN]
    assert verdicts(dict.fromkeys(SOLVERS, 0.05), SOLVERS) == [NO] * 4 + [OPEN]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--paper", "sensin"], "did you mean 'sensing'"),
        (["--paper", "sensing", "iris"], "problem of this paper"),
        (["--paper", "sensing", "--repeats", "3"], "for the EigCons paper"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(tmp_path, words, cause):
    error = CliRunner().invoke(app, ["reproduce", *words, "--out", str(tmp_path / "out")]).exception
    assert isinstance(error, InputError)
    assert cause in str(error)
    assert not (tmp_path / "out").exists()
