import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import polars as pl
import pyarrow as pa
import pytest
from typer.testing import CliRunner

import ensviz
from ensviz.cli import app
from ensviz.training.trainer import Trainer

SMALL = {"members": 10, "methods": ["eigcons", "cs-omp"], "fair": False}


def test_compare_holds_all_that_the_command_prints():
    flags = ["--members", "10", "--method", "eigcons", "--method", "cs-omp", "--json"]
    printed = json.loads(CliRunner().invoke(app, ["run", "wine", *flags]).stdout)
    found = json.loads(json.dumps(ensviz.compare("wine", **SMALL), allow_nan=False))
    assert found.pop("headline").startswith("EigCons keeps 3 of 10 trees")
    assert found.pop("table")[0]["score"] == pytest.approx(printed["methods"]["eigcons"]["error"])
    assert found == printed


def test_plot_draws_the_same_numbers_with_no_new_training(monkeypatch):
    found = ensviz.compare("wine", **SMALL)
    monkeypatch.setattr(Trainer, "fit", None)
    figures = ensviz.plot("wine", ratio=0.5, show="eigcons", **SMALL)
    assert list(figures) == ["curve", "standard", "roulette", "members", "ratios"]
    assert all(type(each) is go.Figure and each.layout.title.text for each in figures.values())
    line = next(figures["curve"].select_traces({"name": "EigCons"}))
    np.testing.assert_allclose(line.y, found["methods"]["eigcons"]["curve"])
    assert figures["curve"].layout.shapes[0].x0 == 5
    assert [len(trace.x) for trace in figures["standard"].data[:2]] == [45, 10]
    assert figures["roulette"].data[0].marker.size.sum() == 200


def test_an_edited_data_set_is_not_served_from_the_cache():
    data = ensviz.load_dataset("iris")
    assert data.fingerprint
    before = ensviz.compare(data, **SMALL)["full_error"]
    data.X.iloc[:, :] = 0.0
    assert before < 0.2 < ensviz.compare(data, **SMALL)["full_error"]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas, pa.table])
def test_a_frame_gives_the_numbers_of_its_file(kind, tmp_path):
    data = ensviz.load_dataset("autos")
    frame = pd.concat([data.y.rename("grade"), data.X], axis=1)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
    frame.to_parquet(tmp_path / "cars.parquet")
    found = ensviz.compare(kind(frame), target="grade", **SMALL)
    wanted = ensviz.compare(tmp_path / "cars.parquet", target="grade", **SMALL)
    assert found["methods"] == wanted["methods"]


def test_a_data_frame_of_votes_goes_in_through_read_table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(["a", "b"], (40, 5)), columns=[*"pqrs", "class"])
    data = ensviz.read_table(io.BytesIO(frame.to_parquet()), votes=True)
    assert ensviz.compare(data)["settings"]["members"] == 4
    with pytest.warns(UserWarning, match="rse needs the features"):
        ensviz.plot(data, methods=["oo", "rse"])
    with pytest.raises(ValueError, match="rse needs the features"):
        ensviz.plot(data, methods="rse")


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        ("wine", {"method": "oo"}, "Unknown setting 'method': did you mean 'methods'"),
        ("wine", {"methods": ["eigcon"]}, "did you mean 'eigcons'"),
        ("wine", {"members": 1}, "Members must be a whole number"),
        ("wine", {"shares": 3}, "wrong type"),
        ("wine", {"pin": ["oo"]}, "pin"),
        ("wnie", {}, "did you mean 'wine'"),
        (np.eye(3), {}, "not a ndarray"),
        (pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), {"target": "c"}, "c"),
        (ensviz.load_dataset("iris"), {"target": "c"}, "give target= to read_table"),
    ],
)
def test_mistakes_get_a_plain_sentence(data, settings, message):
    with pytest.raises(ValueError, match=message):
        ensviz.compare(data, **settings)


def test_streamlit_is_not_imported():
    code = "import sys, ensviz; ensviz.plot('iris', members=3); print('streamlit' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
