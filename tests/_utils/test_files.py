import errno
import os
import sys
from pathlib import Path

import pytest

from ensviz._utils import files
from ensviz._utils.errors import InputError
from ensviz._utils.files import refuse_to_overwrite, write_atomically


@pytest.fixture
def old(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


def test_a_failure_half_way_leaves_the_old_file_and_no_other(old):
    def chunks():
        yield b"new"
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        write_atomically(old, chunks())
    assert [each.read_bytes() for each in old.parent.iterdir()] == [b"old"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and POSIX modes")
def test_a_link_and_a_private_mode_survive(old):
    old.chmod(0o600)
    old.with_name("link").symlink_to(old)
    write_atomically(old.with_name("link"), b"new")
    assert (old.read_bytes(), old.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_file_held_open_as_on_windows_is_waited_for_and_then_named(old, monkeypatch):
    def replace(source, target):
        if next(held):
            raise PermissionError(errno.EACCES, "Access is denied")
        os.replace(source, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(files, "_RETRY_SECONDS", (0, 0))
    held = iter([True, True, False, True, True, True])
    write_atomically(old, b"new")
    with pytest.raises(PermissionError, match="open in another program"):
        write_atomically(old, b"newer")
    assert [each.read_bytes() for each in old.parent.iterdir()] == [b"new"]


@pytest.fixture
def marks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    path = tmp_path / "marks.csv"
    path.write_text("a,b")
    (tmp_path / "folder").mkdir()
    (tmp_path / "soft.csv").symlink_to(path)
    (tmp_path / "hard.csv").hardlink_to(path)
    return path


@pytest.mark.parametrize(
    "name", ["marks.csv", "folder/../marks.csv", "~/marks.csv", "soft.csv", "hard.csv"]
)
def test_an_input_is_protected_under_every_name(marks, name):
    for output, read in ((name, marks), (marks, name)):
        with pytest.raises(InputError, match="would replace the input"):
            refuse_to_overwrite([None, "new.csv", output], ["iris", None, read])


@pytest.mark.parametrize("names", [("new.html", "folder/../new.html"), ("soft.csv", "hard.csv")])
def test_two_outputs_may_not_name_one_file(marks, names):
    with pytest.raises(InputError, match="Two outputs"):
        refuse_to_overwrite(names, [])


def test_names_that_lose_nothing_are_accepted(marks):
    Path("old.html").write_text("an earlier report")
    outputs = [None, None, "old.html", "iris", os.devnull, os.devnull]
    inputs = [None, marks, marks, "iris", "folder", "~nobody-at-all/x", "x" * 5000]
    assert refuse_to_overwrite(outputs, inputs) is None
