"""No command that writes may replace a file that it reads."""

import sys

import pytest

import ensviz
from ensviz.api.studies import STUDY_FILES
from ensviz.cli import main

QUICK = ["--trials", "1", "--members", "3", "--jobs", "1", "--method", "oo"]


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    iris = ensviz.load_dataset("iris")
    return iris.X.assign(species=iris.y).to_csv(index=False)


def status_of(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["ensviz", *words])
    with pytest.raises(SystemExit) as stop:
        main()
    return stop.value.code


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("marks.csv", ["publish", "--out", "site", "--data", "marks.csv", "--key", "./marks.csv"]),
        ("summary.csv", ["study", "iris", "summary.csv", "--out", ".", *QUICK]),
    ],
)
def test_a_command_refuses_to_replace_its_data(rows, tmp_path, monkeypatch, capsys, name, words):
    (tmp_path / name).write_text(rows)
    assert status_of(monkeypatch, *words) == 2
    assert "would replace the input" in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: rows}


@pytest.mark.parametrize(
    "words",
    [
        ["study", "iris", "--plugin", "mine/file", *QUICK],
        ["reproduce", "autos", "--files", "mine", "--trials", "1", "--repeats", "1"],
    ],
)
def test_an_input_behind_a_link_is_safe_too(rows, tmp_path, monkeypatch, capsys, words):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/file").write_text("# mine")
    (tmp_path / "report.html").symlink_to("mine/file")
    assert status_of(monkeypatch, *words, "--out", ".") == 2
    assert "would replace the input" in capsys.readouterr().err
    assert (tmp_path / "mine/file").read_text() == "# mine"


@pytest.mark.parametrize("data", ["best.csv", ["iris", "best.csv"], {"mine": "best.csv"}])
def test_a_study_from_python_refuses_too(rows, tmp_path, data):
    (tmp_path / "best.csv").write_text(rows)
    with pytest.raises(ensviz.InputError, match="would replace the input"):
        ensviz.run_study(data, tmp_path, ["oo"], trials=1, members=3, jobs=1)
    assert (tmp_path / "best.csv").read_text() == rows


def test_a_study_may_share_its_datas_folder_and_writes_only_the_guarded_names(
    rows, tmp_path, monkeypatch
):
    (tmp_path / "marks.csv").write_text(rows)
    assert status_of(monkeypatch, "study", "marks.csv", "--out", ".", *QUICK) == 0
    written = {path.name for path in tmp_path.iterdir()} - {"marks.csv", "units"}
    assert written | {".lock"} == set(STUDY_FILES)
