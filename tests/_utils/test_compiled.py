import importlib
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from ensviz._utils.compiled import _sources, inner, kernel
from ensviz._utils.progress import listening
from ensviz.compression import descent
from ensviz.compression.budget import move_kernel
from ensviz.compression.refit import kernels as refit_kernels

KERNEL = """
from ensviz._utils.compiled import kernel
from sample_step import step

@kernel("a sum", allocates=False)
def total(values):
    found = 0.0
    for value in values:
        found += step(value)
    return found
"""
STEP = """
from ensviz._utils.compiled import inner

@inner
def step(value):
    return value * {}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "sample_kernel.py").write_text(KERNEL)
    (tmp_path / "sample_step.py").write_text(STEP.format(2))
    return tmp_path


def first_use():
    """The result, and whether compiling was reported, as in a new process."""
    labels = []
    for name in ("sample_kernel", "sample_step"):
        sys.modules.pop(name, None)
    total = importlib.import_module("sample_kernel").total
    with listening(lambda label, _: labels.append(label)):
        return total(np.arange(4.0)), "Compiling a sum for its first use" in labels


def test_it_compiles_once_says_so_and_notices_a_change_in_what_it_calls(folder):
    assert first_use() == (12, True)
    assert first_use() == (12, False)
    (folder / "sample_step.py").write_text(STEP.format(3))
    assert first_use()[0] == 18


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_a_read_only_install_works(folder, monkeypatch, home_is_writable):
    # A file in a folder's place stops even the superuser from writing there.
    (folder / "__pycache__").touch()
    if not home_is_writable:
        (folder / "home").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(folder / "home"))
    assert first_use()[0] == 12
    assert bool(list(folder.rglob("*.nbi"))) == home_is_writable


@pytest.mark.parametrize(
    ("ending", "damage"),
    [
        ("nbi", lambda content: b""),
        ("nbi", lambda content: content[:-9]),
        ("nbc", lambda content: content[:100]),
        ("nbc", lambda content: content[:200] + bytes(2000) + content[2200:]),
    ],
)
def test_a_damaged_cache_file_is_compiled_again_and_replaced(folder, ending, damage):
    first_use()
    (file,) = folder.rglob(f"*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    assert first_use() == (12, True)
    assert first_use() == (12, False)


def test_a_full_disk_only_loses_the_cache(folder):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        found = first_use()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert found == (12, True)
    assert not list(folder.rglob("*.nbc"))
    assert first_use() == (12, True)
    assert first_use() == (12, False)


def test_kernels_that_do_and_do_not_allocate_can_share_a_function():
    @inner
    def last(values):
        return values[1:][-1]

    @kernel("a look", allocates=False)
    def look(values):
        return last(values)

    @kernel("a copy")
    def doubled(values):
        return last(np.array([2 * each for each in values]))

    assert (look(np.arange(4.0)), doubled(np.arange(4.0))) == (3, 6)


def test_the_cache_watches_a_loop_that_is_shared_between_folders():
    for caller in (move_kernel.move_splits, refit_kernels.descend):
        assert Path(descent.__file__) in _sources(caller.__wrapped__)
