"""The help quotes the defaults and choices that the commands really have."""

import subprocess
import sys

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from ensviz.cli import app
from ensviz.experiment import View
from ensviz.training.spec import KINDS


def help_of(command):
    done = CliRunner().invoke(app, [command, "--help"], terminal_width=1000)
    assert done.exit_code == 0, done.exception
    return {line.split()[0]: line for line in done.output.splitlines() if line.startswith("  --")}


@pytest.mark.parametrize("command", get_command(app).commands)
def test_every_command_has_help_with_no_placeholder_left(command):
    flags = help_of(command)
    assert "--help" in flags
    assert [line for line in flags.values() if "{" in line] == []


@pytest.mark.parametrize("command", ["run", "study"])
def test_a_new_default_or_choice_shows_in_the_help(command, monkeypatch):
    monkeypatch.setitem(KINDS, "stacking", "Stacking")
    monkeypatch.setattr(View, "start", classmethod(lambda cls, preset=None: cls(ratio=0.45)))
    flags = help_of(command)
    assert "stacking" in flags["--ensemble"] and "0.45" in flags["--ratio"]


def test_the_list_of_commands_needs_no_slow_import():
    blocked = "import sys; sys.modules.update(numpy=None, pandas=None, streamlit=None)"
    command = [sys.executable, "-c", f"{blocked}; from ensviz.cli import main; main()", "--help"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "publish" in done.stdout, done.stderr
