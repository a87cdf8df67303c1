import numpy as np
import pytest

from ensviz import InputError
from ensviz.experiment import Screen, View
from ensviz.experiment.viewing.notes import warnings_on
from ensviz.tables import vote_codes
from tests.tables.files import noted, read


def test_with_two_classes_a_column_is_the_higher_labels_probability():
    dataset = read("truth,m_0,m_1\nyes,0.9,0.4\n,0.5,0.5\nno,0.5,1\n", votes=True)
    np.testing.assert_allclose(
        dataset.probabilities, [[[0.1, 0.9], [0.6, 0.4]], [[0.5, 0.5], [0, 1]]]
    )
    assert dataset.X.to_numpy().tolist() == [["yes", "no"], ["no", "yes"]]
    assert noted(dataset, "probability of 'yes'")
    other = read("truth,m_0,m_1\nyes,0.8,0.4\nno,0.5,1\n", votes=True)
    assert other.X.equals(dataset.X) and other.fingerprint != dataset.fingerprint


@pytest.mark.parametrize("joint", ":_.")
def test_a_column_for_each_member_and_class(joint):
    header = "truth,t 0:10,t 0:2,t 0:3,t 1:2,t 1:3,t 1:10\n".replace(":", joint)
    rows = "2,0,1,0,.33,.33,.33\n3,.1,.2,.7,0,0,1\n10,.6,.4,0,0,1,0\n"
    dataset = read(header + rows, votes=True)
    assert list(dataset.X) == ["t 0", "t 1"]
    np.testing.assert_allclose(
        dataset.probabilities[:, 0], [[1, 0, 0], [0.2, 0.7, 0.1], [0.4, 0, 0.6]]
    )
    np.testing.assert_allclose(dataset.probabilities.sum(axis=2), 1)
    assert vote_codes(dataset)[0].tolist() == [[0, 0], [1, 2], [2, 1]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("truth,a,b\nx,0.5,-1.2\ny,0.5,0.5\n", "'b' holds no probability in data row 1"),
        ("truth,a,b\nx,0.5,0.2\ny,0.5,\n", "'b' holds no probability in data row 2"),
        ("truth,a,b\nx,x,0.9\ny,y,0.4\n", "'a' holds no probability"),
        ("truth,a,b\nx,.5,.2\ny,.5,.5\nz,.1,.1\n", "named like 'tree 0:x'"),
        ("truth,a:x,a:y,b:x,b:y\nx,.5,.5,.9,.9\ny,1,0,0,1\n", "'b' add up to 1.8"),
    ],
)
def test_scores_that_are_no_probabilities(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, votes=True)


FRAUD = "fraud,0.9,0.8\nlegit,0.2,0.1\n" * 20


@pytest.mark.parametrize(
    "name", ["m{}_fraud", "fraud_m{}", "P(Fraud) {}", "probFraud{}", "tree {}: FRAUD"]
)
def test_the_names_say_which_of_two_classes_the_probabilities_are_for(name):
    dataset = read(f"truth,{name.format(0)},{name.format(1)}\n{FRAUD}", votes=True)
    assert dataset.probabilities[0, :, 0].tolist() == pytest.approx([0.9, 0.8])
    assert noted(dataset, "probability of 'fraud'") and not noted(dataset, "chance")


def test_each_column_may_name_its_own_class():
    dataset = read("truth,a_ill,b_not_ill\nill,0.9,0.3\nnot ill,0.2,0.6\n", votes=True)
    np.testing.assert_allclose(dataset.probabilities[:, :, 0], [[0.9, 0.7], [0.2, 0.4]])


def test_the_numbers_of_members_are_not_taken_for_classes():
    dataset = read("truth,m_0,m_1\n1,0.9,0.8\n0,0.2,0.1\n", votes=True)
    assert dataset.X.to_numpy().tolist() == [[1, 1], [0, 0]]


@pytest.mark.parametrize(("names", "sign"), [("a,b", "0.85 in the rows of"), ("a_fraud,b", "'b'")])
def test_the_reader_asks_where_the_signs_disagree(names, sign):
    text = f"truth,{names}\n{FRAUD}"
    with pytest.raises(InputError, match=f"'fraud' or 'legit'.*{sign}.*probability-of option"):
        read(text, votes=True)
    assert read(text, votes=True, probability_of="Fraud").X.iloc[0].tolist() == ["fraud"] * 2
    assert read(text, votes=True, probability_of="legit").X.iloc[0].tolist() == ["legit"] * 2
    with pytest.raises(InputError, match="must be 'fraud' or 'legit', not 'yes'"):
        read(text, votes=True, probability_of="yes")


def test_members_that_do_worse_than_chance_get_a_warning():
    def warnings_for(label):
        dataset = read(f"truth,a_{label},b_{label}\n{FRAUD}", votes=True)
        return warnings_on(Screen.run(View.of(methods=["unpruned"]), dataset))

    assert "worse than chance" in warnings_for("legit")[0]
    assert warnings_for("fraud") == []


def test_one_member_that_is_worse_than_chance_is_named_and_one_that_guesses_is_not():
    text = "truth,good,swapped,constant\n" + "x,x,y,y\n" * 90 + "y,y,x,y\n" * 10
    assert noted(read(text, votes=True), "of 'swapped' are worse than chance", "0%")
