"""Adding to a study, keeping other studies out of it, and taking up older or damaged ones."""

import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from ensviz._utils.errors import InputError
from ensviz.experiment import run
from ensviz.study.analysis import tables
from ensviz.study.analysis.summary import Summary
from ensviz.study.running import trial as unit
from ensviz.study.storage.archive import pack, unpack
from ensviz.study.storage.folder import Folder, open_study
from tests.study.small import carry_out, results_csv

SAMPLES = Path(__file__).parent / "samples"
OF_SAMPLES = {"data": ["iris"], "members": 3, "methods": ("eigcons", "cs-omp"), "fair": True}


@pytest.fixture
def ran(monkeypatch):
    """The methods of each experiment that is run, with "fair" for the fair baseline."""
    seen = []

    def spy(experiment, dataset):
        seen.append((*experiment.methods, *["fair"] * experiment.fair))
        return run(experiment, dataset)

    monkeypatch.setattr(unit, "run", spy)
    return seen


def sample(version, path):
    zipfile.ZipFile(SAMPLES / f"format-{version}-folder.zip").extractall(path)
    return path


def test_a_new_method_and_data_set_run_alone_and_give_what_one_run_does(tmp_path, ran):
    carry_out(tmp_path / "added", data=["wine"], fair=True)
    ran.clear()
    methods = ("drep", "eigcons", "random")
    added = carry_out(tmp_path / "added", methods=methods, fair=True, metric="macro-f1")
    assert sorted(ran) == [("drep",)] * 2 + [(*methods, "fair")] * 2
    whole = carry_out(tmp_path / "whole", methods=methods, fair=True, metric="macro-f1")
    assert results_csv(added) == results_csv(whole)
    assert Summary.of(added).reference == "drep"


def test_soft_votes_and_probability_metrics_are_the_experiments_and_survive_an_addition(tmp_path):
    soft = {"data": ["sonar"], "trials": 1, "vote": "soft", "depth": 2}
    assert "brier" not in carry_out(tmp_path, **soft).metrics
    carry_out(tmp_path, **soft, metric="auc")
    study = carry_out(tmp_path, **soft, methods=("eigcons", "random", "oo"))
    result = run(replace(study.plan.experiment(0), data="sonar").scoring("brier"))
    summary = Summary.of(study, metric="brier")
    brier = result.curves["oo"].scores("brier")[:, 1].mean()
    assert summary.scores["oo"]["sonar"] == pytest.approx(brier)
    assert tables.score_table(summary)["OO"][0].startswith(f"{brier:.3f} ± ")
    assert "--vote soft" in study.plan.command()
    with pytest.raises(InputError, match="vote is soft there and hard here"):
        carry_out(tmp_path, **soft | {"vote": "hard"}, methods=study.plan.ids)


def test_a_method_that_is_half_added_stays_out_of_the_table(tmp_path):
    def stop(progress):
        if progress.done:
            raise KeyboardInterrupt

    before = Summary.of(carry_out(tmp_path, data=["wine"])).table
    with pytest.raises(KeyboardInterrupt):
        carry_out(tmp_path, data=["wine"], methods=("eigcons", "random", "oo"), report=stop)
    for study in (Folder(tmp_path).load(), unpack(pack(Folder(tmp_path).load()), "x")):
        assert (study.done, study.total) == (1, 2)
        assert Summary.of(study).table.equals(before)


def test_nothing_is_added_to_a_trial_whose_ensembles_come_out_differently(tmp_path, monkeypatch):
    before = carry_out(tmp_path, data=["sonar"], trials=1)
    monkeypatch.setattr(unit, "run", lambda asked, dataset: run(replace(asked, depth=1), dataset))
    after = carry_out(tmp_path, data=["sonar"], trials=1, methods=("eigcons", "random", "oo"))
    assert "ensembles trained now differ" in after.problems[0]
    assert results_csv(after) == results_csv(before)


def test_a_second_study_is_kept_out_while_the_first_runs(tmp_path):
    def intrude(progress):
        with ThreadPoolExecutor() as other, pytest.raises(InputError, match="Another study is"):
            other.submit(carry_out, tmp_path, seed=1).result()
        tries.append(progress.done)

    tries = []
    assert carry_out(tmp_path, report=intrude, trials=1).plan.settings.seed == 0
    assert tries == [0, 1, 2]


@pytest.mark.parametrize(
    "source", ["a/units/wine*/0001.gz", "a/units/iris*/0000.gz", "b/units/wine*/0000.gz"]
)
def test_a_unit_of_another_trial_data_set_or_seed_does_not_count(tmp_path, ran, source):
    before = carry_out(tmp_path / "a")
    carry_out(tmp_path / "b", seed=1, trials=1)
    shutil.copy(next(tmp_path.glob(source)), next(tmp_path.glob("a/units/wine*/0000.gz")))
    assert Folder(tmp_path / "a").load().done == 3
    ran.clear()
    assert results_csv(carry_out(tmp_path / "a")) == results_csv(before)
    assert len(ran) == 1


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda file: file.write_bytes(file.read_bytes()[:99]),
        lambda file: file.write_text(file.read_text().replace('"seed": 0', '"seed": 1')),
    ],
)
def test_a_damaged_manifest_strands_nothing(tmp_path, ran, damage):
    before = carry_out(tmp_path)
    damage(tmp_path / "study.json")
    assert open_study(tmp_path).plan == before.plan
    with pytest.raises(InputError, match="seed is 0 there and 1 here"):
        carry_out(tmp_path, seed=1)
    ran.clear()
    assert results_csv(carry_out(tmp_path)) == results_csv(before)
    assert (ran, Folder(tmp_path).format_version()) == ([], 2)


def test_a_newer_folder_is_left_alone(tmp_path):
    manifest = sample(2, tmp_path) / "study.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 3}))
    with pytest.raises(InputError, match="newer ensviz"):
        carry_out(tmp_path, **OF_SAMPLES)
    assert json.loads(manifest.read_text())["format"] == 3


@pytest.mark.parametrize("version", [1, 2])
def test_every_format_opens_and_extends_from_a_folder_or_an_archive(tmp_path, ran, version):
    archive, folder = SAMPLES / f"format-{version}.zip", sample(version, tmp_path / "folder")
    stored = (SAMPLES / f"format-{version}.csv").read_bytes().split()
    for path in (archive, folder):
        assert results_csv(open_study(path), "macro-f1").split() == stored
    (tmp_path / "zip").mkdir()
    shutil.copy(archive, tmp_path / "zip" / "study.zip")
    more = OF_SAMPLES | {"trials": 3, "methods": ("eigcons", "cs-omp", "oo")}
    expected = results_csv(carry_out(tmp_path / "afresh", **more))
    for path in (folder, tmp_path / "zip"):
        ran.clear()
        assert results_csv(carry_out(path, **more)) == expected
        assert ran[:-1] == [("oo",), ("oo",)]


def test_format_1_runs_again_for_a_metric_that_it_never_stored(tmp_path):
    asked = OF_SAMPLES | {"metric": "macro-f1"}
    study = carry_out(sample(1, tmp_path / "old"), **asked)
    assert results_csv(study) == results_csv(carry_out(tmp_path / "new", **asked))
    assert b"macro-f1" in results_csv(study)


def test_format_1_with_a_damaged_manifest_is_checked_by_running_one_trial(tmp_path, ran):
    (sample(1, tmp_path) / "study.json").write_text("{")
    with pytest.raises(InputError, match="run the study's command again"):
        open_study(tmp_path)
    for wrong in ({"seed": 1}, {"members": 4}, {"data": ["wine"]}):
        with pytest.raises(InputError, match="do not give the trials"):
            carry_out(tmp_path, **OF_SAMPLES | wrong)
    ran.clear()
    stored = (SAMPLES / "format-1.csv").read_bytes().split()
    assert results_csv(carry_out(tmp_path, **OF_SAMPLES)).split() == stored
    assert len(ran) == 1
