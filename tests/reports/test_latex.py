"""Tables are compiled in a plain article. CI sets ENSVIZ_REQUIRE_BROWSER, and so never skips."""

import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from ensviz.experiment import Screen, View
from ensviz.reports.latex_text import for_latex
from ensviz.reports.tables import table_latex
from ensviz.study.analysis.summary import Summary
from ensviz.tables import load_dataset
from tests.study.small import exported, made_up

needs_tex = pytest.mark.skipif(
    not shutil.which("pdflatex") and not os.environ.get("ENSVIZ_REQUIRE_BROWSER"),
    reason="needs pdflatex",
)
NAMES = [
    "Ελληνικά δεδομένα ΐ",
    "Данные ёж Їжак ўЂ",
    "Zażółć İş Ærø ß þ",
    "数据" * 9 + " عربي 😀",
    '[1] *"50%" & <b>_#$^~\\{',
    "W" * 70,
]


def study_table(names, n_methods):
    rng = np.random.default_rng(0)
    wrong = {
        name: {f"meth{k}": rng.integers(10, 60, (2, 6, 2)) + 4 * k for k in range(n_methods)}
        for name in names
    }
    return exported("table.tex", Summary.of(made_up(wrong, full=90))).decode()


def compiled(source, folder):
    """The log, having checked that nothing is missing, too wide or too tall."""
    body = r"\documentclass{article}\begin{document}\listoftables " + source + r"\end{document}"
    (folder / "paper.tex").write_text(body, "utf-8")
    for _ in range(2):  # the second reads the captions back
        command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
        ran = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
        log = (folder / "paper.log").read_text("latin-1")
        assert ran.returncode == 0, log
    assert not re.findall("Overfull.*|Float too large.*|Missing character.*|Font shape.*undef", log)
    return log


@needs_tex
@pytest.mark.parametrize(
    ("n_sets", "n_methods", "blocks"), [(3, 5, 1), (38, 5, 1), (3, 12, 3), (60, 12, 6)]
)
def test_any_study_fits_an_article(tmp_path, n_sets, n_methods, blocks):
    source = study_table([f"balance-scale{n}" for n in range(n_sets)], n_methods)
    compiled(source, tmp_path)
    assert source.count("Data set &") == blocks
    assert source.count(r"_{\pm") == n_sets * (n_methods + 1)


@needs_tex
def test_names_in_any_script_compile(tmp_path):
    log = compiled(study_table(NAMES, 5), tmp_path)
    assert "wncyr10.pfb" in log.replace("\n", "")


@needs_tex
def test_one_runs_table_compiles_with_a_name_in_its_caption(tmp_path):
    iris = load_dataset("iris")
    dataset = type(iris)(" ".join(NAMES[:-1]), iris.X, iris.y)
    compiled(table_latex(Screen.run(View.of(members=4), dataset)).decode(), tmp_path)


def test_the_best_is_bold_and_ranks_and_marks_are_given():
    base = np.broadcast_to([30, 20], (2, 6, 2)) + np.array([0, 4])[:, None, None]
    sets = {f"s{n}": {"mine": base + n, "yours": base - 5} for n in range(7)}
    lines = exported("table.tex", Summary.of(made_up(sets, full=50))).decode().splitlines()
    rows = {
        name: cells for name, *cells in (line.removesuffix(r" \\").split(" & ") for line in lines)
    }
    assert rows["s0"] == [
        r"50.00\smash{$_{\pm0.00}^{\oplus}$}",
        r"32.00\smash{$_{\pm2.09}$}",
        r"\textbf{27.00}\smash{$_{\pm2.09}^{\ominus}$}",
    ]
    assert rows["Mean rank"] == ["3.00", "2.00", r"\textbf{1.00}"]
    assert rows["Holm p"] == [r"0.031\smash{$^{\oplus}$}", "", r"0.031\smash{$^{\ominus}$}"]


def test_letters_are_spelt_as_themselves():
    assert for_latex("Ωάé") == r"$\Omega$$\acute{\alpha}$\'{e}"
    assert for_latex("Дя") == r"{\usefont{U}{wncy}{m}{n}\char68}{\usefont{U}{wncy}{m}{n}\char31}"
    assert for_latex("数").startswith(r"{\ifdefined\Umathcode 数\else (U+6570)")
