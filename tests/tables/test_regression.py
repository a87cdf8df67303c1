"""A table whose target is a number to predict."""

import io

import numpy as np
import pytest

import ensviz
from ensviz import InputError, load_dataset, read_table

ROWS = "size;town;price\n" + "".join(
    f"{i * 3 % 11};{'ab'[i % 2]};{i * 7 % 23},5\n" for i in range(40)
)


def read(text=ROWS, **options):
    return read_table(io.BytesIO(text.encode()), **options)


def test_the_target_keeps_its_numbers_and_a_row_without_one_is_dropped():
    found = read(ROWS + "40;a;\n", regression=True)
    assert found.y.tolist() == [i * 7 % 23 + 0.5 for i in range(40)]
    assert (found.is_regression, found.y.name, list(found.X)) == (True, "price", ["size", "town"])
    assert "Dropped 1 row with no target." in found.notes


def test_the_ranges_follow_the_target_and_are_about_equal():
    data = load_dataset("concrete")
    codes = data.as_classes.codes
    assert (np.diff(codes[np.argsort(data.y, kind="stable")]) >= 0).all()
    assert np.ptp(np.bincount(codes)) < 10 and codes.max() == 4


@pytest.mark.parametrize(
    ("options", "words"),
    [({"target": "town"}, "needs a target of numbers"), ({"cut": 2}, "cannot go with")],
)
def test_what_is_no_regression_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        read(regression=True, **options)


@pytest.mark.parametrize(("name", "shape"), [("airfoil", (1503, 5)), ("concrete", (1030, 8))])
def test_a_bundled_regression_loads_and_is_never_taken_for_classes(name, shape, tmp_path):
    data = load_dataset(name)
    assert (data.X.shape, data.y.dtype, data.is_regression) == (shape, float, True)
    with pytest.raises(InputError, match="is a number, and pruning needs classes"):
        ensviz.compare(name)
    with pytest.raises(InputError, match="is a number, and pruning needs classes"):
        ensviz.run_study([name], out=tmp_path / "study", trials=1)
