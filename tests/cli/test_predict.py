import csv
import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from ensviz.cli import main
from ensviz.formats.model_files import export_model
from ensviz.pruning.votes import Selection
from ensviz.training import EnsembleSpec, train_pool
from tests.compression.forests import people, pipeline
from tests.reports.test_model_downloads import (
    ONNX,
    SKLEARN,
    UNTIDY,
    models_of,
    screen_of,
    table,
    upload,
)
from tests.training.tables import TRAIN, awkward, exported

DATA = awkward(labels=("=1+1", "NA", "b, or not", "été"))
SELECTION = Selection.of([4, 1, 2], [3, 2, 2])


@pytest.fixture
def files(tmp_path):
    model = tmp_path / "model.skops"
    model.write_bytes(exported(DATA, EnsembleSpec(), 0, SELECTION))
    return model, tmp_path / "rows.csv"


def scored():
    labels = DATA.classes[SELECTION.predict(train_pool(DATA, TRAIN, EnsembleSpec(), 5, 0).votes)]
    return [["prediction"], *([label.replace("=", "'=")] for label in labels)]


def run(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["ensviz", "predict", *map(str, arguments)])
    with pytest.raises(SystemExit) as stop:
        main()
    return stop.value.code


def test_a_new_process_predicts_what_was_scored(files):
    DATA.X.iloc[:, ::-1].assign(extra=DATA.y).to_csv(files[1], sep=";", decimal=",", index=False)
    command = [sys.executable, "-c", "from ensviz.cli import main; main()", "predict", *files]
    output = subprocess.run(command, capture_output=True, check=True).stdout.decode()
    assert list(csv.reader(output.splitlines())) == scored()


def test_reading_options_reach_the_reader(files, monkeypatch, capsys):
    DATA.X.assign(empty=1, blank="y").to_csv(
        files[1], sep="~", header=False, index=False, na_rep="?"
    )
    assert run(monkeypatch, *files, "--delimiter", "~", "--no-header") == 0
    assert list(csv.reader(capsys.readouterr().out.splitlines())) == scored()


def test_mistakes_get_one_line(files, monkeypatch, capsys):
    DATA.X.drop(columns="colour").to_csv(files[1], index=False)
    for arguments, message in [(files, "colour"), (files[::-1], "not saved by ensviz")]:
        assert run(monkeypatch, *arguments) == 2
        out, err = capsys.readouterr()
        assert (out, err.count("\n")) == ("", 1)
        assert message in err


def printed(monkeypatch, capsys, *arguments):
    assert run(monkeypatch, *arguments) == 0, capsys.readouterr().err
    return [row[0] for row in csv.reader(capsys.readouterr().out.splitlines())][1:]


@pytest.mark.parametrize("ending", [".joblib", ".pkl", ".skops", ".onnx"])
def test_a_pipeline_in_any_format(ending, monkeypatch, capsys, tmp_path):
    X, y = people()
    model = pipeline().fit(X, y)
    (path := tmp_path / f"small{ending}").write_bytes(export_model(model, ending, X).contents)
    X.assign(pay=y).iloc[:, ::-1].to_csv(tmp_path / "rows.csv", index=False)
    assert printed(monkeypatch, capsys, path, tmp_path / "rows.csv") == list(model.predict(X))


@pytest.mark.parametrize("ending", [".pkl", ".onnx"])
def test_a_regressor_that_knows_no_names(ending, monkeypatch, capsys, tmp_path):
    rows = np.random.default_rng(0).normal(size=(40, 3))
    X, model = rows[:, 1:], RandomForestRegressor(3).fit(rows[:, 1:], rows[:, 0])
    (path := tmp_path / f"small{ending}").write_bytes(export_model(model, ending, X).contents)
    np.savetxt(tmp_path / "rows.csv", rows, delimiter=",", header="y,a,b", comments="")
    found = printed(monkeypatch, capsys, path, tmp_path / "rows.csv", "--target", "y")
    assert list(map(float, found)) == pytest.approx(model.predict(X), abs=1e-6)


@pytest.mark.parametrize("label", [SKLEARN, ONNX])
def test_a_download_for_an_untidy_file(label, monkeypatch, capsys, tmp_path):
    made = table({f"{name} ": UNTIDY[name] for name in ("none", "euros", "codes", "british")}, 0)
    made.to_csv(rows := tmp_path / "rows.csv", index=False)
    screen = screen_of(data := upload(rows.read_bytes()))
    download = models_of(screen)[label]
    (path := tmp_path / download.name).write_bytes(download.build())
    on_page = screen.fold.model(screen.selection("oo")).predict(data.X)
    assert printed(monkeypatch, capsys, path, rows) == list(on_page)


@pytest.mark.parametrize("name", ["model.skops", "model"])
def test_a_pickle_is_run_only_under_a_pickles_name(name, monkeypatch, capsys, tmp_path):
    X, y = people()
    forest = RandomForestClassifier(2).fit(X[["rooms"]], y)
    (tmp_path / name).write_bytes(pickle.dumps(forest))
    X.to_csv(tmp_path / "rows.csv", index=False)
    assert run(monkeypatch, tmp_path / name, tmp_path / "rows.csv") == 2
    assert capsys.readouterr().out == ""
