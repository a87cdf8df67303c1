import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.reports.site.small import all_text, own_table, tree_of
from tests.study.small import wait_until

ROOT = Path(__file__).parents[2]
BARE = ["--lesson", "none", "--shape", "none", "--no-paper"]


def publish(folder, *flags):
    command = [sys.executable, "-m", "ensviz", "publish", "--out", "site", *flags]
    env = {**os.environ, "PYTHONPATH": str(ROOT)}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")


def test_a_teachers_file_is_published_by_two_workers_with_the_key_beside_the_site(tmp_path):
    table = own_table()
    table.X.assign(outcome=table.y).to_csv(tmp_path / "ward.csv", index=False)
    own = ["--data", "ward.csv", "--votes", "--target", "outcome"]
    done = publish(tmp_path, *BARE, *own, "--title", "Week 9", "--seed", "4", "--workers", "2")
    assert done.returncode == 0, done.stderr
    assert "the site reveals" in done.stdout and "site-key.html" in done.stdout
    out = tmp_path / "site"
    files = {path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("*.*")}
    pages = {path for path in files if path.endswith(".html")}
    assert pages == {"index.html", "prune.html", "lab.html", "glossary.html"}
    assert [each["value"] for each in tree_of(files, "prune")["options"]] == ["table-1"]
    assert "Week 9" in all_text(files) and "secret" not in all_text(files)
    assert "seed 4" in (tmp_path / "site-key.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--key", "site/key.html"], "must not be inside"), (["--target", "y"], "--data")],
)
def test_a_mistake_is_one_line_and_writes_nothing(tmp_path, flags, cause):
    done = publish(tmp_path, *flags)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1
    assert not any(tmp_path.iterdir())


def test_killing_it_leaves_no_worker_behind(tmp_path):
    command = [sys.executable, "-m", "ensviz", "publish", "--out", tmp_path / "site"]
    with subprocess.Popen(
        [*command, "--workers", "2"], cwd=ROOT, stdout=subprocess.PIPE
    ) as process:
        children = psutil.Process(process.pid).children
        wait_until(lambda: sum("LokyProcess" in str(each.cmdline()) for each in children()) == 2)
        process.kill()
        # The pipe closes once no worker is left to hold it.
        assert process.communicate(timeout=60)[0] == b""
