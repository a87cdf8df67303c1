import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from streamlit.testing.v1 import AppTest

from ensviz._utils.errors import InputError
from ensviz.dashboard.server.launch import launch
from ensviz.dashboard.server.policy import CLASSROOM, server
from ensviz.dashboard.studies import running
from ensviz.reports.origin import Origin
from ensviz.study.background import StudyQueue
from ensviz.study.papers.eigcons.reproduce import open_reproduction
from ensviz.study.running.resume import prepare_folder
from ensviz.study.storage.folder import Folder
from ensviz.tables import ReadOptions, load_dataset, table_from_frame
from tests.study.small import ALONE, carry_out, planned, wait_until

SAMPLE = Path(__file__).parents[1] / "study" / "samples" / "format-1.zip"
STUDY_ID = "a" * 32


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
    assert "both" in press(app, "Open").error[0].value
    app.text_input[0].set_value("")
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


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """The folder for a study of this server. Jobs are listed in `stored.jobs`, and never run."""
    background, jobs = StudyQueue(tmp_path, ALONE), []
    monkeypatch.setattr(running, "background", lambda: background)
    monkeypatch.setattr(background, "start", lambda job, *_: jobs.append(job) or STUDY_ID)
    return SimpleNamespace(path=tmp_path / STUDY_ID, jobs=jobs)


def linked():
    app = AppTest.from_string("from ensviz.dashboard.pages.study import page\npage()")
    app.query_params["study"] = STUDY_ID
    return app.run(timeout=60)


def test_a_bundled_set_never_stands_in_for_a_file_of_its_name(stored):
    wine = load_dataset("wine")
    own = table_from_frame(wine.X.assign(grape=wine.y)[::2], "wine", target="grape")
    carry_out(stored.path, data=[own, "iris"], trials=1)
    app = linked()
    assert app.multiselect[0].value == ["iris"]
    assert "upload that again" in press(app, "Extend to 2 trials each").error[0].value
    assert not stored.jobs

    app.session_state["upload"], app.session_state["origin"] = (
        own,
        Origin("wine.csv", ReadOptions()),
    )
    assert app.run(timeout=60).multiselect[0].value == ["iris", "upload"]
    press(app, "Extend to 2 trials each")
    assert stored.jobs[0].plan == planned([own, "iris"], trials=2)[0]


def test_a_study_is_stopped_until_an_added_method_has_run_and_the_form_keeps_its_own(stored):
    def entry(app):
        return next(each.value for each in app.sidebar.markdown if "iris" in each.value)

    carry_out(stored.path, trials=1)
    app = linked()
    assert "wine" in entry(app) and "Finished" in entry(app)
    app.multiselect[1].select("drep").run(timeout=60)
    # Another tab adds a method, and cancels it at once.
    prepare_folder(*planned(trials=1, methods=("eigcons", "random", "oo")), Folder(stored.path))
    assert "Stopped" in entry(app.run(timeout=60))
    press(app, "Resume")
    assert stored.jobs[0].plan.ids == ["eigcons", "random", "oo", "drep"]


def test_an_error_about_a_study_names_no_path(stored):
    carry_out(stored.path, data=["iris"], trials=1)
    with pytest.raises(InputError, match=r"^The study's folder was not"), running.hiding_paths():
        open_reproduction(stored.path)
    shutil.rmtree(stored.path / "units")
    (stored.path / "study.json").unlink()
    (error,) = linked().error
    assert "not a study" in error.value and STUDY_ID not in error.value


def test_a_class_names_no_path_and_is_told_its_limits(monkeypatch):
    monkeypatch.setattr(server, "policy", CLASSROOM)
    monkeypatch.setattr(launch, "classroom", True)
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
