"""The lab's generated answers against independent sums and the lessons, and its notebook."""

import inspect
import re
from itertools import combinations
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from scipy.stats import binom
from sklearn.metrics import cohen_kappa_score

from ensviz.teaching.lab import pruners
from ensviz.teaching.lab.items import Lab
from ensviz.teaching.lab.notebook import notebook
from tests.teaching.lesson_runs import run, taught

ROOT = Path(__file__).parents[2]


def item(number, seed=0):
    return Lab(seed, run).items()[number - 1]


def stated(number, seed=0):
    return re.findall(r"\*\*(.+?)\*\*", item(number, seed).answer())


def percent(*shares):
    return [f"{share:.1%}" for share in shares]


def test_eight_of_ten_items_need_no_python_and_a_missing_lesson_takes_its_item_along():
    assert [each.in_notebook for each in Lab().items()] == [False] * 8 + [True] * 2
    assert [each.lesson for each in Lab().items(["ratio"])] == [None, "ratio", None, None, None]


@pytest.mark.parametrize("seed", range(12))
def test_the_sums_by_hand(seed):
    truth, *votes = map(list, re.findall(r"`(\w+)`", item(2, seed).ask))
    wrong = sum(a != b for each in votes for a, b in zip(each, truth, strict=True))
    kappa, error = stated(2, seed)
    assert float(kappa) == pytest.approx(cohen_kappa_score(*votes), abs=0.0051)
    assert [error] == percent(wrong / 20)
    weights = map(float, re.findall(r"0\.\d", item(5, seed).ask))
    products = [a * b for a, b in combinations(weights, 2)]
    assert stated(5, seed) == percent(*(each / sum(products) for each in products))


def test_another_seed_gives_other_questions_and_answers():
    assert item(2, seed=0).ask != item(2, seed=1).ask
    assert stated(4, seed=1) != stated(4)


def test_the_answers_are_what_a_student_reads_off_the_lessons():
    def headline(name, option, value):
        lesson = taught(name, option)
        return lesson.scene(True).headlines[lesson.values.index(value)]

    def readouts(name, option, value):
        lesson = taught(name, option)
        return [each.texts[lesson.values.index(value)] for each in lesson.scene(True).readouts]

    def shares(*place):
        return re.findall(r"\d+\.\d%", headline(*place))

    error = int(re.search(r"(\d+)%", item(1).ask)[1]) / 100
    real = [shares("voting", "diabetes", size)[0] for size in (1, 21, 99)]
    assert stated(1) == [*percent(binom.sf(1, 3, error), error), *real]
    assert stated(4) == [shares("ratio", "eigcons", 30)[0], *shares("ratio", "random", 30)]
    bound, _, found = readouts("relaxation", "sdp", 8)
    assert stated(6) == [found, bound, f"{float(found) - float(bound):.2f}"]
    checks = [[float(x[:-1]) for x in shares("fooling", "diabetes", step)] for step in (1, 3, 4)]
    gains = [float(each.replace("−", "-")) for each in stated(7)]
    assert gains == pytest.approx([rival - pruned for pruned, rival in checks])
    place = item(8).opens
    hard, first, _, refit, retrained = readouts(place.lesson, place.option, place.at)
    whole = re.search(r"against (0\.\d+)", headline(place.lesson, place.option, place.at))[1]
    closed = (float(first) - float(refit)) / (float(first) - float(whole))
    assert stated(8) == [hard, first, refit, retrained, whole, f"{closed:.0%}"]


def test_each_link_opens_on_the_option_size_and_seed_that_its_question_names():
    places = [each.opens for each in Lab(3).items() if each.opens]
    assert {(each.seed, each.guess) for each in places} == {(3, "skip")}
    assert [(each.option, each.at) for each in places] == [
        ("diabetes", 1),
        ("random-forest", 5),
        ("eigcons", 30),
        ("sdp", 8),
        ("diabetes", 1),
        ("diabetes-deep", 5),
    ]


def test_the_diversity_answer_names_the_winners():
    answer = item(3).answer()
    for words in ("Random forest wins", "Extra trees loses", "AdaBoost wins", "So no"):
        assert words in answer
    bagging, forest = taught("diversity").ensembles
    assert stated(3)[:3:2] == percent(bagging.vote_error, forest.vote_error)


def test_the_notebook_runs_as_it_is_and_prints_the_keys_figures_once_finished(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    book = nbformat.reads(notebook("Lab", 1, Lab(1).items()).decode(), as_version=4)
    nbformat.validate(book)
    solved = inspect.getsource(pruners.hard_rows)
    book.cells.append(nbformat.v4.new_code_cell(f"{solved}\ncompare(fair=True)"))
    NotebookClient(book, timeout=240).execute()
    printed = [
        "".join(each.text for each in cell.outputs if each.get("name") == "stdout")
        for cell in book.cells
        if cell.get("outputs")
    ]
    plain, unfinished, errors = (
        {
            name: f"{float(error):.1%}"
            for name, error in re.findall(r"(?m)^ *([A-Za-z ]+?) +[\d.]+ +error +test +(\S+)", text)
        }
        for text in printed
    )
    assert "Fair baseline" not in plain and unfinished["Hard rows"] != errors["Hard rows"]
    names = ("Best alone", "Hard rows", "EigCons", "Full ensemble")
    assert stated(9, seed=1) == [errors[name] for name in names]
    assert stated(10, seed=1) == [errors[name] for name in (names[1], names[3], "Fair baseline")]
