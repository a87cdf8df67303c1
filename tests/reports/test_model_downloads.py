"""A downloaded model reads the user's file as pandas does, and is checked before it is given."""

import io
import pickle
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier

import ensviz
from ensviz import InputError
from ensviz.experiment import Screen, View, model_downloads
from ensviz.experiment.read_model import read_model
from ensviz.formats import saved
from ensviz.formats.onnx.graph import Graph
from ensviz.formats.onnx.runtime import OnnxModel
from ensviz.formats.onnx.text import parse_dates
from ensviz.reports.downloads import ModelDownload, files, why_not_offered
from ensviz.tables.schema.own_rows import own_rows
from ensviz.tables.schema.spellings import Replacement, TextFormat

ROWS = 120
SKLEARN, ONNX, SKOPS = "Model (scikit-learn)", "Model (ONNX)", "Model (skops)"


def words(*spellings):
    """A column of three categories, each with several spellings."""
    return lambda level, rng: [str(rng.choice(spellings[each])) for each in level]


def amounts(spell, strays=()):
    def column(level, rng):
        cells = [spell(value) for value in (level - 0.7 + rng.random(ROWS)) * 2100]
        for row, stray in zip(rng.permutation(ROWS), strays, strict=False):
            cells[row] = stray
        return cells

    return column


def dates(pattern, strays=()):
    start = pd.Timestamp("2024-02-20")
    return amounts(lambda n: (start + pd.Timedelta(hours=n)).strftime(pattern), strays)


def french(value):
    return f"{value:,.2f}\xa0€".replace(",", "\u202f").replace(".", ",").replace("-", "\u2212")


UNTIDY = {
    "padded": words(["oak", "oak ", " oak"], ["São Paulo", "Sa\u0303o Paulo "], ["elm\t"]),
    "spaces": words(["a b", "a  b"], ["c d", "c\xa0d"], ["e\u200b", "e"]),
    "wide": words(["プロ\uff08年\uff09"], ["\uff21", "A"], ["無料"]),
    "truth": words(["TRUE", "true"], ["False"], ["True", "?"]),
    "codes": words(["007", "7"], ["1.50", "1.5"], ["x", "x "]),
    "none": words(["None"], ["mild"], ["bad"]),
    "dollars": amounts(lambda n: f"{'-' * int(n < 0)}${abs(n):,.2f}", ["", "N/A"]),
    "euros": amounts(french, ["", "12.5"]),
    "brackets": amounts(lambda n: f" $({-n:,.2f})" if n < 0 else f" ${n:,.2f} ", ["", "(n/a)"]),
    "ledger": amounts(lambda n: f"{abs(n):,.2f}{'-' * int(n < 0)}", ["-", "–7.5", "(3)", "-2"]),
    "changes": amounts(lambda n: f"({-n / 50:.1f}%)" if n < 0 else f"{n / 50:.1f}%", ["4%-"]),
    "percent": amounts(lambda n: f"{n / 50:.1f} %", ["-"]),
    "worded": amounts(lambda n: f"{n:.1f}", ["unknown", "<0.5", "12 kg", "?", "1,5"]),
    "plain": amounts(lambda n: f"{n:.3e}", ["", "inf", "NA", "-1e300", "1e39"]),
    "iso": dates("%Y-%m-%d", ["", "0000-00-00"]),
    "times": dates("%Y-%m-%dT%H:%M:%SZ"),
    "british": dates("%d/%m/%Y %H:%M", ["soon", "31/02/2024 00:00"]),
    "american": dates("%m/%d/%Y"),
}
HEADINGS = ["{}", "{} ", " {}", "my  {}", "{}\xa0\uff08x\uff09", "same", "same"]


def table(makers, seed):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(ROWS) % 3
    levels = (np.where(rng.random(ROWS) < 0.7, codes, rng.integers(3, size=ROWS)) for _ in makers)
    cells = {name: makers[name](level, rng) for name, level in zip(makers, levels, strict=True)}
    return pd.DataFrame(cells).assign(kind=np.array(["ant", "bee", "cat"])[codes])


def screen_of(data):
    settings = {"members": 12, "ratio": 0.5, "splits": "one", "fair": False, "vote": "soft"}
    return Screen.run(View.of(methods=["oo"], ensemble="random-forest", **settings), data)


def models_of(screen):
    return {each.label: each for each in files(screen) if isinstance(each, ModelDownload)}


def run_onnx(contents, frame):
    """Feed each input the column of its name, as the manual says, with no help from ensviz."""
    onnx.checker.check_model(onnx.load_from_string(contents), full_check=True)
    session, frame = onnxruntime.InferenceSession(contents), frame.rename(columns=str)
    feed = {
        each.name: frame[[each.name]].astype("str").fillna("").to_numpy(object)
        if each.type == "tensor(string)"
        else frame[[each.name]].to_numpy(float)
        for each in session.get_inputs()
    }
    return session.run(None, feed)[1]


def assert_downloads_agree(data, frame, for_onnx=None):
    """Check that every model gives the page's probabilities for `frame`, and return them."""
    screen = screen_of(data)
    models = models_of(screen)
    on_page = screen.fold.model(screen.selection("oo")).predict_proba(data.X)
    assert_allclose(pickle.loads(models[SKLEARN].build()).predict_proba(frame), on_page, atol=1e-8)
    found = run_onnx(models[ONNX].build(), frame if for_onnx is None else for_onnx)
    assert_allclose(found, on_page, atol=1e-6)
    assert models[SKOPS].export().predict(frame).values == pytest.approx(on_page)
    return models


def upload(text, **options):
    return ensviz.read_table(io.BytesIO(text), options.pop("target", "kind"), **options)


@pytest.mark.parametrize("name", UNTIDY)
def test_each_untidy_column_alone(name):
    text = table({name: UNTIDY[name]}, 0).to_csv(index=False).encode()
    data = upload(text)
    frame = eval(own_rows(data).call, {"pandas": pd, "file": io.BytesIO(text)})
    assert not any(each.cautions() for each in assert_downloads_agree(data, frame).values())


@pytest.mark.parametrize("seed", range(6))
def test_generated_untidy_tables(seed):
    rng = np.random.default_rng(seed)
    names = rng.permutation([name for name in UNTIDY if name != "euros"])[:7]
    made = table({name: UNTIDY[name] for name in names}, seed)
    headings = [form.format(name) for form, name in zip(HEADINGS, names, strict=True)]
    text = made.to_csv(header=[*headings, "kind"], index=bool(seed % 2)).encode()
    models = assert_downloads_agree(upload(text), pd.read_csv(io.BytesIO(text)))
    assert not any(each.cautions() for each in models.values())


@pytest.mark.parametrize(
    ("above", "written", "read"),
    [
        ("", {"sep": ";", "decimal": ","}, {"sep": ";", "decimal": ","}),
        ("Survey of 2024\n\n", {"sep": "\t"}, {"sep": "\t", "skiprows": 2}),
        ("", {"header": False}, {"header": None}),
    ],
)
def test_the_page_gives_the_call_that_reads_the_file(above, written, read):
    made = table({"padded": UNTIDY["padded"], "size": amounts(lambda n: round(n, 3))}, 0)
    text = (above + made.iloc[:, ::-1].to_csv(index=False, **written)).encode()
    data = upload(text, target="1" if "header" in read else "kind")
    frame = eval(own_rows(data).call, {"pandas": pd, "file": io.BytesIO(text)})
    pd.testing.assert_frame_equal(frame, pd.read_csv(io.BytesIO(text), **read))
    assert_downloads_agree(data, frame)


def test_the_users_own_marks_of_a_missing_value():
    makers = {"size": amounts(round, ["-999"] * 9), "pay": amounts("${:.0f}".format, ["-999"] * 9)}
    text = table(makers, 0).to_csv(index=False).encode()
    assert_downloads_agree(upload(text, missing=["-999"]), pd.read_csv(io.BytesIO(text)))


def test_a_workbook():
    made = table({name: UNTIDY[name] for name in ("padded", "none", "dollars", "iso")}, 0)
    made.rename(columns={"padded": "padded "}).to_excel(file := io.BytesIO(), index=False)
    assert_downloads_agree(upload(file.getvalue()), pd.read_excel(file, engine="openpyxl"))


def test_a_category_that_pandas_loses_is_named_with_the_remedy():
    text = table({"pain": words(["None"], ["mild", ""], ["bad"])}, 0).to_csv(index=False).encode()
    frame = pd.read_csv(io.BytesIO(text), keep_default_na=False)
    for model in assert_downloads_agree(upload(text), frame).values():
        (caution,) = model.cautions()
        assert "'pain'" in caution
        assert "keep_default_na=False" in caution


def test_dates_that_onnx_cannot_read_are_named_with_the_remedy():
    text = table({"when ": dates("%d %b %Y")}, 0).to_csv(index=False).encode()
    frame = pd.read_csv(io.BytesIO(text))
    days = (pd.to_datetime(frame["when "]) - pd.Timestamp(0)).dt.days.to_frame()
    models = assert_downloads_agree(upload(text), frame, for_onnx=days)
    assert not models[SKLEARN].cautions()
    assert "'when ' as days since 1970" in models[ONNX].cautions()[0]


def test_a_number_in_a_new_style_is_an_error_and_never_another_number():
    text = table({"pay": UNTIDY["dollars"]}, 0).to_csv(index=False).encode()
    models = models_of(screen_of(upload(text)))
    for label in (SKLEARN, ONNX):
        predict = models[label].export().predict
        spelt = predict(pd.DataFrame({"pay": ["$1,234,567.5", "1,5", "gone"]}))
        assert_array_equal(spelt.values, predict(pd.DataFrame({"pay": [1234567.5, 1.5, None]}))[0])
        for cell in ("3000 kg", "€3000", "1,2,3"):
            with pytest.raises(Exception, match=r"convert|stod"):
                predict(pd.DataFrame({"pay": [cell]}))


def test_onnx_counts_days_as_numpy_does():
    days = np.arange(-26_000, 48_000, 7)  # past 1900 and 2100, which are not leap years
    graph = Graph([])
    form = TextFormat("", r"\d+-\d+-\d+", symbols=(Replacement("-", " ", 2),))
    parsed = parse_dates(graph, graph.input("day", object), form, day_first=False)
    model = OnnxModel(graph.serialise(graph.output("days", parsed, "f8", [None, 1])))
    found = model.predict(pd.DataFrame({"day": days.astype("M8[D]").astype(str)}))
    assert_array_equal(found.values[:, 0], days)


def test_a_pickled_data_set_does_not_carry_its_file():
    made = table({"iso": UNTIDY["iso"]}, 0).assign(secret="hidden")
    data = upload(made.to_csv().encode(), columns=["iso"])
    assert b"hidden" not in pickle.dumps(data)
    assert pickle.loads(pickle.dumps(data)).fingerprint == data.fingerprint


def other_classes(write):
    return lambda model, *more: write(replace(model, classes_=model.classes_[::-1]), *more)


@pytest.mark.parametrize(
    ("label", "module", "name", "broken"),
    [
        (SKLEARN, model_downloads, "to_sklearn", other_classes),
        (SKLEARN, model_downloads, "to_sklearn", lambda write: lambda model, _: write(model)),
        (ONNX, model_downloads, "to_onnx", other_classes),
        (ONNX, model_downloads, "to_onnx", lambda write: lambda *both: write(*both)[:-99]),
        (SKOPS, saved, "dumps", other_classes),
        (SKOPS, saved, "dumps", lambda write: lambda model: write(model)[:-99]),
    ],
)
def test_a_broken_writer_hands_nothing_over(label, module, name, broken, monkeypatch):
    text = table({"spaces": UNTIDY["spaces"]}, 0).to_csv(index=False).encode()
    model = models_of(screen_of(upload(text)))[label]
    monkeypatch.setattr(module, name, broken(getattr(module, name)))
    with pytest.raises(InputError, match="Nothing was written"):
        model.build()


def test_save_model_keeps_the_old_file_if_one_threshold_is_written_wrongly(tmp_path, monkeypatch):
    iris, path, dumps = ensviz.load_dataset("iris"), tmp_path / "model.skops", saved.dumps
    classifier = ensviz.PrunedEnsembleClassifier(size=3, random_state=0).fit(iris.X, iris.y)

    def shifted(model):
        first, *rest = model.voters
        thresholds = first.threshold + 0.05 * (np.arange(first.n_nodes) == 0)
        return dumps(replace(model, voters=(replace(first, threshold=thresholds), *rest)))

    path.write_text("as it was")
    monkeypatch.setattr(saved, "dumps", shifted)
    with pytest.raises(InputError, match="gives other predictions"):
        ensviz.save_model(classifier, path)
    assert path.read_text() == "as it was"


@pytest.mark.skipif(
    not hasattr(RandomForestClassifier(), "categorical_features"),
    reason=f"scikit-learn {sklearn.__version__} has no native categories",
)
def test_a_forest_with_native_categories_is_refused_by_name(tmp_path):
    made = table({"word": words(["a"], ["b"], ["c"]), "size": amounts(float)}, 0)
    made["kind"] = made["kind"].replace("cat", "bee")
    X = made.drop(columns="kind").astype({"word": "category"})
    forest = RandomForestClassifier(6, categorical_features=["word"], random_state=0)
    own = read_model(forest.fit(X, made["kind"]), X.assign(kind=made["kind"]))
    screen = Screen.run(View.for_model(own, data="upload", splits="one", methods=["oo"]), own)
    assert not models_of(screen)
    assert "categorical_features" in why_not_offered(screen)
    pruned = ensviz.PrunedEnsembleClassifier(sklearn.frozen.FrozenEstimator(forest), size=3)
    with pytest.raises(InputError, match="categorical_features"):
        ensviz.save_model(pruned.fit(X, made["kind"]), tmp_path / "model.skops")


def test_the_bytes_on_the_page_are_the_downloads_on_a_wide_table():
    screen = screen_of(ensviz.load_dataset("autos"))
    written = models_of(screen)[SKLEARN].build()
    assert screen.bytes(screen.outcome("oo")) == pytest.approx(len(written), rel=0.02)
