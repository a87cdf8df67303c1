"""Finding the class, asking where that is a toss-up, and warning of what would mislead."""

import numpy as np
import pandas as pd
import pytest

from ensviz import InputError, load_dataset
from ensviz.tables import ContinuousTargetError, open_data
from tests.tables.files import noted, read, rows

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=300).round(3)
TOWNS, YES = RNG.choice(["Leeds", "York", "Hull"], 300), RNG.choice(["yes", "no"], 300)


def saved(name, class_first, header=False):
    dataset = load_dataset(name)
    table = dataset.X.head(1000)
    table.insert(0 if class_first else table.shape[1], "kind", dataset.y)
    return table.to_csv(index=False, header=header, na_rep="?")


@pytest.mark.parametrize("name", ["letter", "balance-scale", "wine"])
def test_a_class_that_comes_first_is_found(name):
    assert read(saved(name, class_first=True)).y.name == "column 1"


@pytest.mark.parametrize("name", ["tic-tac-toe", "vote", "soybean", "iris", "breast-w"])
def test_a_class_that_comes_last_is_found(name):
    assert (
        read(saved(name, class_first=False)).y.name == f"column {load_dataset(name).X.shape[1] + 1}"
    )


@pytest.mark.parametrize(("name", "header"), [("vote", False), ("splice", False), ("letter", True)])
def test_where_the_signs_disagree_the_candidates_are_listed(name, header):
    with pytest.raises(InputError, match=r"could be .* or '(column 1|kind)'.*target option"):
        read(saved(name, class_first=True, header=header))


def test_words_first_and_a_class_of_numbers_last():
    with pytest.raises(InputError, match=r"could be 'column 1' .*York.* or 'column 3'"):
        read(rows("", TOWNS, NOISE, np.where(NOISE > 0, 1, 2)))


def test_no_other_column_stands_in_for_a_last_one_that_fails():
    with pytest.raises(InputError, match=r"'diagnosis' has only one class, 'no'.*such as 'town'"):
        read(rows("town,size,diagnosis", TOWNS, NOISE, ["no"] * 300))
    with pytest.raises(ContinuousTargetError, match=r"'price' looks continuous.*such as 'town'"):
        read(rows("town,size,price", TOWNS, NOISE, NOISE + 5))
    assert noted(read(rows("town,a,b", TOWNS, NOISE, NOISE)), "Took 'town'", "last column")


def test_names_that_mislead_in_arff():
    head = "@relation r\n@attribute a real\n@attribute {} {{x,y}}\n@attribute end {{yes,no}}\n@data"
    assert read(rows(head.format("outcome"), NOISE, "xy" * 150, YES)).y.name == "end"
    assert read(rows(head.format("species"), NOISE, "xy" * 150, YES)).y.name == "species"
    names = [f"r{number}" for number in range(300)]
    assert read(rows("Label,a,end", names, NOISE, YES)).y.name == "end"


def test_an_age_is_continuous_and_numbered_classes_are_not():
    for name in ("age", "target"):
        with pytest.raises(ContinuousTargetError, match="62 different"):
            read(rows(f"a,{name}", NOISE, 18 + np.arange(300) % 62), name)
    assert len(read(rows("a,person", NOISE, 1 + np.arange(300) % 40), "person").classes) == 40


def test_a_counter_is_left_out_or_warned_of():
    labels = np.repeat(["a", "b", "a", "c"], 75)
    assert list(read(rows("a,customerid,class", NOISE, range(1001, 1301), labels)).X) == ["a"]
    ticket = np.cumsum(RNG.integers(1, 9, 300))
    assert list(read(rows("a,RESPONDENTID,class", NOISE, ticket, labels)).X) == ["a"]
    assert noted(read(rows("a,ticket,class", NOISE, ticket, labels)), "in order of", "'ticket'")
    assert read(rows("a,paid,class", NOISE, ticket, YES)).notes == ()


@pytest.mark.parametrize("quoting", [0, 2], ids=["pandas", "R"])
def test_predictions_that_are_all_text_keep_their_header(quoting):
    table = pd.DataFrame({"truth": YES, "m0": YES[::-1], "m1": np.roll(YES, 1)})
    text = table.to_csv(quoting=quoting)
    dataset = read(text, votes=True)
    assert (list(dataset.X), dataset.y.tolist()) == (["m0", "m1"], YES.tolist())
    assert noted(read(text), "members' predictions") and not noted(dataset, "members'")


@pytest.mark.parametrize(
    "title", ["Survey,2024,by Bob", "Our survey,Leeds,by Bob", "7,2024,by Bob"]
)
@pytest.mark.parametrize("first", [NOISE, TOWNS], ids=["numbers", "words"])
def test_a_title_of_several_cells_right_above_the_header(title, first):
    dataset = read(rows(f"{title}\na,b,state", first, first[::-1], YES))
    assert (list(dataset.X), dataset.y.name, len(dataset.y)) == (["a", "b"], "state", 300)


def test_units_below_the_header_are_not_taken_for_it():
    assert read(rows("body mass,arm span,state\nkg,cm,text", NOISE, NOISE, YES)).y.name == "state"


def test_too_many_categories_are_noted():
    assert noted(read(rows("a,class", [f"c{n % 65}" for n in range(300)], YES)), "commonest 64")
    assert not noted(read(rows("a,class", [f"c{n % 64}" for n in range(300)], YES)), "commonest")


def test_marks_of_a_missing_value():
    text = "a,b,c,class\n-999.0,unk,-999,x\n1,u,2,y\n2,v,unk,x\n3,v,4,unk\n"
    dataset = read(text, missing=[-999, "unk"])
    assert dataset.X.isna().to_numpy().tolist() == [[1, 1, 1], [0, 0, 0], [0, 0, 1]]
    assert dataset.X.attrs["ensviz"]["missing"] == ["-999", "unk"]


def test_spellings_merge_with_a_note_unless_the_column_is_marked_nominal():
    text = "a,b,code,class\n5,1.1,01,1.1\n6,1.10,001,1.10\n7,2,x,2\n8,2,x,2\n,,,\n"
    merged = read(text)
    assert noted(merged, "'1.1' and '1.10' as one label") and noted(merged, "'001' and '01'")
    apart = read(text, nominal=["b", "code", "class"])
    assert apart.y.tolist() == apart.X["b"].tolist() == ["1.1", "1.10", "2", "2"]
    assert apart.X["code"].tolist() == ["01", "001", "x", "x"]


def test_an_id_with_and_without_leading_zeros_is_one_group():
    text = "patient,x,kind\n1001,1,a\n001001,2,b\n1002,3,a\n001002,4,b\n"
    assert read(text, "kind", group="patient").groups.tolist() == [0, 0, 1, 1]
    apart = read(text, "kind", group="patient", nominal=["patient"])
    assert apart.groups.tolist() == [0, 1, 2, 3]


def test_a_typed_file_does_not_keep_the_spellings_of_a_group_apart():
    table = pd.DataFrame({"id": ["1001", "001001", "7"], "x": [1, 2, 3], "class": list("aba")})
    assert read(table.to_parquet(), group="id").groups.tolist() == [0, 0, 1]


@pytest.mark.parametrize("name", ["patient_id", "Subject", "visitorID", "speaker number"])
@pytest.mark.parametrize("spell", ["{}", "P-{}"])
def test_an_identifier_that_repeats_is_suggested_as_the_group(name, spell):
    text = rows(f"{name},a,class", [spell.format(n % 50) for n in range(300)], NOISE, YES)
    assert noted(read(text), f"'{name}'", "50 values in 300 rows", "a feature", "group option")
    assert read(text, group=name).notes == ()


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("id", [0, *range(299)]),  # one slip
        ("sex_id", [0, 1] * 150),
        ("paid", np.arange(300) % 50),
        ("mass index", np.arange(300) % 50),
    ],
)
def test_other_columns_are_not_suggested_as_the_group(name, cells):
    assert not noted(read(rows(f"{name},a,class", cells, NOISE, YES)), "group option")


def test_classes_that_come_in_runs_are_not_in_order():
    labels = np.repeat(list("ababab"), 50)
    assert read(rows("a,hour,class", NOISE, np.arange(300) / 2, labels)).notes == ()


def test_a_status_is_the_class_only_if_the_last_column_cannot_be():
    assert read(rows("a,status,town,rebate", NOISE, YES, TOWNS, NOISE)).y.name == "status"
    assert read(rows("a,status,town", NOISE, YES, TOWNS)).y.name == "town"


def test_groups():
    text = "a,state,site\n1,x,p\n2,y,q\n3,?,q\n4,x,p\n5,y,\n6,x,\n"
    dataset = read(text, group="site")
    assert (list(dataset.X), dataset.y.name) == (["a"], "state")
    assert dataset.groups.tolist() == [0, 1, 0, 2, 3]
    assert dataset.fingerprint != read(text, "state", columns=["a"]).fingerprint
    with pytest.raises(InputError, match="both target and group"):
        read(text, "site", group="site")
    vowel = open_data("vowel", group="SpeakerNumber")
    assert np.bincount(vowel.groups).tolist() == [66] * 15 and "SpeakerNumber" not in vowel.X
