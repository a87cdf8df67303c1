import csv
import io
import json
import re
import runpy
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import ensviz
from ensviz.experiment import Screen, View
from ensviz.experiment.viewing.summary import headline, readable_table
from ensviz.reports import tables
from ensviz.reports.downloads import about_model, files
from ensviz.reports.origin import Origin
from ensviz.tables import Dataset, ReadOptions, make_dataset, parse_table
from ensviz.training.trainer import Trainer
from tests.reports import hostile

METHODS = ("eigcons", "cs-omp", "unpruned")


@pytest.fixture(scope="module")
def glass():
    return Screen.run(
        View.of(
            data="glass",
            members=12,
            methods=METHODS,
            split=3,
            seed=4,
            pin=("oo", 0.5),
            show="cs-omp",
        ),
        recommends=True,
    )


def uploaded(content, **options):
    options = ReadOptions(**options)
    dataset = make_dataset(parse_table(content, hostile.NAME, options), options)
    result = Screen.run(
        View.of(data="upload", members=6, methods=METHODS, ratio=0.5, fair=False),
        dataset,
        recommends=True,
    )
    return result, Origin(hostile.NAME, options)


def file(label, result, origin=None):
    return next(each for each in files(result, origin) if each.label == label)


def frame(label, result):
    content = io.BytesIO(file(f"{label} (CSV)", result).build())
    return pd.read_csv(content)


def test_format_1_keeps_its_columns_and_keys(glass):
    heads = {
        each.name: each.build().decode().splitlines()[0]
        for each in files(glass)
        if each.name.endswith(".csv")
    }
    assert heads == {
        "glass-table.csv": "method,members,metric,rows,score,spread,change,seconds,"
        "change_low,change_high",
        "glass-curves.csv": "method,size,members,metric,rows,score,spread,"
        "split_1,split_2,split_3,split_4,split_5,split_6",
        "glass-members.csv": "member,pruning_error,test_error,eigcons,cs-omp,unpruned",
        "glass-pairs.csv": "first,second,kappa,error,kept",
        "glass-roulette.csv": "first,second,kappa,error,count",
        "glass-predictions.csv": "row,part,class,prediction,"
        "probability,full_prediction,full_probability",
    }
    saved = json.loads(file("Record (JSON)", glass).build())
    assert (saved["format"], saved["version"]) == ("ensviz-run", 1)
    assert View.of(**saved["settings"]) == glass.view
    for label in ("Report (HTML)", "Script (Python)", "Table (LaTeX)"):
        assert b"export format 1" in file(label, glass).build()


def test_curves_and_table_are_the_errors_of_the_votes(glass):
    curves = frame("Curves", glass).set_index(["method", "size"])
    errors = []
    for number, fold in enumerate(glass.folds, 1):
        rows = fold.split.test
        voted = [np.bincount(row).argmax() for row in fold.predictions[rows, :4]]
        errors.append(np.mean(voted != fold.truth[rows]))
        assert curves.loc[("unpruned", 4), f"split_{number}"] == pytest.approx(errors[-1])
    table = frame("Table", glass).set_index("method")
    for row in (curves.loc[("unpruned", 4)], table.loc["Unpruned"]):
        assert (row.score, row.spread) == pytest.approx((np.mean(errors), np.std(errors, ddof=1)))
    assert curves.loc[("fair", 12)].score == pytest.approx(table.loc["Fair baseline"].score)
    assert curves.loc[("full", 12)].score == pytest.approx(table.loc["Full ensemble"].score)


def test_pairs_and_weights_are_those_of_the_diagrams(glass):
    rows = glass.fold.split.test
    votes, y = glass.fold.predictions[rows], glass.fold.truth[rows]
    selection = glass.selection("cs-omp")
    pairs = frame("Pairs", glass)
    assert len(pairs) == 66
    for i, j, kappa, error, kept in pairs.iloc[::5].itertuples(index=False):
        assert kappa == pytest.approx(cohen_kappa_score(votes[:, i], votes[:, j]), abs=1e-8)
        assert error == pytest.approx((votes[:, [i, j]] != y[:, None]).mean(), abs=1e-8)
        assert kept == ({i, j} <= set(selection.members))
    assert pairs.kept.sum() == len(selection) * (len(selection) - 1) // 2
    wheel = ensviz.roulette_kappa_error(votes, y, selection, random_state=4)
    pd.testing.assert_frame_equal(frame("Roulette pairs", glass), wheel, check_dtype=False)
    assert frame("Members", glass)["cs-omp"].tolist() == pytest.approx(selection.dense(12))


def test_many_pairs_take_little_more_memory_than_their_file():
    votes = pd.DataFrame(np.random.default_rng(0).integers(2, size=(40, 700))).astype("category")
    dataset = Dataset("votes", votes, pd.Series(np.arange(40) % 2), holds_votes=True)
    result = Screen.run(View.of(methods=("unpruned",), splits="one"), dataset)
    tracemalloc.start()
    content = b"".join(tables.pairs_csv(result))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    pairs = 700 * 699 // 2
    assert content.count(b"\n") == pairs + 1
    assert peak < 120 * pairs


def test_one_member_and_one_split_still_give_every_file():
    result = Screen.run(View.of(data="iris", members=3, ratio=0.1, splits="one", methods=("oo",)))
    assert all(each.build() for each in files(result))
    assert frame("Roulette pairs", result).empty


def test_with_no_method_standing_no_selection_is_offered():
    dataset = uploaded(hostile.table(votes=True), votes=True)[0].dataset
    result = Screen.run(View.of(data="upload", methods=("rse",)), dataset)
    offered = files(result, Origin("a.csv", ReadOptions(votes=True)))
    assert not [each for each in offered if "airs" in each.label or "Model" in each.label]
    assert all(each.build() for each in offered)


def test_only_the_model_trains_and_only_its_own_members(glass, monkeypatch):
    trained, fit = [], Trainer.fit
    monkeypatch.setattr(Trainer, "fit", lambda *args: trained.append(args[1]) or fit(*args))
    for each in files(glass):
        each.build()
    assert trained == 3 * sorted(glass.selection("cs-omp").members)  # once for each format


def test_in_a_new_process_the_model_scores_what_the_page_says(glass, tmp_path):
    model = file("Model (skops)", glass)
    (tmp_path / "m.skops").write_bytes(model.build())
    glass.dataset.X.to_csv(tmp_path / "rows.csv", index=False)
    command = [
        sys.executable,
        "-m",
        "ensviz",
        "predict",
        tmp_path / "m.skops",
        tmp_path / "rows.csv",
    ]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    predicted, rows = pd.read_csv(io.BytesIO(printed)).prediction, frame("Predictions", glass)
    assert predicted.tolist() == rows.prediction.tolist()
    error = (predicted != glass.dataset.y)[rows.part == "test"].mean()
    assert error == glass.curves["cs-omp"].scores()[2, 3]
    about = about_model(glass, glass.focus)
    assert "CS-OMP on split 3" in about and f"test error is {error:.1%}" in about


def check_script(result, origin, folder, capsys):
    path = folder / "repeat.py"
    path.write_bytes(file("Script (Python)", result, origin).build())
    assert set(re.findall(r"\bensviz\.(\w+)", path.read_text("utf-8"))) <= set(ensviz.__all__)
    found = runpy.run_path(str(path))["result"]
    wanted = tables.on_screen(result)
    assert {**found, "settings": None} == {**wanted, "settings": None}
    first, *lines = capsys.readouterr().out.splitlines()
    assert first == headline(result, result.outcome(result.focus.id))
    for line, (method, size, *_, score, change, _) in zip(
        lines, readable_table(result).values, strict=False
    ):
        assert line.startswith(f"{method}: keeps {size}, ")
        printed = re.search(rf" {score}, (\S+) (points )?from full", line)
        assert float(printed[1]) == float(change.split()[0].replace("−", "-"))
        assert "±" not in change or "(95%: " in line
    return lines


def test_the_script_repeats_a_bundled_run(glass, tmp_path, capsys):
    assert len(check_script(glass, None, tmp_path, capsys)) == 6


def test_the_script_repeats_every_other_setting(tmp_path, capsys):
    settings = View.of(
        data="wine", ensemble="adaboost", depth=2, members=8, methods=METHODS, ratio=0.625
    )
    settings = settings.replaced(shares=(2, 1, 1), metric="macro-f1", rows="pruning", show="cs-omp")
    result = Screen.run(
        settings.replaced(auto_size=True, fair=False, solver="power"), recommends=True
    )
    lines = check_script(result, None, tmp_path, capsys)
    assert f"pruning macro-f1 {result.outcome('unpruned').score:.1%}" in lines[-1]


@pytest.mark.parametrize(
    "options",
    [
        {"votes": True},
        {"delimiter": "|", "columns": hostile.COLUMNS[:3], "nominal": hostile.COLUMNS[2]},
        {"target": hostile.COLUMNS[3], "cut": 3, "skip": 0, "header": True},
    ],
)
def test_the_script_repeats_an_upload(options, tmp_path, monkeypatch, capsys):
    content = hostile.table("votes" in options, delimiter=options.get("delimiter", ","))
    result, origin = uploaded(content, **options)
    # Not every system allows the hostile name itself.
    origin = replace(origin, file_name="it's #1.csv")
    (tmp_path / origin.file_name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    check_script(result, origin, tmp_path, capsys)


@pytest.mark.parametrize("votes", [False, True])
def test_hostile_words_stay_text_in_every_file(votes):
    result, origin = uploaded(hostile.table(votes), votes=votes)
    built = {each.name: each.build() for each in files(result, origin)}
    assert all(re.fullmatch(r"[\w.-]+", name) for name in built)
    texts = [file.decode("utf-8-sig") for name, file in built.items() if name.endswith(".csv")]
    cells = {cell for text in texts for row in csv.reader(io.StringIO(text)) for cell in row}
    assert ("'@SUM(A1)" if votes else "'=1+1") in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]
    latex = file("Table (LaTeX)", result).build().decode()
    assert r"\caption{!{[}n](y) \textless{}i\textgreater{}\_\$\&' (target: " in latex
    html = file("Report (HTML)", result, origin).build().decode()
    assert "<title>Ensemble pruning on ![n](y) &lt;i&gt;_$&amp;&#x27; (target: " in html


def test_the_report_credits_bundled_data_and_no_namesake(glass):
    assert b"German, Spiehler" in file("Report (HTML)", glass).build()
    namesake = replace(glass, experiment=replace(glass.experiment, data="upload"))
    html = file("Report (HTML)", namesake, Origin("glass.csv", ReadOptions(skip=2))).build()
    assert b"Spiehler" not in html
    assert b"Read from glass.csv, skip=2" in html


def test_predictions_keep_their_labels_where_only_a_member_uses_one():
    truth = np.array(["cat", "dog"] * 20)
    votes = pd.DataFrame({"a": truth, "b": truth, "c": np.where(np.arange(40), truth, "ant")})
    data = Dataset("votes", votes.astype("category"), pd.Series(truth), holds_votes=True)
    screen = Screen.run(View.of(data="upload", methods=["unpruned"], ratio=1.0), data)
    written = pd.read_csv(io.BytesIO(tables.predictions_csv(screen)))
    assert written["prediction"].tolist() == truth.tolist()
