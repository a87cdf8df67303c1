import json
import socket
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from ensviz import METHODS, compare
from ensviz.cli import main
from ensviz.dashboard.server import web
from ensviz.dashboard.server.launch import launch
from ensviz.dashboard.server.policy import server
from ensviz.experiment import Screen, View


@pytest.fixture
def ensviz(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["ensviz", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return call


def write(path, labels):
    rows = np.random.default_rng(0).normal(size=(len(labels), 2)).round(3)
    lines = [
        f"{a + index % 3},{b},{label}"
        for index, ((a, b), label) in enumerate(zip(rows, labels, strict=True))
    ]
    path.write_text("\n".join(["a,b,class", *lines]))
    return path


def test_json_has_the_documented_keys_and_the_dashboards_numbers(ensviz):
    flags = ["--members", 10, "--ratio", 0.25, "--seed", 2, "--method", "oo", "--method", "cs-omp"]
    code, out, _ = ensviz("run", "glass", *flags, "--json", "--fair", "--auto-size")
    found = json.loads(out)
    result = Screen.run(View.of(**found["settings"]))
    assert (code, result.experiment.seed, list(found["methods"])) == (0, 2, ["oo", "cs-omp"])
    assert found["full_error"] == result.full_score()
    assert found["fair_error"] == result.baselines()["Fair baseline"][0]
    oo = found["methods"]["oo"]
    assert (oo["size"], len(oo["curve"]), oo["error"]) == (3, 10, oo["curve"][2])
    assert oo["error"] == pytest.approx(result.outcome("oo").score)
    assert 1 <= oo["auto_size"]["size"] <= 10


def test_the_settings_of_a_grouped_run_repeat_it(ensviz):
    flags = ["--group", "SpeakerNumber", "--members", 5, "--method", "oo", "--json"]
    found = json.loads(ensviz("run", "vowel", *flags)[1])
    assert found["settings"]["group"] == "SpeakerNumber"
    assert found["full_error"] == Screen.run(View.of(**found["settings"])).full_score()


def test_the_table_names_the_ratio_and_the_methods(ensviz):
    code, out, _ = ensviz("run", "iris", "--members", 10, "--metric", "macro-f1")
    assert code == 0
    assert all(text in out for text in ("3 of 10 trees (30%)", "EigCons", "macro F1", "Full ens"))


def test_labels_that_keep_their_order_give_identical_curves(ensviz, tmp_path):
    found = [
        json.loads(
            ensviz("run", write(tmp_path / "t.csv", [*labels] * 20), "--members", 6, "--json")[1]
        )
        for labels in ("012", "123", "abc")
    ]
    curves = [{name: each["curve"] for name, each in one["methods"].items()} for one in found]
    assert curves[0] == curves[1] == curves[2]
    assert list(found[2]["full_recall"]) == ["a", "b", "c"]
    assert len({tuple(each["full_recall"].values()) for each in found}) == 1
    assert 0 < found[0]["full_error"] < 0.6


def test_a_table_of_predictions_goes_straight_to_curves(ensviz, tmp_path):
    path = tmp_path / "votes.csv"
    path.write_text("good,bad,worse,class\n" + "a,b,b,a\nb,a,a,b\na,a,b,a\nb,b,a,b\n" * 5)
    found = json.loads(ensviz("run", path, "--votes", "--json", "--method", "reduce-error")[1])
    assert found["methods"]["reduce-error"]["curve"][0] == 0
    assert found["full_error"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "sonr"], "did you mean 'sonar'"),
        (["run", "iris", "--method", "best"], "Unknown method 'best'"),
        (["run", "iris", "--ratio", "1.5"], "ratio"),
        (["run", "iris", "--ratio", "0"], "ratio"),
        (["run", "iris", "--ratio", "x"], "--ratio"),
        (["run", "iris", "--shares", "1/2"], "shares"),
        (["run", "iris", "--members", "60", "--method", "exact"], "exact"),
        (["run", "mfeat-pixel", "--members", "5000"], "Members"),
        (["run"], "DATA"),
        (["walk"], "walk"),
        (["--passcode", ""], "passcode"),
        (["--passcode", "", "serve"], "passcode"),
        (["--passcode", "oak", "serve", "--passcode", "elm"], "two different passcodes"),
    ],
)
def test_a_mistake_is_one_line_and_a_failing_exit(ensviz, arguments, cause):
    code, out, err = ensviz(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize(("labels", "cause"), [("a" * 30, "class"), ("abab", "few rows")])
def test_unusable_data_names_its_cause(ensviz, tmp_path, labels, cause):
    code, _, err = ensviz("run", write(tmp_path / "t.csv", labels), "--target", "class")
    assert (code, err.count("\n")) == (2, 1)
    assert cause in err


def test_methods_lists_the_registry(ensviz):
    assert [line.split()[0] for line in ensviz("methods")[1].splitlines()] == list(METHODS)


@pytest.mark.parametrize(
    ("flags", "address"),
    [([], "127.0.0.1"), (["serve"], "127.0.0.1"), (["--classroom"], "0.0.0.0")],
)
def test_only_a_flag_makes_the_server_listen_beyond_this_machine(
    ensviz, monkeypatch, flags, address
):
    # Nothing is bound: the test reads the configuration that would be used.
    configs = []
    monkeypatch.setattr(server, "policy", server.policy)
    monkeypatch.setattr(web, "_check_can_listen", lambda *_: None)
    monkeypatch.setattr(
        web.st, "App", lambda *_, **__: SimpleNamespace(run=lambda config: configs.append(config))
    )
    assert ensviz(*flags)[0] == 0
    (config,) = configs
    assert config["server.address"] == address
    assert config["browser.gatherUsageStats"] is False
    assert config["client.showErrorDetails"] == "none"
    assert config["logger.hideWelcomeMessage"] is True


@pytest.mark.parametrize(
    "words", ["--passcode oak", "serve --passcode oak", "--passcode oak serve --classroom"]
)
def test_a_passcode_takes_effect_wherever_it_stands(ensviz, monkeypatch, words):
    used = []
    monkeypatch.setenv("ENSVIZ_PASSCODE", "elm")
    monkeypatch.setattr(launch, "classroom", False)
    monkeypatch.setattr(launch, "passcode", None)
    monkeypatch.setattr(web, "serve", lambda *_: used.append(web.passcode()))
    assert (ensviz(*words.split())[0], used) == (0, ["oak"])


def test_a_port_in_use_is_one_line(ensviz):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, err = ensviz("--port", taken.getsockname()[1])
    assert (code, err.count("\n")) == (2, 1)
    assert "Cannot listen" in err


def test_the_shipping_view_from_the_command_is_that_of_compare(ensviz):
    flags = ["--mode", "ship", "--members", "4", "--metric", "brier", "--splits", "one", "--json"]
    found = json.loads(ensviz("run", "iris", *flags)[1])
    wanted = compare("iris", mode="ship", members=4, metric="brier", splits="one")
    assert (found["settings"]["vote"], found["methods"]) == ("soft", wanted["methods"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--model", "m.joblib"], "--data FILE"),
        (["--model", "nowhere", "--data", "iris"], "nowhere"),
    ],
)
def test_a_model_that_cannot_be_served_is_one_line(ensviz, flags, cause):
    code, _, error = ensviz("serve", *flags)
    assert (code, error.count("\n")) == (2, 1) and cause in error
