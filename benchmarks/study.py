"""Studies from the command line: two workers against one, and memory as trials grow."""

import subprocess
import sys
import tempfile
import time

import psutil

from benchmarks.timing import report
from ensviz.study.papers.eigcons.data import paper_sets

ENSVIZ = [sys.executable, "-m", "ensviz"]


def study(data: list[str], trials: int, jobs: int) -> tuple[float, float]:
    """The seconds from start to exit, and the main process's peak megabytes."""
    with tempfile.TemporaryDirectory() as out:
        flags = ["--out", out, "--trials", str(trials), "--jobs", str(jobs)]
        start, peak = time.perf_counter(), 0
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = psutil.Popen([*ENSVIZ, "study", *data, *flags], **quiet)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
        if process.returncode:
            raise RuntimeError(f"The study failed with status {process.returncode}.")
        return time.perf_counter() - start, peak / 1e6


def main() -> None:
    data = paper_sets(figures_only=True)
    two, _ = study(data, trials=5, jobs=2)
    report(f"{len(data)} figure sets, 5 trials, two workers", two, "s", at_most=60)
    two, one = (study(data, trials=25, jobs=jobs)[0] for jobs in (2, 1))
    report("25 trials with one worker", one, "s", at_least=120)
    report("Two workers against one, on that study", one / two, "times", at_least=1.8)

    few, many = (study(["wine"], trials, jobs=1)[1] for trials in (5, 50))
    report("Peak memory, wine at 5 trials", few, "MB")
    report("Peak memory at 50 trials, against 5", many / few, "times", at_most=1.1)


if __name__ == "__main__":
    main()
