"""Skip the tests that need a package which the dev extra cannot install on this Python."""

import sys
from importlib.util import find_spec

import pytest

# The dev extra in pyproject.toml leaves these out from Python 3.15 on.
_UNAVAILABLE = [
    name
    for name in ("cvxpy", "onnx", "onnxruntime", "skl2onnx")
    if sys.version_info >= (3, 15) and not find_spec(name)
]


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _skip_if_unavailable((yield), collector)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _skip_if_unavailable((yield), item)


def _skip_if_unavailable(report, node):
    for name in _UNAVAILABLE:
        if report.failed and f"No module named '{name}'" in report.longreprtext:
            report.outcome = "skipped"
            report.longrepr = (str(node.path), 0, f"{name} cannot be installed on this Python")
    return report
