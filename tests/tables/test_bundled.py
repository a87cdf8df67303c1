import numpy as np
import pytest
from sklearn.datasets import load_wine

from ensviz import InputError, load_dataset
from ensviz.tables import catalogue, open_data
from tests.tables.files import CLEAN, assert_clean


@pytest.mark.parametrize("entry", catalogue().values(), ids=lambda entry: entry.name)
def test_each_set_is_as_the_catalogue_says(entry):
    dataset = load_dataset(entry.name)
    assert (dataset.name, *dataset.X.shape) == (entry.name, entry.rows, entry.features)
    assert tuple(map(str, dataset.classes)) == entry.class_names
    assert tuple(dataset.X.select_dtypes("category")) == entry.nominal
    assert (dataset.X.drop(columns=list(entry.nominal)).dtypes == "float64").all()
    assert entry.donors and entry.source and entry.description


def test_the_papers_sets_are_marked():
    entries = catalogue().values()
    assert sum(entry.in_paper for entry in entries) == 34
    assert sum(entry.in_figures for entry in entries) == 11


def test_wine_equals_its_source():
    X, y = load_wine(return_X_y=True)
    wine = load_dataset("wine")
    np.testing.assert_array_equal(wine.X, X)
    np.testing.assert_array_equal(wine.codes, y)


def test_generated_sets_have_their_published_class_counts():
    assert sorted(load_dataset("tic-tac-toe").y.value_counts()) == [332, 626]
    assert sorted(load_dataset("balance-scale").y.value_counts()) == [49, 288, 288]


def test_missing_values_are_missing_except_in_anneal():
    assert load_dataset("soybean").X.isna().sum().sum() == 2337
    assert not load_dataset("anneal").X.isna().any().any()


def test_changing_a_copy_spoils_no_other():
    first = load_dataset("iris")
    before = first.fingerprint
    first.X.iloc[0, 0], first.y.iloc[0] = -1, "virginica"
    assert load_dataset("iris").fingerprint == before


def test_a_name_or_a_file(tmp_path):
    (tmp_path / "mine.csv").write_text(CLEAN, encoding="utf-8")
    assert_clean(open_data(str(tmp_path / "mine.csv")))
    assert open_data("Sonar").name == "sonar"
    with pytest.raises(InputError, match="did you mean 'sonar'"):
        open_data("sonr")
    with pytest.raises(InputError, match="no such file"):
        open_data(tmp_path / "other.csv")
    with pytest.raises(InputError, match="options are for files"):
        open_data("sonar", target="V1")


def test_a_fingerprint_depends_on_the_contents_alone():
    # Its categories are numbers, which pandas 3.0 and 3.1 read differently.
    tae = load_dataset("tae")
    assert tae.fingerprint == "02cce2622269ee46529f990e09172055"
    stored_by_first_release = "4c23dfebbf49c5db385f685c47fdd1f3"
    assert tae.has_fingerprint(tae.fingerprint) and tae.has_fingerprint(stored_by_first_release)
    assert not load_dataset("iris").has_fingerprint(stored_by_first_release)
