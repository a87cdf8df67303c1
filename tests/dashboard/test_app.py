"""app.py under Streamlit's own test runner, for what needs no browser."""

import json
import re
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from ensviz import compare
from ensviz.dashboard.server.policy import Policy, server
from ensviz.experiment import Experiment
from ensviz.experiment.cost import estimate_seconds
from ensviz.tables import load_dataset, open_data

APP = str(Path(__file__).parents[2] / "app.py")


def opened(tab="Table", **query):
    page = AppTest.from_file(APP, default_timeout=120)
    page.query_params.update({"data": "iris", "members": "6", **query})
    page.session_state["details"] = tab
    page.run()
    assert not page.exception
    return page


def scene(page):
    head, text = page.get("bidi_component")[0].proto.bytes.decode().split("\n")
    return json.loads(head) | {"text": text}


@pytest.mark.parametrize("tab", ["Members", "Ratios", "Optimum", "About the methods", "Downloads"])
def test_every_tab_stands_when_no_method_can_apply(tab):
    page = opened(tab, members="60", methods="exact", fair="0", member="3")
    assert "exact" in page.warning[0].value


def test_shipping_whole_trees_offers_the_models_first_and_every_other_file_on_request():
    def labels(page):
        return {each.proto.label for each in page.get("download_button")}

    paper = labels(opened("Downloads", methods="eigcons", fair="0"))
    page = opened("Downloads", mode="ship", methods="eigcons")
    assert labels(page) == {each for each in paper if each.startswith("Model")} != set()
    page.session_state["details"], page.session_state["more-files"] = "Downloads", True
    assert labels(page.run()) == paper


def test_clearing_the_methods_leaves_an_empty_list_to_pick_from():
    page = opened()
    page.multiselect("setting-methods").set_value([]).run()
    assert (page.multiselect("setting-methods").value, list(page.exception)) == ([], [])
    assert len(page.warning) == 1
    page.multiselect("setting-methods").set_value(["oo"]).run()
    assert not page.warning
    assert json.loads(scene(page)["text"])["menu"]["value"] == "oo"


def test_a_member_that_no_longer_exists_is_cleared():
    page = opened(member="5")
    page.number_input("setting-members").set_value(4).run()
    assert "member" not in page.query_params


def test_speakers_kept_together_give_what_the_command_gives():
    page = opened(data="vowel", fair="0", methods="oo")
    page.session_state["section-Advanced"] = True
    page.run().selectbox("setting-group").set_value("SpeakerNumber").run()
    assert page.query_params["group"] in ("SpeakerNumber", ["SpeakerNumber"])
    settings = {"members": 6, "methods": ["oo"], "fair": False}
    read = compare(open_data("vowel", group="SpeakerNumber"), **settings)
    assert read["headline"] in scene(page)["text"]
    assert compare("vowel", group="SpeakerNumber", **settings)["methods"] == read["methods"]
    assert read["full_error"] > compare("vowel", **settings)["full_error"] + 0.1
    page.selectbox("setting-data").set_value("iris").run()
    assert "group" not in page.query_params


def test_a_link_with_an_unknown_group_falls_back():
    page = opened(group="SpeakerNumber")
    assert "SpeakerNumber" in page.warning[0].value
    assert "group" not in page.query_params
    assert scene(page)["value"] == 2


def test_an_empty_optimum_tab_says_why():
    assert (
        "equal weights"
        in opened("Optimum", data="glass", methods="cs-fista", ratio="1").info[-1].value
    )


def test_scored_on_the_pruning_rows_the_table_holds_the_headlines_number_too():
    page = opened(data="glass", rows="pruning", methods="oo", ratio="0.5", fair="0")
    score = re.search(r"error (\S+%)", json.loads(scene(page)["text"])["headlines"][2])[1]
    (table,) = (each.proto.body for each in page.get("html") if "<table" in each.proto.body)
    assert f"<td>{score}</td>" in table and "Test error" in table


def test_a_forest_takes_the_learner_back_to_trees():
    page = opened(learner="knn")
    page.selectbox("setting-ensemble").set_value("random-forest").run()
    assert not page.warning
    assert "learner" not in page.query_params


def test_a_scene_is_sent_once_for_as_long_as_it_stays():
    page = opened(fair="0")
    first = scene(page)
    again = scene(page.run())
    assert (bool(first["text"]), again["text"], again["id"]) == (True, "", first["id"])


def test_a_link_to_an_upload_says_that_the_file_is_not_in_it():
    assert "file" in opened(data="upload").warning[0].value


def test_a_fair_baseline_past_the_limits_is_left_out_with_its_reason(monkeypatch):
    thirds = estimate_seconds(Experiment(members=6).unpruned, load_dataset("iris"))
    monkeypatch.setattr(server, "policy", Policy(training_seconds=thirds))
    page = opened(seed="91")
    assert "baseline" in page.warning[0].value
    assert scene(page)["value"] == 2
