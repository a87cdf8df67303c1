import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from ensviz.cli import app


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "trees.csv"
    path.write_text("size;soil;class\n1,234;clay;10\n2,345;sand;2\n3,456;clay;2\n")
    return path


def test_json(file):
    summary = json.loads(inspect(file, "--decimal", ",", "--json"))
    assert list(summary) == ["rows", "features", "target", "class_counts", "notes"]
    assert (summary["rows"], summary["features"]) == (3, ["size", "soil"])
    assert list(summary["class_counts"].items()) == [("2", 2), ("10", 1)]


def test_flags_reach_the_reader(file):
    flags = ["--skip", 1, "--no-header", "--target", 2, "--columns", 3, "--nominal", 3]
    lines = inspect(file, *flags).splitlines()
    assert lines[0] == "trees: 3 rows, 1 feature, 2 classes"
    assert {"Target: column 2", "  clay  2 rows", "  column 3  nominal, 2 values"} <= set(lines)


def test_a_date_and_a_tick_box_are_named_for_what_they_are(tmp_path):
    rows = "day,cat,class\n2024-03-01,Cat,a\n2024-03-09,,b\n2024-03-04,Cat,a\n"
    (tmp_path / "pets.csv").write_text(rows)
    lines = inspect(tmp_path / "pets.csv").splitlines()
    assert {"  day  date", "  cat  nominal, 1 value, 1 missing"} <= set(lines)


def test_a_bundled_name():
    assert json.loads(inspect("sonar", "--json"))["class_counts"] == {"mine": 111, "rock": 97}


def test_a_mistake_is_one_line_and_scikit_learn_is_not_loaded(file):
    script = "import sys; sys.modules['sklearn'] = None; from ensviz.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "inspect", file], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "decimal option" in done.stderr
