import errno
import io
import json
import os
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ensviz
from ensviz._utils.errors import InputError
from ensviz.experiment import run
from ensviz.study.analysis import tables
from ensviz.study.analysis.summary import Summary
from ensviz.study.storage.archive import pack, unpack
from ensviz.study.storage.folder import Folder, open_study
from ensviz.tables import Dataset, load_dataset
from tests.pruning.own import clean_registry  # noqa: F401
from tests.study.small import carry_out, planned, results_csv

SAMPLE = Path(__file__).parent / "samples" / "format-2.zip"


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return carry_out(tmp_path_factory.mktemp("reference"))


def test_a_trial_is_the_experiment_with_its_seed(tmp_path):
    methods = ("sdp", "cs-omp", "auto")
    study = carry_out(tmp_path, data=["sonar"], trials=1, members=12, methods=methods, fair=True)
    result = run(replace(study.plan.experiment(0), data="sonar"))
    rows = dict(list(pd.read_csv(io.BytesIO(results_csv(study))).groupby("method")))
    for name, curve in result.curves.items():
        assert rows[name]["error"].to_numpy() == pytest.approx(curve.scores().ravel())
        assert rows[name]["kept"].tolist() == curve.kept.ravel().tolist()
        assert rows[name]["size"].tolist() == curve.sizes.tolist() * 6
    assert rows["full"]["error"].mean() == pytest.approx(result.full.scores().mean())
    assert rows["fair"]["error"].mean() == pytest.approx(result.fair.scores()[:, 0].mean())
    f1 = pd.read_csv(io.BytesIO(results_csv(study, "macro-f1"))).set_index("method")["macro-f1"]
    assert f1["sdp"].to_numpy() == pytest.approx(result.curves["sdp"].scores("macro-f1").ravel())
    assert f1["fair"].to_numpy() == pytest.approx(result.fair.scores("macro-f1")[:, 0])


def test_a_caption_counts_trials_only_once_there_are_some(reference):
    begun = tables.describe(replace(reference, records={}))
    assert begun.endswith("seed 0.")
    assert tables.describe(reference) == f"2 data sets, 2 trials of 6 splits each. {begun}"


def test_trials_differ(reference):
    first, second = reference.records["wine"].wrong
    assert not np.array_equal(first, second)


def test_more_trials_extend_and_order_does_not_matter(tmp_path, reference):
    carry_out(tmp_path, trials=1)
    seen = []
    turned = {"data": ("iris", "wine"), "methods": ("random", "eigcons")}
    assert results_csv(carry_out(tmp_path, report=seen.append, **turned)) == results_csv(reference)
    assert [each.done for each in seen] == [2, 3, 4]
    assert seen[1].seconds_left > seen[2].seconds_left == 0
    assert carry_out(tmp_path, trials=1).done == 2
    assert len(list(tmp_path.glob("units/*/*"))) == 4


def test_a_full_disk_loses_nothing(tmp_path, reference, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill_up(progress):
        if progress.done == 2:
            monkeypatch.setattr(os, "fsync", no_space)

    with pytest.raises(InputError, match=r"No space left.*resumes"):
        carry_out(tmp_path, report=fill_up)
    monkeypatch.undo()
    assert Folder(tmp_path).load().done == 2
    assert not list(tmp_path.rglob("*partial"))
    next(tmp_path.glob("units/*/*")).write_bytes(b"\x1f\x8b damaged")
    assert results_csv(carry_out(tmp_path)) == results_csv(reference)


def test_other_settings_are_refused_by_name(tmp_path):
    carry_out(tmp_path, trials=1)
    before, wine = (tmp_path / "study.json").read_bytes(), load_dataset("wine")
    changes = {
        "members is 6 there and 7 here": {"members": 7},
        "seed is 0 there and 1 here": {"seed": 1},
        "the method random is missing here": {"methods": ("eigcons", "oo")},
        "the data set iris is missing here": {"data": ("wine",)},
        "data set wine has changed": {"data": ("iris", replace(wine, X=wine.X + 1))},
    }
    for named, change in changes.items():
        with pytest.raises(InputError, match=named):
            carry_out(tmp_path, **change)
    assert (tmp_path / "study.json").read_bytes() == before
    stored = json.loads(before)
    assert stored["format"] == 2
    assert stored["versions"][0]["numpy"] == np.__version__
    assert stored["plan"]["data"][1]["fingerprint"] == wine.fingerprint


@pytest.mark.usefixtures("clean_registry")
def test_a_changed_method_of_ones_own_is_refused(tmp_path):
    ensviz.register_method("mine", lambda votes, y, size: [0])
    carry_out(tmp_path, data=["iris"], trials=1, methods=("mine",))
    ensviz.register_method("mine", lambda votes, y, size: [1])
    with pytest.raises(InputError, match="method mine has changed"):
        carry_out(tmp_path, data=["iris"], trials=1, methods=("mine",))


def test_somebody_elses_results_are_not_overwritten(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="not ours"):
        carry_out(tmp_path)


def test_a_failing_unit_is_reported_and_the_rest_go_on(tmp_path):
    tiny = Dataset("a tiny one", pd.DataFrame({"x": [1.0, 2, 3]}), pd.Series([0, 1, 0]))
    study = carry_out(tmp_path, data=[tiny, "iris"], trials=1, members=40, methods=("exact", "oo"))
    assert list(study.records) == ["iris"]
    failed, refused = study.problems
    assert failed.startswith("Failed on a tiny one, trial 0: Too few rows")
    assert refused.startswith("Left out on iris: exact would have to")
    assert tables.headline(Summary.of(study))[0].startswith("OO keeps 12 of 40")


@pytest.mark.parametrize(
    ("plan", "cause"),
    [({"trials": 0}, "Trials must be"), ({"data": ["wine"] * 2}, "twice"), ({"data": []}, "least")],
)
def test_bad_plans(plan, cause):
    with pytest.raises(InputError, match=cause):
        planned(**plan)


def test_an_archive_holds_the_whole_study(reference):
    again = unpack(pack(reference), "x")
    assert (again.plan, again.versions) == (reference.plan, reference.versions)
    assert results_csv(again, "macro-f1") == results_csv(reference, "macro-f1")


def test_a_huge_file_is_refused_without_being_read(tmp_path):
    for name in ("huge.zip", "study.json"):
        with (tmp_path / name).open("wb") as file:
            file.truncate(2**36)  # sparse, so it takes no room
    for path in (tmp_path / "huge.zip", tmp_path):
        with pytest.raises(InputError, match="not an ensviz study"):
            open_study(path)


def test_a_path_may_start_with_a_tilde(tmp_path, reference, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "a.zip").write_bytes(pack(reference))
    assert open_study(Path("~/a.zip")).plan == reference.plan


def _edited(name, edit):
    buffer = io.BytesIO()
    with zipfile.ZipFile(SAMPLE) as old, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as new:
        for each in old.namelist():
            new.writestr(each, edit(old.read(each)) if each == name else old.read(each))
    return buffer.getvalue()


def test_archives_that_cannot_be_opened_say_why():
    newer = _edited("study.json", lambda text: text.replace(b'"format": 2', b'"format": 3'))
    huge = _edited("records/0", lambda _: bytes(2_000_000))
    for content, cause in [(newer, "newer ensviz"), (huge, "limit of 1 MB"), (b"", "not an")]:
        with pytest.raises(InputError, match=cause):
            unpack(content, "x", max_bytes=1_000_000)


def test_damage_gives_a_plain_error_or_a_usable_study():
    rng, refused = np.random.default_rng(0), 0

    def damage(content):
        at = rng.integers(len(content))
        return content[:at] + rng.choice([b"", b"0", b"-", b"9", b'"']) + content[at + 1 :]

    for name in ["study.json", "records/0"] * 60:
        try:
            study = unpack(_edited(name, damage), "x")
        except InputError:
            refused += 1
        else:
            assert np.isfinite(Summary.of(study).scores.to_numpy()).all()
    assert refused > 60
