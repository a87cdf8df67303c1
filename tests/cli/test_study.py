import html
import re
import shlex
import signal
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import ensviz
from ensviz._utils.errors import InputError
from ensviz.cli import app
from ensviz.study.analysis.summary import Summary
from ensviz.study.storage.folder import Folder
from ensviz.tables import load_dataset
from tests.browser.harness import ENSVIZ, ROOT
from tests.pruning.literal import pool
from tests.study.small import exported, wait_until

FILES = [
    "summary.csv",
    "best.csv",
    "comparisons.csv",
    "timings.csv",
    "table.tex",
    "report.html",
    "study.zip",
]
TABLE_1_MEMBERS = ["--members", "6", "--method", "eigcons", "--method", "random", "--jobs", "1"]


def study(out, *words):
    return CliRunner().invoke(app, ["study", *map(str, words), "--out", str(out), *TABLE_1_MEMBERS])


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_interrupt_then_kill_then_resume_gives_the_same_file(tmp_path):
    def units():
        return len(list(tmp_path.glob("cut/units/*/*.gz")))

    # So many trials that it cannot finish before it is stopped.
    command = [
        *ENSVIZ,
        "study",
        "iris",
        "--trials",
        "1000",
        "--out",
        tmp_path / "cut",
        *TABLE_1_MEMBERS,
    ]
    for stop, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        before = units()
        process = subprocess.Popen(
            command,
            cwd=ROOT,
            stderr=subprocess.PIPE,
            text=True,
            # A shell ignores SIGINT in background jobs, and their children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        try:
            wait_until(lambda before=before: units() > before)
        finally:
            process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == status
    done, trials = units(), units() + 2
    assert (
        f"{done} of {trials} trials" in study(tmp_path / "cut", "iris", "--trials", trials).stderr
    )
    study(tmp_path / "whole", "iris", "--trials", trials)
    cut, whole = ((tmp_path / each / "results.csv").read_bytes() for each in ("cut", "whole"))
    assert cut == whole
    assert whole.count(b"\n") == 1 + trials * 6 * (1 + 2 * 6)


def test_files_and_names_mix_and_a_failure_sets_the_status(tmp_path):
    wine = load_dataset("wine")
    wine.X.assign(grape=wine.y, last=1.5).to_csv(tmp_path / "cellar.csv", index=False)
    (tmp_path / "tiny.csv").write_text("x,grape\n1.5,a\n2.5,b\n3.5,a\n4.5,b\n")
    files = (tmp_path / "cellar.csv", tmp_path / "tiny.csv")
    ran = study(tmp_path / "out", *files, "iris", "--target", "grape", "--trials", 1)
    assert ran.exit_code == 1
    assert "Too few rows" in ran.stderr
    assert "Win/tie/loss" in ran.stdout
    assert "The target is grape in cellar, tiny." in (tmp_path / "out" / "table.tex").read_text()
    assert pd.read_csv(tmp_path / "out" / "results.csv")["dataset"].nunique() == 2
    assert all((tmp_path / "out" / name).stat().st_size for name in FILES)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["wnie"], "did you mean 'wine'"),
        (["wine", "--method", "nope"], "Unknown method"),
        (["wine", "--ratio", "2"], "ratio must be"),
        (["wine", "--metric", "f2"], "Unknown metric"),
        (["wine", "--votes"], "not a table of predictions"),
        (["wine", "--test", "z"], "Unknown test"),
        (["wine", "--size", "7"], "from 1 to 6"),
        (["wine", "--reference", "oo"], "Unknown reference"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(tmp_path, words, cause):
    error = study(tmp_path / "out", *words).exception
    assert isinstance(error, InputError)
    assert cause in str(error)
    assert not (tmp_path / "out").exists()


def test_the_command_in_a_report_gives_the_reports_own_table(tmp_path):
    wine = load_dataset("wine")
    wine.X.assign(grape=wine.y, last=1.5)[::2].to_csv(tmp_path / "wine.csv", index=False)
    study(tmp_path / "first", tmp_path / "wine.csv", "--target", "grape", "--trials", 1)
    shown = Summary.of(Folder(tmp_path / "first").load(), 4, "full", "plain", "macro-f1")
    command = html.unescape(
        re.search("ensviz study [^<]*", exported("report.html", shown).decode())[0]
    )

    places = {"PATH/TO/wine": str(tmp_path / "wine.csv"), "DIR": str(tmp_path / "again")}
    words = [places.get(word, word) for word in shlex.split(command)[1:]]
    assert CliRunner().invoke(app, [*words, "--jobs", "1"]).exit_code == 0
    assert (tmp_path / "again" / "summary.csv").read_bytes() == exported("summary.csv", shown)


def predictions(path, seed, members=7):
    votes, y = pool(seed, members, rows=60)
    labels = np.array(["ash", "elm", "oak"])
    table = pd.DataFrame(labels[votes]).add_prefix("model ").assign(truth=labels[y])
    table.to_csv(path, index=False)
    return table


@pytest.mark.filterwarnings("ignore:With 2 data sets")
def test_python_and_the_command_agree_on_tables_of_predictions(tmp_path):
    frames = {name: predictions(tmp_path / f"{name}.csv", seed) for seed, name in enumerate("ab")}
    flags = ["--votes", "--target", "truth", "--trials", 2, "--metric", "macro-f1"]
    ran = study(tmp_path / "command", tmp_path / "a.csv", tmp_path / "b.csv", *flags)
    assert ran.stderr.index("no difference across data sets") < ran.stderr.index("0 of 4 trials")
    assert "Tables of predictions, 7 members" in ran.stdout
    options = {"votes": True, "target": "truth", "trials": 2, "metric": "macro-f1", "jobs": 1}
    found = ensviz.run_study(frames, tmp_path / "python", ["eigcons", "random"], **options)
    for name in ("results.csv", "summary.csv", "comparisons.csv", "table.tex"):
        assert len({(tmp_path / each / name).read_bytes() for each in ("command", "python")}) == 1
    written = pd.read_csv(tmp_path / "python" / "summary.csv")
    assert found["summary"]["macro-f1"].tolist() == pytest.approx(written["macro-f1"].tolist())
    assert found["headline"].split(":")[0] in ran.stdout
    assert set(found["ranks"]) == {"full", "eigcons", "random"}


def test_python_warns_before_the_run_and_names_a_mistake(tmp_path):
    with pytest.raises(UserWarning, match="at least 8"), warnings.catch_warnings(action="error"):
        ensviz.run_study(["wine", "iris"], tmp_path / "out")
    with pytest.raises(InputError, match="did you mean 'members'"):
        ensviz.run_study("wine", tmp_path / "out", member=5)
    tables = {
        name: predictions(tmp_path / "t.csv", 0, members)
        for name, members in zip("ab", (5, 6), strict=True)
    }
    with pytest.raises(InputError, match="a has 5 and b has 6"):
        ensviz.run_study(tables, tmp_path / "out", votes=True, target="truth")
    assert not (tmp_path / "out").exists()


def test_a_group_column_holds_for_a_bundled_set(tmp_path):
    def full_error(out, *flags):
        study(tmp_path / out, "vowel", "--trials", 1, *flags)
        return pd.read_csv(tmp_path / out / "summary.csv")["error"][0]

    assert full_error("by speaker", "--group", "SpeakerNumber") > full_error("plain") + 0.1


def test_a_file_that_cannot_be_replaced_does_not_stop_the_others(tmp_path):
    (tmp_path / "out" / "summary.csv").mkdir(parents=True)
    assert "summary.csv" in str(study(tmp_path / "out", "iris", "--trials", 1).exception)
    assert (tmp_path / "out" / "study.zip").exists()
