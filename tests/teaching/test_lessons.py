import json
import re
from dataclasses import replace
from itertools import chain, combinations
from math import comb
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.metrics import cohen_kappa_score

from ensviz.dashboard.pages import lessons as page
from ensviz.dashboard.viewer import Event
from ensviz.experiment import View
from ensviz.experiment.optimum import optimum_table
from ensviz.experiment.viewing.summary import headline
from ensviz.pruning.objective import overlap
from ensviz.pruning.votes import Selection
from ensviz.teaching.glossary import GLOSSARY
from ensviz.teaching.lessons import LESSONS, markup
from ensviz.teaching.lessons.phrases import gain, gain_text, to_html
from ensviz.teaching.lessons.relaxation import all_subset_objectives
from ensviz.teaching.lessons.view import LessonView
from ensviz.teaching.lessons.voting import independent_distribution, majority_error
from ensviz.teaching.lessons.weights import pair_chance
from tests.teaching.lesson_runs import run, taught

EVERY_OPTION = [(name, option) for name, each in LESSONS.items() for option in each.menu.options]


@pytest.mark.parametrize(("name", "option"), EVERY_OPTION)
def test_every_option_has_words_and_a_frame_for_every_step(name, option):
    lesson = taught(name, option)
    script, scene = lesson.script(), lesson.scene(revealed=True)
    question = script.question
    assert question.right in question.answers
    texts = [question.setup, question.ask, question.because, *chain(*script.notes.values())]
    assert not re.search(r"[][*|]|\bnan\b", " ".join(map(to_html, texts)))
    assert 'class="term"' in to_html(question.setup)
    steps = len(lesson.values)
    assert lesson.start in lesson.values
    assert len(scene.headlines) == len(scene.slider.texts) == steps
    assert {len(panel.frames) for panel in scene.panels} - {0} == {steps}
    assert json.loads(scene.pack().text)["menu"]["value"] == option


NUMBER = re.compile(r"\d\.\d|\d%|number \d")
SIZE = re.compile(r"\b(\d[\d,]*|[Oo]ne|two|first) (\w+ )?trees?\b|trees \d+ and \d+")
MEASURE = re.compile(r"err(or|s)?\b|wrong|Brier|kappa|objective|vote|chance|ratio|sets of|gain")


def sentences(text):
    words = re.sub(r"\[([^]|]+)\|?[^]]*\]", r"\1", text).replace("**", "")
    return re.split(r"(?<=[.?]) ", words)


@pytest.mark.parametrize(("name", "option"), EVERY_OPTION)
def test_every_sentence_with_a_figure_names_its_size_and_what_the_figure_is(name, option):
    lesson = taught(name, option)
    script, headlines = lesson.script(), lesson.scene(True).headlines
    question = script.question
    texts = {question.setup, question.ask, question.because, *headlines}
    found = {each for text in chain(texts, *script.notes.values()) for each in sentences(text)}
    with_figures = list(filter(NUMBER.search, found))
    assert with_figures
    assert [each for each in with_figures if not (SIZE.search(each) and MEASURE.search(each))] == []
    assert [each for each in with_figures if re.match(r"(It|Its|They|Their|That) ", each)] == []


@pytest.mark.parametrize("name", ["ratio", "weights", "relaxation", "shipping"])
def test_the_answer_names_the_size_that_was_asked_about_and_the_notes_name_the_sliders(name):
    lesson = taught(name)
    question = lesson.question()
    for text in (question.ask, question.because):
        assert re.search(rf"\b{lesson.start}\b(?![.,]\d)", text)
    for value in lesson.values:
        assert re.search(rf"\b{value} trees?\b", " ".join(lesson.notes(value)))


@pytest.mark.parametrize("data", LESSONS["fooling"].menu.options)
def test_a_check_gives_no_figure_of_a_later_one_and_the_last_names_the_winner(data):
    lesson = taught("fooling", data)
    known = set()
    for step, each in zip(lesson.values, lesson.measurements, strict=True):
        spread = each.gains if step == 3 else []
        figures = (each.gain, *spread, 100 * each.error, 100 * each.rival)
        known |= {f"{abs(figure):.1f}" for figure in figures}
        assert set(re.findall(r"\d+\.\d", " ".join(lesson.notes(step)))) <= known
    winner = "Pruning" if each.error < each.rival else "The fair baseline"
    assert lesson.notes(4)[1] == (
        f"**{winner} wins.** The test error is {each.error:.1%} for the 30 chosen trees, "
        f"and {each.rival:.1%} for the fair baseline's 100."
    )


def test_retraining_or_the_refit_is_named_the_winner_only_where_the_gap_is_clear():
    seen = set()
    for option in LESSONS["shipping"].menu.options:
        lesson = taught("shipping", option)
        for size, rival in lesson.retrained.items():
            *_, refit, retrained = lesson.scores(size)
            change, winner = rival.from_refit, lesson.verdict(size).partition(" beats")[0]
            assert change["change"] == pytest.approx(retrained - refit, abs=0.002)
            assert (winner == "Retraining") == (change["change_high"] < 0)
            assert (winner == "The refit") == (change["change_low"] > 0)
            seen.add(winner)
    assert len(seen) == 3


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("voting", "real"),
        ("ratio", "line-eigcons"),
        ("weights", "drawn"),
        ("relaxation", "found"),
        ("fooling", "splits"),
        ("shipping", "line-4"),
    ],
)
def test_the_figure_keeps_the_answer_back_until_the_guess(name, answer):
    before, after = (
        {trace.uid for panel in taught(name).scene(revealed).panels for trace in panel.figure.data}
        for revealed in (False, True)
    )
    assert before and answer in after - before


def test_the_votes_bars_appear_only_after_the_guess():
    lesson = taught("diversity")
    before, after = (lesson.scene(shown).panels[1].figure.data[1].y for shown in (False, True))
    assert after == (*before, lesson.screen.full_score())


@pytest.mark.parametrize(
    ("name", "value"),
    [("voting", 7), ("ratio", 57), ("weights", 5), *(("fooling", step) for step in (1, 2, 3, 4))],
)
def test_the_link_gives_the_main_screen_the_lessons_numbers(name, value):
    lesson = taught(name)
    settings, notes = View.from_query(lesson.view(value).to_query())
    result = run(settings)
    main = headline(result, result.outcome(result.focus.id))
    main += "".join(f" {score:.1%}" for score, _ in result.baselines().values())
    ours = lesson.scene(True).headlines[lesson.values.index(value)].split(", but")[0]
    numbers = re.findall(r"\d+\.\d%", ours)
    assert notes == [] and numbers
    assert set(numbers) <= set(re.findall(r"\d+\.\d%", main))


@pytest.mark.parametrize(("option", "label"), [("eigcons", "EigCons"), ("sdp", "SDP")])
def test_the_relaxations_numbers_are_those_of_the_optimum_table(option, label):
    lesson = taught("relaxation", option)
    table, solution = optimum_table(run(lesson.view(7))).set_index("method"), lesson.solutions[7]
    assert table.loc[label, "objective"] == pytest.approx(solution.objective)
    assert table.loc["Exact", "objective"] == pytest.approx(solution.best)
    assert table.loc[label, "bound"] == pytest.approx(solution.bounds["sdp"])


def test_independent_voters_follow_the_binomial_law():
    wrong = np.arange(10)[:, None].repeat(7, axis=1) < 3
    assert majority_error(independent_distribution(wrong)) == pytest.approx(binom.sf(3, 7, 0.3))


@pytest.mark.parametrize("data", LESSONS["voting"].menu.options)
def test_the_orange_rows_are_exactly_the_votes_errors(data):
    lesson = taught("voting", data)
    for size, frame in zip(lesson.values, lesson.scene(True).panels[1].frames, strict=True):
        assert frame["data.0.x"].max() == pytest.approx(lesson.error(size))


def test_the_ringed_pair_is_the_one_described():
    lesson = taught("diversity")
    kappas = []
    for side, pair in lesson.picks:
        fold = side.screen.fold
        both = fold.predictions[fold.split.test][
            :, [side.pairs.first[pair], side.pairs.second[pair]]
        ]
        right = both == fold.truth[fold.split.test, None]
        assert side.outcomes(pair)[:2] == [right.all(axis=1).mean(), np.mean(np.diff(both) != 0)]
        assert sum(side.outcomes(pair)) == pytest.approx(1)
        assert side.pairs.kappa[pair] == pytest.approx(cohen_kappa_score(*both.T))
        kappas.append(side.pairs.kappa[pair])
    assert kappas == sorted(kappas)


def test_answers_mended_less_answers_spoilt_is_the_fall_in_errors():
    lesson = taught("ratio")
    rows = [len(fold.split.test) for fold in lesson.screen.folds]
    mistakes = rows @ lesson.screen.curves["eigcons"].scores()
    fixed, broken = lesson.changed
    assert fixed - broken == pytest.approx(mistakes[-1] - mistakes)


def test_the_heaviest_pairs_chance_by_hand():
    assert pair_chance(Selection.of([0, 1, 2], [1, 3, 2])) == pytest.approx(6 / (6 + 3 + 2))


def test_every_set_is_scored_and_ranked_as_by_a_plain_loop():
    lesson = taught("relaxation")
    T = overlap(lesson.screen.fold.votes("pruning"))
    plain = np.sort([T[np.ix_(kept, kept)].sum() for kept in combinations(range(20), 4)])
    values, sizes = all_subset_objectives(T)
    solution = lesson.solutions[4]
    np.testing.assert_allclose(np.sort(values[sizes == 4]), plain)
    assert plain[[0, solution.rank - 1]] == pytest.approx([solution.best, solution.objective])
    assert solution.counts.sum() == comb(20, 4)


@pytest.mark.parametrize(
    ("name", "option", "right", "note"),
    [
        ("diversity", "extra-trees", "bagging", 2),
        ("ratio", "random", "rises", 0),
        ("weights", "eigcons", "all", 2),
    ],
)
def test_the_words_turn_when_the_result_does(name, option, right, note):
    lesson = taught(name, option)
    assert lesson.question().right == right != taught(name).question().right
    turned, usual = (each.notes(each.start)[note] for each in (lesson, taught(name)))
    assert re.sub(r"\d", "", turned) != re.sub(r"\d", "", usual)


def test_the_dots_of_the_shipping_lesson_are_the_probabilities_that_are_scored():
    lesson = taught("shipping")
    for each in lesson.candidates:
        curve, briers, given = each.screen.curves[each.method], [], []
        for split, fold in enumerate(each.screen.folds):
            X, truth = fold.inputs(fold.split.test), fold.truth[fold.split.test]
            proba = fold.model(curve.selection(split, 10)).predict_proba(X)
            given.append(proba[np.arange(len(X)), truth])
            briers.append(((proba - np.eye(2)[truth]) ** 2).sum(axis=1).mean())
        np.testing.assert_allclose(each.true_class_proba(10), given[0], atol=1e-6)
        assert each.score(10) == pytest.approx(np.mean(briers), abs=0.0006)


@pytest.mark.parametrize(
    ("name", "other"),
    [("diversity", "extra-trees"), ("ratio", "random"), ("weights", "eigcons")],
)
def test_a_guess_keeps_its_words_and_its_mark_when_the_run_changes(name, other):
    first = taught(name)
    question = first.question()
    guessed = LessonView.start(name).changed(guess=question.right)
    moved = guessed.changed(option=other).changed(seed=3).changed(at=5)
    assert moved.asked == (first.option, 0)
    assert LessonView.from_query(moved.to_query()) == (moved, [])
    said = markup.guess_feedback(question, moved.guess, first)
    assert said.startswith(f"You said: {question.answers[question.right]} ✓ (for ")
    assert moved.changed(option=first.option, seed=0, at=guessed.at) == guessed
    assert moved.changed(**LessonView.start(name).flat()) == LessonView.start(name)


def test_the_pitfalls_open_on_the_first_check():
    lesson = taught("fooling")
    assert lesson.scene(True).slider.texts[LessonView.start("6").at - 1] == "Pruning rows"


def test_a_gain_agrees_with_the_printed_figures():
    assert gain(0.0604, 0.0396) == 2.0
    assert [gain_text(points) for points in (2.0, 0, -0.4)] == [
        "gains 2.0 points",
        "gains nothing",
        "loses 0.4 points",
    ]


def test_markup_explains_terms_and_escapes_the_rest():
    html = to_html("**[Trees|member]** <b> [Kappa]")
    assert html.startswith('<strong><span class="term" tabindex="0"')
    assert GLOSSARY["member"] in html and GLOSSARY["kappa"] in html and "&lt;b&gt;" in html
    assert len(set(re.findall(r' id="([^"]+)"', html))) == 2


def test_a_saved_link_opens_the_same_place():
    query = {"lesson": "ratio", "option": "epic", "at": "12", "seed": "3", "guess": "falls"}
    place, notes = LessonView.from_query(query)
    assert (place, notes) == (LessonView("ratio", "epic", 12, 3, "falls"), [])
    assert place.to_query() == query
    assert LessonView.from_query({"lesson": "3"}) == (LessonView.start("ratio"), [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("option", "eigcons"),
        ("at", "2"),
        ("at", "1.5"),
        ("at", "²"),
        ("seed", "-1"),
        ("seed", str(2**32)),
        ("seed", "9" * 5000),
        ("guess", ""),
        ("asked", "eigcons:0"),
        ("asked", "diabetes:-1"),
        ("asked", "diabetes"),
    ],
)
def test_a_broken_value_falls_back_alone_and_with_a_note(name, text):
    start = LessonView.start("voting")
    good = LessonView("voting", "diabetes", 7, 2, "none")
    place, (note,) = LessonView.from_query(good.to_query() | {name: text})
    assert place == replace(good, **{name: getattr(start, name)})
    assert note.startswith(f"The link's {name}=") and len(note) < 200


def test_an_unknown_lesson_opens_the_first():
    place, (note,) = LessonView.from_query({"lesson": "8"})
    assert place == LessonView.start() and "lesson=8" in note


def test_a_late_slider_event_from_the_lesson_before_moves_nothing(monkeypatch):
    state = Mock(view=LessonView.start("ratio"))
    monkeypatch.setattr(page, "_page", state)
    page._on_event("voting", Event(7))
    state.change.assert_not_called()
    page._on_event("ratio", Event(7))
    state.change.assert_called_once_with(at=7, option="eigcons")
