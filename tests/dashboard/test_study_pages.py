from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from ensviz.dashboard.server.policy import CLASSROOM, server
from ensviz.dashboard.studies import running
from ensviz.study.background import StudyQueue
from tests.study.small import ALONE, wait_until

SAMPLE = Path(__file__).parents[1] / "study" / "samples" / "format-1.zip"


def opened(name, **state):
    app = AppTest.from_string(f"from ensviz.dashboard.pages.{name} import page\npage()")
    for key, value in state.items():
        app.session_state[key] = value
    return app.run(timeout=60)


def press(app, label):
    return next(each for each in app.button if each.label == label).click().run(timeout=60)


def headline(app):
    return [each.value for each in app.markdown if "mean test error" in each.value]


def test_a_finished_study_opens_and_a_bad_one_leaves_it_there():
    app = opened("study")
    app.text_input[0].set_value(str(SAMPLE))
    assert "1 of 3" in headline(press(app, "Open"))[0]
    app.file_uploader[0].set_value(("bad.zip", b"not a zip", "application/zip"))
    assert "bad" in press(app, "Open").error[0].value
    assert headline(app)
    for tab in ("Table", "Best ratio", "Ranks", "Time"):
        app.session_state["study-tabs"] = tab
        assert not app.run(timeout=60).exception
        assert bool(app.dataframe) == (tab in ("Table", "Best ratio"))


def test_the_form_follows_the_study_on_screen_and_adds_a_method_to_it(tmp_path, monkeypatch):
    background = StudyQueue(tmp_path, ALONE)
    monkeypatch.setattr(running, "background", lambda: background)
    app = opened("study")
    app.text_input[0].set_value(str(SAMPLE))
    press(app, "Open")
    assert [each.value for each in app.multiselect] == [["iris"], ["eigcons", "cs-omp"]]
    assert any(":material/warning:" in each.value for each in app.sidebar.caption)
    app.multiselect[1].select("drep")
    app.selectbox(key="new-study-metric").set_value("brier").run(timeout=60)
    press(app, "Add to this study")
    (folder,) = background.studies("")
    wait_until(lambda: not background.status(folder.path.name).active)

    reloaded = AppTest.from_string("from ensviz.dashboard.pages.study import page\npage()")
    reloaded.query_params["study"] = folder.path.name
    for tab in ("Curves", "Table", "Best ratio", "Ranks", "Time"):
        reloaded.session_state["study-tabs"] = tab
        assert not reloaded.run(timeout=60).exception
    assert reloaded.multiselect(key="new-study-methods").value == ["eigcons", "cs-omp", "drep"]
    assert any("Brier" in each.value for each in reloaded.markdown)
    assert headline(reloaded.selectbox(key="study-metric").set_value("error").run(timeout=60))
    assert not headline(press(reloaded, "Delete its results"))
    assert not any(tmp_path.iterdir())


def test_a_class_names_no_path_and_is_told_its_limits(monkeypatch):
    monkeypatch.setattr(server, "policy", CLASSROOM)
    app = opened("study")
    assert not app.text_input
    assert any(str(CLASSROOM.studies) in each.value for each in app.caption)
    app.multiselect[0].set_value(["letter", "mfeat-factors"])
    app.number_input[0].set_value(10)
    assert press(app, "Run study").error
    assert not any(running.background().root.iterdir())

    app.file_uploader[0].set_value((SAMPLE.name, SAMPLE.read_bytes(), "application/zip"))
    assert headline(press(app, "Open"))
    app.query_params["study"] = ".."
    assert not app.warning
    assert app.run().warning


@pytest.mark.parametrize(
    ("tab", "tables"), [("Tables I to III", 2), ("Table V", 1), ("What the learner changes", 2)]
)
def test_the_paper_pages_tabs(tab, tables):
    app = opened("paper", **{"paper-tabs": tab})
    assert not app.exception
    assert len(app.dataframe) == tables
