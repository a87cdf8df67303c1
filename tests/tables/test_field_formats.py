"""The formats of machine learning's own tools: Orange, LIBSVM, C4.5, Weka, KEEL and R."""

import numpy as np
import pytest

from ensviz import InputError, read_table
from ensviz.tables import read_cells
from tests.tables.files import CLEAN, assert_clean, file_of, noted, read, workbook

ORANGE = [
    ["name", "state", "dose", "ward", "kind", "weight", "note"],
    ["string", "ill well", "c", "discrete", r"a\ b c", "continuous", "d"],
    ["", "class", "unit=mg", "", "", "w", "meta"],
    ["Ann", "ill", 1.5, 1, "a b", 2, "x"],
    ["Bob", "well", "?", 2, "~", 1, "y"],
    ["Cy", "ill", 3.5, 1, "c", 1, "x"],
]
PREFIXED = [["mS#name", "cD#state", "C#dose", "D#ward", "kind", "i#weight", "m#note"], *ORANGE[3:]]


def tabs(rows):
    return "".join("\t".join(map(str, row)).rstrip("\t") + "\n" for row in rows)


@pytest.mark.parametrize("save", [tabs, lambda rows: workbook(Data=rows)])
@pytest.mark.parametrize("rows", [ORANGE, PREFIXED])
def test_orange(rows, save):
    dataset = read(save(rows))
    assert (dataset.y.name, dataset.y.tolist()) == ("state", ["ill", "well", "ill"])
    assert list(dataset.X) == ["dose", "ward", "kind"] and noted(dataset, "'weight' and 'note'")
    np.testing.assert_array_equal(dataset.X["dose"], [1.5, np.nan, 3.5])
    assert dataset.X["ward"].tolist() == ["1", "2", "1"]
    assert read_cells(file_of(save(rows)), ["ward"]).shape == (3, 1)
    assert len(read_cells(file_of("D#kind,m#note\na,x\n"), ["kind", "note"])) == 1


def test_orange_with_no_roles_or_several_classes():
    assert read("a\tb\nd\td\n\n1\tx\n2\ty\n").X["a"].tolist() == ["1", "2"]
    text = "a\tb\te\nc\td\td\n\tclass\tclass\n1\tx\tp\n2\ty\tq\n"
    with pytest.raises(InputError, match=r"could be 'e' .* or 'b'"):
        read(text)
    assert list(read(text, "b").X) == ["a"]


def test_rows_that_only_look_like_oranges():
    assert len(read("top,class\nc,d\nc,m\ns,d\nc,m\n").y) == 4
    assert len(read_cells(file_of("smoker,married\nn,t\n"), ["smoker", "married"])) == 1
    assert len(read("smoker,class\nn,t\n\nn,t\n\ny,f\n").y) == 3
    assert list(read("C#,C# jobs,class\n1,2,a\n3,4,b\n").X) == ["C#", "C# jobs"]


def test_libsvm():
    dataset = read("# made today, by hand\n+1 1:0.5 3:-1 # why\n-1\n-1 qid:7 2:1e2\t3:2\n")
    assert dataset.y.tolist() == [1, -1, -1]
    assert list(dataset.X) == ["feature 1", "feature 2", "feature 3"]
    assert dataset.X.to_numpy().tolist() == [[0.5, 0, -1], [0, 0, 0], [0, 100, 2]]
    assert list(read("1 0:1\n2 1:1\n").X) == ["feature 0", "feature 1"]
    assert read_cells(file_of("1 1:4\n"), list(dataset.X)).to_numpy().tolist() == [[4, 0, 0]]


@pytest.mark.parametrize("text", ["1,2 1:1\n2 1:3\n", "1 2:1 1:1\n2 1:3\n", "ill 1:1\nwell 1:2\n"])
def test_broken_libsvm(text):
    with pytest.raises(InputError, match="A LIBSVM row is"):
        read(text)


COLUMNS = "age: continuous.\nward: 01, 001,\n  2. | as on the door\ncode\\: x:\tignore.\n"
ROWS = "30,01,7,ill.|1\n41, 001, 8, well. | 2\n| no row\n?,2,7,ill\n"


@pytest.mark.parametrize(
    ("names", "rows"),
    [
        ("| Patients: all\nill,\nwell.\n\n" + COLUMNS, ROWS),
        ("class.\n" + COLUMNS + "twice := age * 2.\nclass: ill, well.\n", ROWS),
        ("ill, well\n" + COLUMNS, "ill,30,01,7\nwell,41,001,8\nill,?,2,7\n"),
    ],
    ids=["C4.5", "C5.0", "class first"],
)
def test_c45(tmp_path, names, rows):
    (tmp_path / "wards.names").write_text(names)
    (tmp_path / "wards.data").write_text(rows)
    dataset = read_table(tmp_path / "wards.data")
    assert (dataset.y.name, dataset.y.tolist()) == ("class", ["ill", "well", "ill"])
    assert dataset.X.fillna({"age": 0}).to_dict("list") == {
        "age": [30, 41, 0],
        "ward": ["01", "001", "2"],
    }
    assert noted(dataset, "'code: x'", "ignore")
    assert len(read_cells(tmp_path / "wards.data", ["age", "ward"], header_hint=False)) == 3


def test_c45_without_its_names(tmp_path):
    (tmp_path / "wards.data").write_text(ROWS)
    (tmp_path / "wards.names").write_text("1. Title: Wards\n2. Sources: none\n")
    assert read_table(tmp_path / "wards.data", 4).y.tolist() == ["ill", "well", "ill"]
    (tmp_path / "wards.names").write_text("ill, well.\nage: continuous.\n")
    assert noted(read_table(tmp_path / "wards.data", 4), "declares 2 columns and not 4")


def test_single_quotes():
    assert_clean(read(CLEAN.replace("New York", "'New York'")))
    dataset = read("'a b',town,class\n'1.5','York, N',x\n'?','St John\\'s','y'\n")
    assert dataset.X["town"].tolist() == ["York, N", "St John's"]
    np.testing.assert_array_equal(dataset.X["a b"], [1.5, np.nan])
    assert read("a,class\n1,'80s\n2,'90s\n").y.tolist() == ["'80s", "'90s"]


@pytest.mark.parametrize("row", ["{kind},{n}.5,2.5", "{n}.5,2.5,{kind}"])
def test_a_header_that_does_not_name_the_class(row):
    dataset = read("a,b\n" + "".join(row.format(kind="xy"[n % 2], n=n) + "\n" for n in range(6)))
    assert (list(dataset.X), dataset.y.tolist()) == (["a", "b"], ["x", "y"] * 3)


def test_a_split_decimal_is_no_unnamed_column():
    with pytest.raises(InputError, match="2 names but the rows have 3"):
        read("size,kind\n1,5,x\n1,7,y\n")


@pytest.mark.parametrize("delimiter", ", ")
def test_r_writes_a_missing_value_bare(delimiter):
    text = '"dose","area","state"\n1,NA,"ill"\n2,"NA","well"\n3,"EU",NA\nNA,"EU","ill"\n'
    dataset = read(text.replace(",", delimiter))
    assert dataset.y.tolist() == ["ill", "well", "ill"]
    assert dataset.X["area"].cat.codes.tolist() == [-1, 1, 0]


def arff(*attributes, rows, roles=""):
    return (
        "@relation r\n" + "".join(f"@attribute {a}\n" for a in attributes) + f"{roles}@data\n{rows}"
    )


@pytest.mark.parametrize(
    ("declared", "cell", "days"),
    [
        ('"M/d/yyyy"', "2/1/1970", 31),
        ("dd.MM.yy", "02.01.70", 1),
        ("yyyy-MM", "1970-02", 31),
        ("yyyyMMdd", "19700103", 2),
        ("\"yyyy-MM-dd'T'HH:mm:ssZ\"", "1970-01-02T00:00:00+1200", 0.5),
        ("'d MMM yyyy h:mm a'", "'1 Feb 1970 6:00 PM'", 31.75),
        ("", "1970-01-02T12:00:00", 1.5),
        ("yyyy-mm-dd", "1970-02-01", 31),
    ],
)
def test_arff_dates(declared, cell, days):
    dataset = read(arff(f"day date {declared}", "class {a,b}", rows=f"{cell},a\n?,b\n"))
    np.testing.assert_array_equal(dataset.X["day"], [days, np.nan])


def test_declared_values_stay_apart():
    rows = "01,1.1\n001,1.10\n2,2\n"
    dataset = read(arff("a {01,001,2}", "class {1.1,1.10,2}", rows=rows))
    assert dataset.classes.tolist() == ["1.1", "1.10", "2"]
    assert dataset.X["a"].tolist() == ["01", "001", "2"]
    assert read(arff("a real", "class {1,2}", rows="1,1.0\n2,1\n3,2\n")).y.tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    "row",
    [
        "1,'x y',b {2}",
        "1,'x y',b,{1.0E-4}",
        "1,'x y',b{2} % why",
        "1\t'x y',b",
        "1,'x y'\tb,\t{2}",
        "{0 1, 1 'x y', 2 b} {0.5}",
    ],
)
def test_rows_as_weka_takes_them(row):
    dataset = read(arff("a real", "b {z,'x y'}", "class {a,b}", rows=f"0,z,a\n{row}\n"))
    assert (dataset.X.iloc[1].tolist(), dataset.y[1]) == ([1, "x y"], "b")


@pytest.mark.parametrize(
    ("roles", "features"), [("@inputs B\n@outputs A\n", ["B"]), ("@inputs B, C\n", ["B", "C"])]
)
def test_keel_lists_its_inputs(roles, features):
    dataset = read(arff("A {p,q}", "B real", "C {u,v}", rows="p,1,u\nq,2,v\n", roles=roles))
    assert (dataset.y.name, list(dataset.X)) == ("A", features)
