import inspect
from dataclasses import fields

import numpy as np
import pytest

from ensviz import InputError, read_table
from ensviz.tables import (
    ContinuousTargetError,
    ReadOptions,
    make_dataset,
    parse_table,
    vote_codes,
)
from tests.tables.files import CLEAN, noted, read, rows

SIZES = np.random.default_rng(0).normal(size=30).round(2)


def labelled(labels, **options):
    return read(rows("size,class", SIZES[: len(labels)], labels), **options)


def feature(cells, **options):
    labels = np.arange(len(cells)) % 2
    return read(rows("size,a,class", SIZES[: len(cells)], cells, labels), **options)


def test_the_options_are_read_tables_keywords():
    keywords = list(inspect.signature(read_table).parameters)[1:]
    assert keywords == [field.name for field in fields(ReadOptions)]


def test_two_steps_equal_one():
    options = ReadOptions(target="TOWN", columns=["count"], nominal=["count"], header=True)
    assert options.for_parsing() == ReadOptions(header=True)
    raw = parse_table(CLEAN.encode(), "towns.csv.gz", options.for_parsing())
    assert (raw.name, raw.column("town").kind) == ("towns", "nominal")
    dataset = make_dataset(raw, options)
    assert dataset.X["count"].tolist() == list("314159")
    assert dataset.fingerprint == read(CLEAN, **options.keywords()).fingerprint


def test_changing_a_dataset_leaves_the_raw_table_alone():
    raw = parse_table(CLEAN.encode(), "towns")
    X = make_dataset(raw).X
    X.iloc[0, 1] = -1
    assert make_dataset(raw).X.iloc[0, 1] == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "colour"}, "no column 'colour', only 'length'"),
        ({"columns": []}, "No column is in use"),
        ({"numeric": ["town"]}, "holds no numbers"),
        ({"cut": 3}, "needs a target of measurements"),
        ({"cut": 1}, "2 or more"),
        ({"header": 0}, "true or false"),
        ({"delimiter": "::"}, "one character"),
        ({"decimal": "x"}, "decimal option"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        read(CLEAN, **options)


@pytest.mark.parametrize("names", [[0, 1, 2], [1, 2, 3], "abc", [2, 10, 100], [-2, -1, "1.0"]])
def test_renamed_labels_give_the_same_codes(names):
    codes = [2, 0, 1, 1, 2, 0]
    assert labelled([names[code] for code in codes]).codes.tolist() == codes


def test_words_for_nothing_are_labels_but_not_numbers():
    assert labelled(["None", "Mild", "NA"] * 3).classes.tolist() == ["Mild", "NA", "None"]
    dataset = labelled([1, 2, "NA", "?", "", 1])
    assert dataset.y.tolist() == [1, 2, 1]
    assert dataset.X["size"].tolist() == SIZES[[0, 1, 5]].tolist()
    assert noted(dataset, "3 rows with no class")
    assert feature(["EU", "NA", "?"] * 2).X["a"].cat.categories.tolist() == ["EU", "NA"]


def test_letter_case_is_merged_unless_it_is_meant():
    labels = ["Yes", "Yes", "yes", "No"]
    assert noted(labelled(labels), "'yes' into 'Yes'")
    assert len(labelled(labels, keep_case=True).classes) == 3
    assert len(labelled(["hid", "hId", "had", "hAd"]).classes) == 4
    assert len(labelled(["AA", "Aa", "aa"]).classes) == 3


def test_a_tiny_class_is_named():
    assert noted(labelled("a" * 10 + "b" + "c" * 10), "Class 'b' has fewer")


def test_one_class_is_refused():
    with pytest.raises(InputError, match="only one class, 'a'"):
        labelled("aaaa")


def test_a_continuous_target_can_be_cut():
    values = np.arange(30) + 0.5
    with pytest.raises(ContinuousTargetError, match="cut option"):
        labelled(values)
    dataset = labelled(values, cut=3)
    assert dataset.classes.tolist() == ["1: up to 9.5", "2: up to 19.5", "3: over 19.5"]
    assert dataset.codes.tolist() == [0] * 10 + [1] * 10 + [2] * 10
    assert labelled(values, cut=15).codes.tolist() == sorted(list(range(15)) * 2)
    assert len(labelled(values, nominal=["class"]).classes) == 30


def test_a_cut_with_most_values_at_the_top():
    assert labelled([1, 2, 9, 9, 9, 9, 9], cut=2).codes.tolist() == [0, 0, 1, 1, 1, 1, 1]


def test_identifiers_and_free_text_are_left_out_unless_asked_for():
    names = [f"Person no. {number}" for number in range(30)]
    text = rows("PassengerId,Survived,Name,Fare", range(5, 35), [0, 1] * 15, names, SIZES)
    dataset = read(text)
    assert (list(dataset.X), dataset.y.name) == (["Fare"], "Survived")
    assert noted(dataset, "'PassengerId'") and noted(dataset, "'Name'", "free text")
    assert list(read(text, columns=["Fare", "Name"]).X) == ["Name", "Fare"]


def test_an_unnamed_identifier_with_repeats():
    ids = [1_000_025 + 37 * min(number, 28) for number in range(30)]
    assert list(read(rows("", ids, SIZES, [2, 4] * 15)).X) == ["column 2"]


def test_with_no_header_the_class_may_come_first():
    assert read(rows("", [1, 2, 3] * 10, SIZES, SIZES)).y.name == "column 1"
    assert read(rows("", "ABC" * 10, SIZES, [7, 8] * 15)).y.name == "column 1"


def test_a_column_that_gives_the_answer_away():
    assert noted(feature(SIZES / 10 + np.arange(30) % 2), "read off 'a' alone")
    assert noted(feature("pqrs" * 7), "read off 'a' alone")
    assert not noted(feature("pqr" * 10), "read off")


def test_a_slip_among_numbers_is_missing_but_a_category_is_kept():
    dataset = feature([*SIZES[:28], "about 3", "inf"])
    assert dataset.X["a"].isna().tolist() == [False] * 28 + [True] * 2
    assert noted(dataset, "'about 3'", "row 29")
    assert feature([1, 2, 3, 4, 5, "more"] * 5).X["a"].nunique() == 6
    assert noted(feature([*SIZES[:29], "inf"]), "1 infinite value")


@pytest.mark.parametrize(
    "debt",
    [
        "(1,573.48)",
        "1,573.48-",
        "($1,573.48)",
        "$ (1573.48)",
        "1.573,48- €",
        "–1573.48",
        "(157348%)",
    ],
)
@pytest.mark.parametrize("n_debts", [1, 15, 30])
def test_negative_numbers_as_accounts_write_them(debt, n_debts):
    dataset = feature([*[f'"{debt}"'] * n_debts, *SIZES[n_debts:]])
    assert dataset.X["a"].tolist() == pytest.approx([*[-1573.48] * n_debts, *SIZES[n_debts:]])
    assert noted(dataset, "'a' as negative", debt)


@pytest.mark.parametrize(
    "cells",
    [["(1)", "(2)", "(3)"], ["1", "1-", "2"], ["18-24", "25-64", "65-"], ["(-5)", "-5-", "()"]],
)
def test_codes_and_ranges_are_not_negative_numbers(cells):
    assert feature(cells * 10).X["a"].tolist() == cells * 10


@pytest.mark.parametrize(
    "dates",
    [
        ["1970-02-01", "1970-01-13T00:00:00Z"],
        ["01/02/1970", "13/01/1970"],
        ["2/1/1970", "1/13/1970"],
        ["01.02.1970", "13.01.1970"],
        ["1 Feb 1970", "13 January 1970"],
    ],
)
def test_dates_become_days(dates):
    assert feature(dates).X["a"].tolist() == [31, 12]


def test_dates_that_read_both_ways_are_not_guessed():
    dates = ["01/02/1970", "03/01/1970"]
    assert noted(feature(dates), "Left out 'a'", "day-first")
    with pytest.raises(InputError, match="day-first option"):
        feature(dates, columns=["a"])
    assert feature(dates, day_first=True).X["a"].tolist() == [31, 2]
    assert feature(dates, day_first=False).X["a"].tolist() == [1, 59]


def test_votes_share_their_labels_with_the_truth():
    text = "row,truth,m0,m1\n0,2,2.0, 10\n1,10,10,7\n2,?,2,\n3,2, 2,02\n"
    dataset = read(text, votes=True)
    assert dataset.holds_votes and dataset.y.tolist() == [2, 10, 2]
    assert dataset.X.to_numpy().tolist() == [[2, 10], [10, 7], [2, 2]]
    votes, truth = vote_codes(dataset)
    assert (votes.tolist(), truth.tolist()) == ([[0, 2], [2, 1], [0, 0]], [0, 2, 0])
    words = read("m0,m1,label\ncat,CAT,cat\ncat,dog,dog\n", votes=True)
    assert vote_codes(words)[0].tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize(
    ("member", "cause"),
    [([0, 1], "shares no label"), (["a", ""], "data row 2")],
)
def test_what_is_not_a_vote(member, cause):
    with pytest.raises(InputError, match=f"'m1'.*{cause}"):
        read(rows("m0,m1,class", "ab", member, "ab"), votes=True)
