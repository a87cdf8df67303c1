"""Build the EigCons paper's tables with our figures beside the published ones."""

from dataclasses import dataclass, replace

import pandas as pd

from ensviz._utils.lazy import cached_property
from ensviz.study.analysis.statistics import TESTS
from ensviz.study.analysis.summary import VERDICTS, Summary
from ensviz.study.analysis.tables import MARKS, tally_text
from ensviz.study.papers.eigcons import published
from ensviz.study.papers.eigcons.data import UNBUNDLED, paper_sets
from ensviz.study.papers.eigcons.reproduce import LEARNERS
from ensviz.study.papers.eigcons.solvers import TABLE_1_MEMBERS, count_repeats
from ensviz.study.papers.reproduction import Reproduction
from ensviz.study.plan import FAIR, FULL
from ensviz.tables.wording import counted

PUBLISHED = {FULL: "Bagging", "eigcons": "EigCons", "oo": "OO", "epic": "EPIC"}
ADDED = ("cs-omp", "auto", FAIR)
SOLVERS = {"exact": "Exact", "sdp": "SDP", "eigcons": "EigCons"}
SOLVER_NOTES = {
    "Table I: choosing 8 of 25 members": "The objective is the optimum of the paper's problem (5), "
    "or of its relaxation. A mistake is a member kept that the exact search leaves out. The paper "
    "does not say what data it used. We use autos, so compare the gaps and not the levels.",
    "Tables II and III: autos, keeping 30%": "As the paper has no pruning rows here, we train and "
    "prune on two thirds and test on the rest. Our times are processor seconds on a newer machine, "
    "with other solvers: a low-rank one for SDP, and one eigendecomposition for EigCons.",
}
_LEARNER_CAVEATS = {
    "c45": (
        "Our trees are C4.5 as Weka's J48, the paper's learner, grows them. As in Weka's files, "
        "mfeat-pixel's columns are nominal, and seven data sets declare classes that never occur.",
        "The paper's full ensemble never learns from the pruning third, which the pruned ones use. "
        "The view with CART has a fair baseline that does.",
    ),
    "tree": (
        "These trees are scikit-learn's CART, with no pruning of branches and with nominal columns "
        "one-hot encoded. The paper's are Weka's C4.5, so errors differ even before any member is "
        "dropped. Here mfeat-pixel's columns are numbers.",
        "Auto's constants were chosen on half of the paper's data sets, so its figures here are "
        "not an independent test.",
    ),
}


@dataclass(frozen=True, eq=False)
class Comparison:
    """A reproduction of the EigCons paper, paired with the published figures.

    The reproduction must have a finished trial. Tables I to III run first, so it has those too.
    """

    reproduction: Reproduction

    @property
    def learner(self) -> str:
        """Return the id of the learner that was run: "c45" or "tree"."""
        return self.reproduction.study.plan.settings.learner

    @cached_property
    def plain(self) -> Summary:
        """Summarise our study with a plain paired t-test, our guess at the paper's test."""
        return Summary.of(self.reproduction.study, reference="eigcons", test="plain")

    @cached_property
    def corrected(self) -> Summary:
        """Summarise our study with Nadeau and Bengio's corrected t-test."""
        return Summary.of(self.reproduction.study, reference="eigcons")

    @property
    def ours(self) -> pd.DataFrame:
        """Return our mean errors, with shape (data sets, methods)."""
        return self.plain.scores

    @cached_property
    def published_errors(self) -> pd.DataFrame:
        """Return the paper's mean errors on the data sets that we ran, laid out like `ours`."""
        return self._table_5.pivot(index="dataset", columns="method", values="error")

    @cached_property
    def _table_5(self) -> pd.DataFrame:
        table = published.table_5()
        return table[table["dataset"].isin(self.ours.index)]

    @property
    def figure_sets(self) -> list[str]:
        """List the data sets of the paper's Figures 1 and 2 that we ran."""
        return [name for name in paper_sets(figures_only=True) if name in self.ours.index]

    @cached_property
    def on_figure_sets(self) -> Summary:
        """Summarise our study on the data sets of the paper's figures only."""
        study = self.reproduction.study
        records = {name: study.records[name] for name in self.figure_sets}
        return Summary.of(replace(study, records=records), reference="eigcons")

    def published_tally(self, method: str) -> tuple[int, ...]:
        """Count EigCons's published wins, ties and losses against `method`, on our data sets."""
        verdicts = self._table_5.loc[self._table_5["method"] == method, "verdict"].tolist()
        return tuple(verdicts.count(each) for each in VERDICTS)

    @cached_property
    def table_1_runs(self) -> pd.DataFrame:
        """Return our runs for Table I, with a row per repeat and (field, method) columns."""
        solved = pd.DataFrame(self.reproduction.solver_runs)
        return solved[solved["members"] == TABLE_1_MEMBERS].pivot(index="repeat", columns="method")

    @cached_property
    def table_2_runs(self) -> pd.DataFrame:
        """Return our runs for Tables II and III, with a row per (members, repeat)."""
        solved = pd.DataFrame(self.reproduction.solver_runs)
        return solved[solved["members"] > TABLE_1_MEMBERS].pivot(
            index=["members", "repeat"], columns="method"
        )

    def describe_run(self) -> str:
        """Say how many trials and data sets we ran, and how many the paper ran."""
        by_trials: dict[int, list[str]] = {}
        for name, record in self.reproduction.study.records.items():
            by_trials.setdefault(len(record.trials), []).append(name)
        ran = " and ".join(
            f"{counted(trials, 'trial')} on {counted(len(names), 'data set')}"
            for trials, names in sorted(by_trials.items(), reverse=True)
        )
        repeats = count_repeats(self.reproduction.solver_runs)
        return (
            f"With {LEARNERS[self.learner]} trees, this is {ran}. The paper ran "
            "50 on 38 (30 for its figures), with C4.5. A trial is six splits. "
            f"Table I has {counted(repeats, 'repeat')} (paper: 50)."
        )

    def table_1(self) -> pd.DataFrame:
        """Return Table I as text: each solver's objective and mistakes, published and ours."""
        rows = []
        for method, label in SOLVERS.items():
            theirs = published.table_1().loc[method]
            mistakes, exact = self.table_1_runs["mistakes"][method], method == "exact"
            spread = mistakes.std(ddof=min(1, len(mistakes) - 1))
            rows.append(
                {
                    "Method": label,
                    "Objective, paper": f"{theirs['objective']:.2f}",
                    "Objective, ours": f"{self.table_1_runs['objective'][method].mean():.2f}",
                    "Mistakes, paper": f"{theirs['mistakes']:.2f} ± {theirs['mistakes_sd']:.2f}"
                    * (not exact),
                    "Mistakes, ours": f"{mistakes.mean():.2f} ± {spread:.2f}" * (not exact),
                }
            )
        return pd.DataFrame(rows)

    def tables_2_and_3(self) -> pd.DataFrame:
        """Return Tables II and III as text: errors and times, published and ours."""
        means, rows = self.table_2_runs.groupby("members").mean(), []
        for theirs in published.tables_2_and_3().to_dict("records"):
            members, method = theirs["members"], theirs["method"]
            rows.append(
                {
                    "Members": str(members),
                    "Method": SOLVERS[method],
                    "Error, paper": f"{theirs['error']:.2%}",
                    "Error, ours": f"{means['error'][method][members]:.2%}",
                    "Seconds, paper": f"{theirs['seconds']:,.1f}",
                    "Seconds, ours": f"{means['seconds'][method][members]:.4f}",
                }
            )
        return pd.DataFrame(rows)

    def table_5(self, ours: Summary) -> pd.DataFrame:
        """Return Table V as text. `ours` is `self.plain` or `self.corrected`, for the marks."""
        columns = {"Data set": [*self.ours.index, "Mean", "Win/tie/loss"]}
        for method, label in PUBLISHED.items():
            columns[f"{label}, paper"] = _column(
                self._table_5, method, self.published_tally(method)
            )
            columns[f"{label}, ours"] = _column(ours.table, method, ours.tally(method))
        for method in (name for name in ADDED if name in self.ours):
            columns[ours.labels[method]] = _column(ours.table, method, ours.tally(method))
        return pd.DataFrame(columns)

    def table_5_note(self, ours: Summary) -> str:
        """Explain how to read `table_5`."""
        return (
            "Test error in %, keeping 30 of 100 trees. ⊕ marks a win for EigCons against that "
            "column, ⊙ a tie and ⊖ a loss. The paper's marks are as published, from a test that "
            f"it does not name. Ours are by {TESTS[ours.test]}, and fewer trials give more ties."
        )

    def caveats(self) -> list[str]:
        """List the ways in which this run differs from the paper's."""
        guessed = {name: why for name, why in published.CAVEATS.items() if name in self.ours.index}
        absent = [name for name in UNBUNDLED if name not in self.ours.index]
        not_run = (
            f"Not bundled, and not run here: {', '.join(absent)}. Published means and counts are "
            "over the data sets that we ran."
        )
        return [
            *_LEARNER_CAVEATS[self.learner],
            *([not_run] if absent else []),
            "Our thirds are stratified, and two splits of a trial share one training.",
            *(f"On {name}, {why}." for name, why in guessed.items()),
        ]


def _column(table: pd.DataFrame, method: str, tally: tuple[int, ...]) -> list[str]:
    rows = table[table["method"] == method].sort_values("dataset")
    cells = zip(rows["error"], rows["verdict"], strict=True)
    texts = [f"{100 * error:.2f} {MARKS[verdict]}".rstrip() for error, verdict in cells]
    return [*texts, f"{100 * rows['error'].mean():.2f}", tally_text(tally)]
