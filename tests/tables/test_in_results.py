"""What the reader knows about a file reaches the results."""

import io

import numpy as np
import pandas as pd

from ensviz.dashboard.details import table_slots
from ensviz.experiment import Screen, View
from ensviz.reports import tables
from ensviz.reports.record import record
from tests.tables.files import read, rows

SIZES = np.random.default_rng(0).random(60).round(3)
STATES = np.where(SIZES > 0.5, "ill", "well")


def screen_of(dataset, **settings):
    return Screen.run(View.of(methods=("unpruned",), splits="one", **settings), dataset)


def test_predictions_join_to_the_files_rows_and_results_name_the_target():
    ids = [f"{number:04}" for number in range(500, 560)]
    lines = rows("id,size,state", ids, SIZES, np.where(np.arange(60) % 7, STATES, "")).split("\n")
    text = "\n".join([*lines[:9], ",,", *lines[9:]])
    screen = screen_of(read(text), members=5)
    saved = pd.read_csv(io.BytesIO(tables.predictions_csv(screen)), dtype={"id": str})
    labelled = pd.read_csv(io.StringIO(text), dtype={"id": str}).dropna()
    assert saved["row"].tolist() == labelled.index.tolist()
    assert (
        saved[["id", "class"]].to_numpy().tolist() == labelled[["id", "state"]].to_numpy().tolist()
    )
    assert record(screen)["target"] == "state" and b"target: state" in tables.table_latex(screen)


def test_a_table_of_probabilities_can_vote_softly():
    # One sure member is right, and two that hesitate are wrong.
    sure, unsure = np.where(STATES == "well", 0.95, 0.05), np.where(STATES == "well", 0.45, 0.55)
    dataset = read(rows("truth,a,b,c", STATES, sure, unsure, unsure), votes=True)
    errors = [record(screen_of(dataset, vote=vote))["full_error"] for vote in ("hard", "soft")]
    assert errors == [1, 0]


def test_results_name_the_group():
    text = rows("<ward>,size,state", np.arange(len(STATES)) // 3, range(len(STATES)), STATES)
    dataset = read(text, group="<ward>")
    screen = screen_of(dataset, members=5)
    assert record(screen)["settings"]["group"] == "<ward>"
    assert "by '<ward>'" in tables.on_screen(screen)["headline"]
    assert "&lt;ward&gt;" in table_slots(screen)["kept"]
    assert record(screen_of(dataset, members=5, group="<ward>")) == record(screen)
