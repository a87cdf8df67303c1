"""The package stays easy to find one's way in. The layers themselves are in pyproject.toml."""

import subprocess
import sys
from collections import Counter
from graphlib import CycleError, TopologicalSorter

import grimp
import pytest

MOST_MODULES_IN_A_FOLDER = 16  # not counting __init__.py


def import_circle(graph):
    """Return the modules on one circle of imports, or an empty list."""
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def imports_of(package):
    return grimp.build_graph(package, exclude_type_checking_imports=False, cache_dir=None)


def test_no_modules_import_each_other_in_a_circle():
    assert import_circle(imports_of("ensviz")) == []


@pytest.mark.parametrize("hidden_by", ["if TYPE_CHECKING:", "def later():"])
def test_a_hidden_circle_is_found(hidden_by, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (package := tmp_path / "circular").mkdir()
    (package / "__init__.py").touch()
    (package / "first.py").write_text("import circular.second")
    (package / "second.py").write_text(f"{hidden_by}\n    from circular import first")
    assert set(import_circle(imports_of("circular"))) == {"circular.first", "circular.second"}


def test_no_folder_is_crowded():
    graph = imports_of("ensviz")
    files = [name for name in graph.modules if not graph.find_children(name)]
    counts = Counter(name.rpartition(".")[0] for name in files)
    assert {name: n for name, n in counts.items() if n > MOST_MODULES_IN_A_FOLDER} == {}


@pytest.mark.parametrize(
    ("module", "slow"),
    [
        ("server.web", {"pandas", "scipy"}),
        ("pages.prune", {"sklearn", "scipy.stats", "scipy.optimize", "numba", "skops"}),
    ],
)
def test_the_server_starts_without_the_slowest_imports(module, slow):
    code = f"import sys, ensviz.cli, ensviz.dashboard.{module}; print(*{slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
