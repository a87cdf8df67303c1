import html
import json
import pickle
import re
import sys

import joblib
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import ensviz
from ensviz.cli import main
from ensviz.compression.api import shrink
from ensviz.experiment import shipping
from ensviz.formats.model_files import load_model_file
from ensviz.formats.onnx.runtime import onnx_inputs
from tests.compression.forests import blobs, distance, people, pipeline


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["ensviz", "compress", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def given(tmp_path):
    X, y = people()
    model = pipeline().fit(X, y)
    joblib.dump(model, tmp_path / "model.joblib", compress=3)
    X.assign(pay=y).to_csv(tmp_path / "rows.csv", index=False)
    return model, X, y


def months(table):
    return table["when"].dt.month.to_frame()


def timeless(evidence):
    """Drop what depends on the clock, on the file's format, or on who asked."""
    varying = ("seconds_per_row", "seconds_per_batch", "batch_rows", "bytes", "measured_on")
    return {key: value for key, value in evidence.items() if key not in varying}


@pytest.mark.parametrize("out", ["small.joblib", "small.pkl", "small.skops"])
def test_the_command_gives_what_python_gives(out, given, command, tmp_path):
    model, X, y = given
    X_test, y_test = people(seed=1)
    X_test = X_test.dropna().round(3).drop(columns="id").reset_index(names="row")
    y_test = y_test[X_test.pop("row")]
    X_test.assign(pay=y_test).to_csv("test.csv", index=False)
    flags = f"--size 3 --target pay --test test.csv --json --out {out}"
    code, printed, said = command(f"model.joblib rows.csv {flags}")
    assert (code, "Note" in said) == (0, False)
    small, found = load_model_file(out), json.loads(printed)
    expected = ensviz.compress(model, X, y, 3, random_state=0)
    assert_array_equal(small.predict_proba(X), expected.predict_proba(X))
    in_python = ensviz.compare_models(model, small, X_test, y_test)
    assert list(found) == list(in_python)
    assert timeless(found) == timeless(in_python)
    assert (found["measured_on"], found["trees"]) == ("test", {"before": 20, "after": 3})
    assert found["bytes"]["after"] == (tmp_path / out).stat().st_size


def test_without_a_test_file_a_rehearsal_is_judged_on_rows_that_it_never_saw(
    command, tmp_path, monkeypatch
):
    X, y = blobs(400)
    joblib.dump(model := RandomForestClassifier(20, random_state=0).fit(X[:200], y[:200]), "model")
    new = X[200:].round(3)
    pd.DataFrame(new.repeat(2, axis=0), columns=list("uvwxyz")).to_csv("rows.csv", index=False)
    calls = []

    def recorded(model, X, y, **options):
        calls.append((X, shrink(model, X, y, **options)))
        return calls[-1][1]

    monkeypatch.setattr(shipping, "shrink", recorded)
    found = json.loads(command("model rows.csv --json --out small.pkl")[1])
    (all_rows, _), (used, rehearsed) = calls
    held = new[~np.isin(new[:, 0] + 10 * new[:, 1], used[:, 0] + 10 * used[:, 1])]
    assert (len(all_rows), len(used), len(held), found["rows"]) == (400, 320, 40, 80)
    assert (found["measured_on"], found["trees"]["after"]) == ("rehearsal", 10)
    assert found["distance"] == pytest.approx(
        distance(model.predict_proba(held), rehearsed.model.predict_proba(held))
    )
    for changed in found["changed_rows"]:
        assert list(changed["values"].values()) == all_rows[changed["row"]].tolist()


def test_the_table_shows_the_figures_of_the_json(given, command):
    line = "model.joblib rows.csv --size 3 --target pay --out small.pkl"
    found, printed = json.loads(command(f"{line} --json")[1]), command(line)[1]
    rows = {line[:30].strip(): line[30:].split() for line in printed.splitlines()}
    assert rows["Trees"] == ["20", "3"]
    assert rows["Bytes"][1] == f"{found['bytes']['after']:,}"
    assert rows["Agreement with the original"] == ["100.0%", f"{found['agreement']:.1%}"]
    assert rows["Error"][:2] == [f"{found['scores']['error'][k]:.1%}" for k in ("before", "after")]
    assert found["looks_trained_on"]
    assert "Rehearsal" in printed
    assert "worse" not in printed


def test_rows_that_the_refit_saw_give_no_figure(given, command):
    _, X, y = given
    X[:40].iloc[np.arange(40).repeat(20)].to_csv("few.csv", index=False)
    new, labels = people(50, seed=1)
    new = new.fillna(99.5)
    pd.concat([X[:30].assign(pay=y[:30]), new.assign(pay=labels)]).to_csv("mixed.csv", index=False)
    for files, n_rows in [
        ("few.csv", 0),
        ("rows.csv --test few.csv", 0),
        ("few.csv --test mixed.csv --target pay", 50),
    ]:
        code, printed, _ = command(f"model.joblib {files} --size 2 --json --out small.pkl")
        found = json.loads(printed)
        assert (code, found["rows"], bool(found["notes"])) == (0, n_rows, True)
        assert (found["agreement"] is None, not found["scores"]) == (not n_rows,) * 2
        assert all(changed["row"] >= 30 for changed in found["changed_rows"])


@pytest.mark.parametrize(
    ("limit", "key", "most"),
    [
        ("--max-bytes 9kB", "bytes", 9000),
        ("--max-bytes 8.5KiB", "bytes", 8704),
        ("--max-leaves 40", "leaves", 40),
    ],
)
def test_a_regressor_keeps_to_a_budget(limit, key, most, command, tmp_path):
    X = pd.DataFrame(blobs()[0].round(2), columns=list("uvwxyz"))
    y = X["u"] * X["v"]
    joblib.dump(RandomForestRegressor(10, random_state=0).fit(X[:200], y[:200]), "model")
    X[:200].to_csv("rows.csv", index=False, sep=";", decimal=",")
    X.assign(price=y)[200:].to_csv("test.csv", index=False, sep=";", decimal=",")
    flags = "--target price --test test.csv --json --out small.joblib"
    found = json.loads(command(f"model rows.csv {limit} {flags}")[1])
    assert 0.8 * most <= found[key]["after"] <= most
    assert found["bytes"]["after"] == (tmp_path / "small.joblib").stat().st_size
    error = root_mean_squared_error(y[200:], joblib.load("small.joblib").predict(X[200:]))
    assert found["scores"]["rmse"]["after"] == pytest.approx(error)


def test_the_report_holds_the_curve_and_keeps_the_users_text_as_text(command, tmp_path):
    X, y = blobs(500, classes=2)
    X, y = pd.DataFrame(X).add_prefix("<i>"), np.where(y == "a", "<img src=x>", "</script>")
    joblib.dump(RandomForestClassifier(12, random_state=0).fit(X[:250], y[:250]), "model")
    X.assign(y=y)[250:].to_csv("rows.csv", index=False)
    line = "model rows.csv --size 4 --target y --json --report report.html --out small.pkl"
    found, page = json.loads(command(line)[1]), (tmp_path / "report.html").read_text("utf-8")
    body = page[page.index("<body>") : page.index("<script>")]
    scenes = [json.loads(each) for each in re.findall(r"<script [^>]*>(.*?)</script>", body)]
    assert not re.search("<i>|<img", body)
    assert html.escape("<i>0") in body
    traces = {each.get("name"): each for each in scenes[0]["panels"][0]["figure"]["data"]}
    assert traces["Chosen"]["y"] == [found["scores"]["error"]["after"]]
    assert len(traces["Other sizes"]["x"]) > 2


def refuse_blends(table):
    if (table["a"] != table["b"]).any():
        raise RuntimeError("a must equal b")
    return table


def test_a_step_that_refuses_blended_rows_is_one_line(command):
    X = pd.DataFrame({"a": np.arange(200), "b": np.arange(200)})
    model = make_pipeline(FunctionTransformer(refuse_blends), RandomForestClassifier(5))
    joblib.dump(model.fit(X, X["a"] > 90), "model")
    X.to_csv("rows.csv", index=False)
    code, _, said = command("model rows.csv --size 2 --out small.pkl")
    assert (code, said.count("ensviz:"), "a must equal b" in said) == (2, 1, True)


def test_skops_in_and_onnx_out(given, command):
    model, X, _ = given
    skops.io.dump(model, "model.skops")
    assert command("model.skops rows.csv --size 15% --out small.onnx")[0] == 0
    session = onnxruntime.InferenceSession("small.onnx")
    labels, proba = session.run(None, onnx_inputs(session, X))
    expected = ensviz.compress(model, X, size=3, random_state=0)
    assert_allclose(proba, expected.predict_proba(X), atol=1e-6)
    assert_array_equal(labels, expected.predict(X))


@pytest.mark.parametrize("header", [True, False])
def test_a_model_fitted_on_an_array(header, command):
    X, y = blobs(gaps=0.1)
    joblib.dump(forest := RandomForestClassifier(9, random_state=0).fit(X, y), "model")
    table = pd.DataFrame(X, columns=list("uvwxyz"))
    table.insert(0, "kind", y)
    table.to_csv("rows.csv", index=False, header=header)
    assert command("model rows.csv --size 2 --out small.joblib")[0] == 0
    expected = ensviz.compress(forest, X, size=2, random_state=0).predict_proba(X)
    assert_array_equal(joblib.load("small.joblib").predict_proba(X), expected)


def test_a_model_of_documents(command):
    X, y = people()
    texts = ("a " + X["job"] + " at " + X["zip"]).rename("text")
    joblib.dump(make_pipeline(CountVectorizer(), RandomForestClassifier(9)).fit(texts, y), "model")
    texts.to_frame().assign(pay=y).to_csv("rows.csv", index=False)
    assert command("model rows.csv --target pay --size 2 --out small.pkl")[0] == 0
    assert len(joblib.load("small.pkl").predict(texts)) == len(y)


def test_mistakes_are_one_line_and_lose_nothing(given, command, tmp_path):
    _, X, y = given
    numbers = X[["rooms", "id"]]
    joblib.dump(AdaBoostClassifier(n_estimators=2).fit(numbers, y), "boosted")
    joblib.dump(RandomForestClassifier(11).fit(numbers.to_numpy(), y), "unnamed")
    own = make_pipeline(FunctionTransformer(np.linalg.norm, kw_args={"axis": 1, "keepdims": True}))
    own = make_pipeline(own, RandomForestClassifier(11)).fit(numbers, y)
    joblib.dump(own, "own")
    skops.io.dump(FunctionTransformer(months), "foreign.skops")
    (tmp_path / "list").write_bytes(pickle.dumps([1]))
    (tmp_path / "lost").write_bytes(b"cno_such_module\nModel\n.")
    X.to_csv("rows.html")
    X.drop(columns="job").to_csv("short.csv")
    (tmp_path / "old.onnx").write_text("as it was")
    for line, words in [
        ("nothing rows.csv", "no such file"),
        ("rows.csv rows.csv", "not a joblib"),
        ("list rows.csv", "holds a list"),
        ("lost rows.csv", "no_such_module"),
        ("foreign.skops rows.csv", "--trust"),
        ("boosted rows.csv", "AdaBoostClassifier cannot"),
        ("unnamed rows.csv", "takes 2 unnamed columns, and the file has 7"),
        ("own rows.csv", "skl2onnx"),
        ("model.joblib short.csv", "no column 'job'"),
        ("model.joblib rows.csv --target id", "not one of the model's classes"),
        ("model.joblib rows.csv --target job", "cannot be the target"),
        ("model.joblib rows.csv --size 21", "from 1 to the 20"),
        ("model.joblib rows.csv --size few", "a count, a share or 'auto'"),
        ("model.joblib rows.csv --size 2 --max-leaves 9", "only one of"),
        ("model.joblib rows.csv --max-bytes 20kg", "such as"),
        ("model.joblib rows.csv --test short.csv", "--test: The file has no column 'job'"),
        ("model.joblib rows.csv --test rows.csv --target wage", "no column 'wage'"),
        ("model.joblib rows.csv --test old.onnx", "would replace"),
        ("model.joblib rows.html --report rows.html", "would replace"),
        ("model.joblib rows.csv --report report.pdf", "must end in"),
        ("model.joblib rows.csv --out small.doc", "must end in"),
        ("model.joblib rows.csv --out no/small.pkl", "no folder"),
        ("model.joblib rows.csv --out model.joblib", "would replace"),
    ]:
        code, printed, said = command(line if "--out" in line else f"{line} --out old.onnx")
        assert (code, printed, said.count("\n")) == (2, "", 1), line
        assert words in said
    assert (tmp_path / "old.onnx").read_text() == "as it was"
