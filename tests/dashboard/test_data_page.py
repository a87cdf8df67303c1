import io
from dataclasses import fields
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from ensviz.dashboard.reading import CONTROLS, Reading, column_choices, column_rows
from ensviz.dashboard.server.launch import launch
from ensviz.dashboard.server.policy import CLASSROOM, server
from ensviz.tables import Limits, ReadOptions
from tests.reports import hostile

TABLE = pd.DataFrame(
    {
        "id": range(1, 41),
        "size": np.arange(40) % 7,
        "price": np.random.default_rng(0).random(40).round(3),
        "class": ["a", "b"] * 20,
    }
)
CSV = TABLE.to_csv(index=False).encode()


def opened(**query):
    app = AppTest.from_string("from ensviz.dashboard.pages.data import page\npage()")
    app.query_params.update({"data": "iris", **query})
    return rerun(app)


def rerun(widget):
    app = widget.run(timeout=60)
    assert not app.exception
    return app


def upload(app, content, name="mine.csv"):
    return rerun(app.file_uploader[0].set_value((name, content, "text/csv")))


def option(widgets, name):
    """Find a reading option's widget, whose key gains a suffix whenever it is replaced."""
    return next(each for each in widgets if str(each.key).split("--")[0] == f"reading-{name}")


def press(app, label):
    return rerun(next(each for each in app.button if each.label == label).click())


def visit(app):
    own = {
        name: app.session_state[name] for name in ("upload", "origin") if name in app.session_state
    }
    return SimpleNamespace(**{"upload": None, **own}, view=app.session_state["setting"].view)


def test_a_failed_upload_keeps_the_data_and_the_settings():
    app = upload(opened(seed="7"), CSV)
    before = visit(app).upload, visit(app).view, visit(app).origin
    assert (before[1].experiment.data, before[1].experiment.seed) == ("upload", 7)
    upload(app, b"\x80\x04 pickled", "model.pkl")
    assert "pickle" in app.error[0].value
    assert (visit(app).upload, visit(app).view, visit(app).origin) == before
    assert not press(app, "Discard this file").error
    assert option(app.selectbox, "target").value == "class"


def test_a_continuous_target_is_a_regression_or_gets_an_offer_to_cut_it():
    app = upload(opened(), CSV)
    rerun(option(app.selectbox, "target").set_value("price"))
    assert visit(app).upload.y.tolist() == TABLE.price.tolist()
    assert visit(app).origin.options == ReadOptions(target="price", regression=True)
    rerun(option(app.toggle, "regression").set_value(False))
    assert "continuous" in app.warning[0].value
    assert option(press(app, "Undo").toggle, "regression").value
    rerun(option(app.toggle, "regression").set_value(False))
    assert len(visit(press(app, "Each number is a class")).upload.classes) == TABLE.price.nunique()
    rerun(option(app.number_input, "cut").set_value(2))
    assert len(visit(app).upload.classes) == 2
    rerun(option(app.number_input, "cut").set_value(None))
    press(app, "Cut into 4 classes")
    assert visit(app).upload.y.value_counts().tolist() == [10] * 4
    assert visit(app).origin.options == ReadOptions(target="price", cut=4)
    rerun(option(app.selectbox, "target").set_value("size"))
    assert len(visit(app).upload.classes) == 7


def test_a_reading_option_rescues_a_file():
    app = upload(opened(), CSV.replace(b",", b"~"))
    assert CONTROLS["delimiter"] in app.error[0].value
    assert visit(app).view.experiment.data == "iris"
    rerun(option(app.selectbox, "delimiter").set_value(";"))
    assert app.error
    app.session_state["reading"] = app.session_state["reading"].changed(delimiter="~")
    assert list(visit(rerun(app)).upload.X) == ["size", "price"]


def test_choices_are_kept_while_their_columns_exist_and_return_with_them():
    table, book = TABLE.assign(ward=np.arange(40) // 4), io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        table.to_excel(writer, sheet_name="one", index=False)
        table.head(36).to_excel(writer, sheet_name="alike", index=False)
        table[["price", "class"]].head(30).to_excel(writer, sheet_name="other", index=False)
    app = upload(opened(), book.getvalue(), "book.xlsx")
    rerun(option(app.selectbox, "target").set_value("size"))
    rerun(option(app.selectbox, "group").set_value("ward"))

    def on_sheet(name):
        data = visit(rerun(option(app.selectbox, "sheet").set_value(name))).upload
        return len(data.y), data.y.name, data.group_name, len(app.warning)

    assert on_sheet("alike") == (36, "size", "ward", 0)
    assert on_sheet("other") == (30, "class", None, 2)
    assert "no rows are kept together" in app.warning[1].value
    assert on_sheet("one") == (40, "size", "ward", 0)


def test_choices_follow_their_columns_to_another_encoding():
    content = TABLE.set_axis(["номер", "вид", "цена", "класс"], axis="columns").to_csv(index=False)
    reading = Reading("mine.csv", content.encode("cp1251")).read(Limits())
    names = [column.name for column in reading.raw.columns]
    reading = reading.changed(target=names[2], cut=3, group=names[1], columns=names[:3])
    reading = reading.read(Limits()).changed(encoding="utf-8").read(Limits())
    assert "encoding option" in reading.problem
    assert reading.changed(encoding="cp1251").read(Limits()).options == ReadOptions(
        target="цена", cut=3, group="вид", columns=["номер", "вид", "цена"], encoding="cp1251"
    )


def test_a_repeating_identifier_is_kept_together_with_one_click():
    app = upload(opened(), TABLE.assign(id=np.arange(40) // 4).to_csv(index=False).encode())
    assert visit(press(app, "Keep together by id")).upload.groups.max() == 9
    assert not any(each.label.startswith("Keep together") for each in app.button)


def test_the_page_asks_which_class_the_probabilities_are_for():
    app = upload(opened(), b"truth,a,b\n" + b"fraud,0.9,0.8\nlegit,0.2,0.1\n" * 20)
    rerun(option(app.segmented_control, "votes").set_value(True))
    assert CONTROLS["probability-of"] in app.warning[0].value
    assert visit(press(app, "Probability of fraud")).upload.X["a"][0] == "fraud"
    rerun(option(app.selectbox, "probability_of").set_value("legit"))
    assert visit(app).upload.X["a"][0] == "legit"


def test_the_preview_shows_a_time_of_day_only_where_there_is_one():
    days = pd.date_range("2024-01-01", periods=40)
    table = TABLE.assign(day=days, time=days + pd.Timedelta(hours=9))
    shown = upload(opened(), table.to_csv(index=False).encode()).dataframe[0].value
    assert [str(shown[name][1]) for name in ("day", "time")] == [
        "2024-01-02",
        "2024-01-02 09:00:00",
    ]


def test_predictions_are_read_as_votes_and_coloured_with_no_training():
    app = upload(opened(), hostile.table(votes=True))
    rerun(option(app.segmented_control, "votes").set_value(True))
    assert visit(app).upload.holds_votes
    assert not rerun(app.segmented_control("colour").set_value("wrong")).warning


def test_a_class_has_tighter_limits_and_is_told_them(monkeypatch):
    monkeypatch.setattr(server, "policy", CLASSROOM)
    monkeypatch.setattr(launch, "classroom", True)
    app = opened(members="600")
    assert any("20,000" in each.value for each in app.caption)
    assert "20\\,000 rows" in upload(app, b"x,class\n" + b"1,a\n2,b\n" * 10_001).error[0].value
    assert "5 MB" in upload(app, b"x,class\n" + b"1,a\n" * 1_400_000).error[0].value
    rerun(app.segmented_control("colour").set_value("wrong"))
    assert "500" in app.warning[0].value


def test_edits_to_the_columns_become_the_fewest_options():
    reading = Reading("mine.csv", CSV).read(Limits())
    rows = column_rows(reading.raw, reading.options)
    assert [row["Use"] for row in rows] == [False, True, True, True]
    rows[1]["Type"] = "nominal"
    retyped = reading.changed(**column_choices(reading.raw, rows))
    assert retyped.options == ReadOptions(nominal="size")
    assert retyped.raw is reading.raw
    rows[0]["Use"], rows[2]["Use"] = True, False
    edited = reading.changed(**column_choices(reading.raw, rows)).read(Limits())
    assert edited.dataset.X.dtypes.astype(str).to_dict() == {"id": "float64", "size": "category"}
    assert column_rows(edited.raw, edited.options) == rows
    assert "class" in edited.changed(target="size").read(Limits()).dataset.X


def prune_button(app):
    return next(each for each in app.button if each.label == "Prune on this data")


def test_the_button_is_off_while_a_choice_has_failed():
    app = upload(opened(), CSV)
    assert not prune_button(app).disabled
    rerun(option(app.selectbox, "target").set_value("price"))
    assert prune_button(rerun(option(app.toggle, "regression").set_value(False))).disabled
    assert not prune_button(press(app, "Undo")).disabled


def test_an_uncertain_target_is_picked_from_the_candidates():
    rows = [f"A1{n % 4},{n * 37 % 11}.5,{n % 3 % 2 + 1}\n" for n in range(30)]
    app = upload(opened(), "".join(rows).encode())
    assert option(app.selectbox, "target").value is None and prune_button(app).disabled
    assert visit(press(app, "Predict column 3")).upload.classes.tolist() == [1, 2]


def test_groups_and_marks_of_missing_values_have_controls():
    app = upload(opened(), CSV)
    rerun(option(app.multiselect, "missing").set_value(["-1"]))
    rerun(option(app.selectbox, "group").set_value("size"))
    assert visit(app).origin.options == ReadOptions(group="size", missing=["-1"])
    assert visit(app).upload.groups.tolist() == TABLE["size"].tolist()
    assert visit(rerun(option(app.selectbox, "target").set_value("size"))).upload.groups is None


def test_every_option_has_a_control_for_messages_to_name():
    options = {field.name.replace("_", "-") for field in fields(ReadOptions)}
    assert options - set(CONTROLS) == {"numeric"}  # which no message names


@pytest.mark.parametrize("order", [1, -1])
def test_the_two_files_of_c45_come_in_either_order(order):
    files = [(b"1.5,a\n2.5,b\n" * 5, "golf.data"), (b"a, b.\nwind: continuous.\n", "golf.names")]
    app = opened()
    for content, name in files[::order]:
        upload(app, content, name)
    assert list(visit(app).upload.X) == ["wind"]
