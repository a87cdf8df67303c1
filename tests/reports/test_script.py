"""The script for a served skops model trusts only the types that the model had."""

import runpy
from pathlib import Path

import pandas as pd
import pytest
import skops.io
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from skops.io.exceptions import UntrustedTypesFoundException

import ensviz
from ensviz.dashboard.served import read_served
from ensviz.experiment import Screen, View
from ensviz.reports.script import script
from ensviz.reports.tables import on_screen


@pytest.mark.parametrize("name", ["model.skops", "model.bin"])
def test_the_script_opens_the_served_model_and_refuses_a_swapped_one(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wine = ensviz.load_dataset("wine")
    wine.X.assign(grape=wine.y)[1::2].to_csv("rows.csv", index=False)
    step = FunctionTransformer(rankdata, kw_args={"axis": 1})
    model = make_pipeline(step, RandomForestClassifier(4, random_state=0))
    skops.io.dump(model.fit(wine.X[::2], wine.y[::2]), name)

    served = read_served("rows.csv", name, trust=[f"{rankdata.__module__}.rankdata"])
    view = View.for_model(served.dataset, data="rows", methods=["oo"])
    screen = Screen.run(view, served.dataset)
    Path("again.py").write_bytes(script(screen, served.origin))
    found = runpy.run_path("again.py")["result"]
    assert found["table"] == on_screen(screen)["table"]

    step.func = pd.to_timedelta
    skops.io.dump(model, name)
    with pytest.raises(UntrustedTypesFoundException, match="to_timedelta"):
        runpy.run_path("again.py")
