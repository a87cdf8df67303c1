import io
import json
import re
import zipfile
from html import escape
from pathlib import Path

import pytest

from ensviz import InputError
from ensviz.figures.live import live_scene
from ensviz.reports.papers import PAPERS
from ensviz.reports.site import Published, Site, folder, prune
from ensviz.reports.site.choice_tree import tree
from ensviz.tables import load_dataset
from ensviz.teaching.lab.items import Lab
from ensviz.teaching.lessons import markup
from tests.reports.site.small import (
    TITLE,
    all_text,
    content,
    own_screen,
    own_table,
    small_site,
    unpacked,
)
from tests.teaching.lesson_runs import taught


@pytest.fixture
def files():
    return small_site().files


def test_every_link_is_relative_and_leads_to_a_file_and_every_file_is_used(files):
    pages = "".join(each.decode() for path, each in files.items() if path.endswith(".html"))
    linked = set(re.findall(r"""(?:href|src)=["']([^"'?]+)""", pages))
    linked |= {f"data/{name}.js" for name in re.findall(r'"file": "(\w+)"', pages)}
    assert linked | {"assets/font.woff2"} == set(files)


def test_the_title_stays_text(files):
    for path in filter(lambda path: path.endswith(".html"), files):
        assert escape(TITLE) in files[path].decode() and TITLE not in files[path].decode()
    assert TITLE not in small_site().key.decode()


@pytest.mark.parametrize(("option", "seed"), [("eigcons", 0), ("random", 1)])
def test_a_lesson_has_the_dashboards_own_words_and_scenes(files, option, seed):
    lesson, place = (
        taught("ratio", option, seed),
        {"lesson": "ratio", "option": option, "seed": seed},
    )
    before, after = (content(files, "lessons", **place, guess=guess) for guess in ("", "skip"))
    assert markup.question_html(type(lesson), lesson.question()) in before["html"]
    assert markup.answer_html(type(lesson), lesson.script()) in after["html"]
    assert before["figures"][0]["scene"]["text"] == lesson.scene(False).pack().text
    assert after["figures"][0]["scene"]["text"] == lesson.scene(True).pack().text


def test_the_main_screen_is_the_dashboards_own(files):
    (figure,) = content(files, "prune", show="epic")["figures"]
    assert figure["scene"]["text"] == live_scene(own_screen(show="epic")).pack().text
    assert figure["marks"] == [size / 10 for size in range(1, 11)]


@pytest.mark.parametrize("paper", PAPERS)
def test_the_paper_page_has_each_claim(files, paper):
    article = PAPERS[paper][1]()
    html = content(files, "paper", paper=paper)["html"]
    assert escape(article.title) in html
    verdicts = [each.verdict for each in article.parts["Claims"]()[0].judged]
    assert re.findall(r"class='badge \w+'>(.*?)<", html) == verdicts
    for claim in article.parts["Claims"]()[0].judged:
        assert escape(claim.rule) in html and escape(claim.edge) in html


def test_the_key_is_not_in_the_site_or_its_zip(files):
    (by_hand, *_) = Lab().items(lessons=[])
    answer = by_hand.answer().partition("`")[0]  # up to its first markup
    assert answer in small_site().key.decode() and answer not in all_text(files)
    assert "hardness" in small_site().key.decode() and "hardness" not in all_text(files)
    with zipfile.ZipFile(io.BytesIO(small_site().zipped())) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files


def test_a_table_of_predictions_reveals_only_what_is_said(files):
    (said,) = Site(data=["iris", own_table()]).disclosures()
    assert "ward" in said and "outcome" in said
    assert "ward (target: outcome)" in all_text(files) and "secret" not in all_text(files)


def test_a_table_of_features_reveals_no_name_or_label_in_either_mode():
    iris = load_dataset("iris")
    rows = slice(None, None, 5)
    X = iris.X[rows].add_prefix("secret-").reset_index(drop=True)
    own = type(iris)("iris", X, "secret-" + iris.y[rows].reset_index(drop=True), ("secret note",))
    leaves = list(prune.leaves(own, 1, seed=0))
    (data,) = tree(leaves)["options"]
    assert [mode["value"] for mode in data["options"]] == ["paper", "ship"]
    text = json.dumps([unpacked(leaf.file.script) for leaf in leaves])
    assert "30 rows" in text and "secret" not in text and "UCI Machine" not in text


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"lessons": ["8"]}, "Unknown lesson"),
        ({"data": ["sonnar"]}, "sonar"),
        ({"shapes": ["moon"]}, "moons"),
        ({"title": " "}, "title"),
        ({"seeds": 0}, "[Ss]eeds"),
        ({"seed": 2**32 - 1}, "[Ss]eed"),
    ],
)
def test_a_bad_choice_is_named(choice, cause):
    with pytest.raises(InputError, match=cause):
        Site(**choice)


def test_publishing_again_removes_the_old_files_and_no_others(tmp_path):
    out = tmp_path / "site"
    (out / ".git").mkdir(parents=True)
    key = folder.check_places(out, None)
    folder.write(Published({"index.html": b"1", "data/old.js": b"private"}, b"key"), out, key)
    (out / "CNAME").write_text("mine")
    folder.write(
        Published({"index.html": b"2", "data/new.js": b""}, b"new key"),
        out,
        folder.check_places(out, None),
    )
    left = {path.relative_to(out).as_posix() for path in out.rglob("*")}
    assert left == {".git", "CNAME", "data", "data/new.js", "index.html", folder.MANIFEST}
    assert (tmp_path / "site-key.html").read_bytes().startswith(b"new key")


def publish(out, key=b"key", **pages):
    published = Published({f"{name}.html": text for name, text in pages.items()}, key)
    folder.write(published, out, folder.check_places(out, None))


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["site/prune.html", "site/index.html", "site-key.html"])
@pytest.mark.parametrize("mode", ["wb", "ab"])
def test_a_file_that_the_user_wrote_or_edited_is_never_replaced(tmp_path, name, mode):
    publish(tmp_path / "site", index=b"1")
    with (tmp_path / name).open(mode) as file:
        file.write(b"mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=Path(name).name):
        publish(tmp_path / "site", b"new key", index=b"2", prune=b"2")
    assert contents(tmp_path) == before


def test_an_edited_page_that_is_no_longer_needed_stays(tmp_path):
    publish(tmp_path / "site", index=b"a\nb", prune=b"1")
    (tmp_path / "site/prune.html").write_text("mine")
    (tmp_path / "site/index.html").write_bytes(b"a\r\nb")  # as git checks it out on Windows
    publish(tmp_path / "site", index=b"2")
    assert (tmp_path / "site/prune.html").read_text() == "mine"


def test_a_site_and_a_key_without_checksums_are_replaced(tmp_path):
    out = tmp_path / "site"
    out.mkdir()
    for name in ("index.html", "paper.html"):
        (out / name).write_text("old")
    (out / folder.MANIFEST).write_text('{"format": 1, "files": ["index.html", "paper.html"]}')
    (tmp_path / "site-key.html").write_bytes(small_site().key)
    publish(out, b"new key", index=b"new")
    assert {path.name for path in out.iterdir()} == {"index.html", folder.MANIFEST}
    assert (out / "index.html").read_text() == "new"
    assert (tmp_path / "site-key.html").read_text().startswith("new key")


def test_a_run_that_was_cut_short_can_be_repeated(tmp_path):
    out = tmp_path / "site"
    publish(out, index=b"1", lab=b"1")
    (out / "data").write_text("in the way")
    files = {"index.html": b"2", "data/a.js": b"2", "lab.html": b"2"}
    with pytest.raises(FileExistsError):
        folder.write(Published(files, b"key"), out, folder.check_places(out, None))
    publish(out, index=b"3", lab=b"3")
    assert [(out / name).read_bytes() for name in ("index.html", "lab.html")] == [b"3", b"3"]


def test_a_manifest_can_name_nothing_outside_its_folder(tmp_path):
    out, other = tmp_path / "site", tmp_path / "other.txt"
    out.mkdir()
    other.write_text("mine")
    listed = {"format": 1, "files": ["index.html", "../other.txt", str(other)]}
    (out / folder.MANIFEST).write_text(json.dumps(listed))
    folder.write(Published({}, b""), out, folder.check_places(out, None))
    assert other.exists()


@pytest.mark.parametrize(
    ("out", "key", "cause"),
    [
        ("full", None, "holds other files"),
        ("full/notes.txt", None, "is a file"),
        ("new", "new/sub/key.html", "must not be inside"),
        ("new", "full", "is a folder"),
    ],
)
def test_a_place_that_would_lose_or_leak_something_is_refused(
    tmp_path, monkeypatch, out, key, cause
):
    monkeypatch.chdir(tmp_path)
    Path("full").mkdir()
    Path("full/notes.txt").write_text("mine")
    with pytest.raises(InputError, match=cause):
        folder.check_places(Path(out), key and Path(key))
    assert not Path("new").exists()
