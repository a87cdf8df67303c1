"""Judge each of the EigCons paper's claims by a rule that is stated beside its verdict."""

import numpy as np

from ensviz.study.analysis.statistics import paired_p, wilcoxon_p
from ensviz.study.analysis.summary import mean_curve
from ensviz.study.analysis.tables import p_text, tally_text
from ensviz.study.papers.eigcons import published
from ensviz.study.papers.eigcons.comparison import ADDED, Comparison
from ensviz.study.papers.verdicts import (
    NO,
    OPEN,
    PARTLY,
    SIGNIFICANCE,
    YES,
    Claim,
    by_share,
    judged,
    margin,
    one_case,
)
from ensviz.study.plan import FULL

# These thresholds are ours. The rules' sentences and docs/reproduction.md state them too.
_ERROR_GAP = margin(0.03, lambda gap: f"we allowed {100 * gap:.0f} points")
_SHARE_OF_GAIN = margin(0.5, lambda share: f"we asked for {share:.0%} of the published gain")
_SPEED_UP = margin(10, lambda times: f"we asked for {times:.0f} times the speed")
_TOO_SLOW = margin(60, lambda seconds: f"we called {seconds:.0f} seconds too slow")
_MOST = 0.75  # the share of the cases in which a general claim must hold
_MIN_CASES = 5  # with fewer data sets or problems, a count settles nothing
OTHER_CASES = (
    f"A count of fewer than {_MIN_CASES} data sets or problems settles nothing. In any case that a "
    "rule does not name, the claim does not reproduce."
)


def claims(comparison: Comparison) -> list[Claim]:
    """Return the paper's claims, each with its verdict and evidence."""
    rivals = {FULL: "the full ensemble", "oo": "OO", "epic": "EPIC"}
    return [
        *(_beats(comparison, rival, name) for rival, name in rivals.items()),
        _error_levels(comparison),
        *([_below_epic(comparison), _best_ratio(comparison)] if comparison.figure_sets else []),
        *_relaxations(comparison),
        _as_good_as_sdp(comparison),
        _faster_than_sdp(comparison),
    ]


def verdict_counts(comparison: Comparison) -> str:
    """Return a sentence that counts the claims with each verdict, and those on the edge."""
    every = claims(comparison)
    verdicts = [each.verdict for each in every]
    counts = {YES: "reproduced", PARTLY: "in part", NO: "not reproduced", OPEN: "not settled"}
    found = [f"{verdicts.count(key)} {text}" for key, text in counts.items() if key in verdicts]
    n_edges = sum(bool(each.edge) for each in every)
    edges = f" {n_edges} of the verdicts {'is' if n_edges == 1 else 'are'} on the edge."
    return f"Of {len(verdicts)} claims: {', '.join(found)}.{edges if n_edges else ''}"


def added_method_notes(comparison: Comparison) -> list[str]:
    """Return a sentence for each method or baseline that we ran and the paper did not."""
    ours, summary, lines = comparison.ours, comparison.plain, []
    for name in (each for each in ADDED if each in ours):
        ahead, p = summary.compare_across_sets(name, "eigcons")
        lines.append(
            f"{summary.labels[name]}: {ours[name].mean():.1%} with "
            f"{round(summary.mean_kept(name), 1):g} members, against EigCons's "
            f"{ours['eigcons'].mean():.1%} with {summary.size}. It is ahead on {ahead} of "
            f"{len(ours)} data sets (Wilcoxon {p_text(p)})."
        )
    return lines


def _beats(comparison: Comparison, rival: str, name: str) -> Claim:
    ours, theirs = (
        each[rival] - each["eigcons"] for each in (comparison.ours, comparison.published_errors)
    )
    ahead, p = comparison.plain.compare_across_sets("eigcons", rival)
    p_of_shortfall = wilcoxon_p((ours - theirs).to_numpy())

    def verdict(level: float, share: float) -> str:
        if p >= level:
            return NO if ours.mean() < theirs.mean() and p_of_shortfall < level else OPEN
        return NO if ours.mean() < 0 else YES if ours.mean() >= share * theirs.mean() else PARTLY

    return judged(
        f"Keeping 30%, EigCons beats {name} (Table V).",
        f"It gains {100 * ours.mean():.2f} points (paper: {100 * theirs.mean():.2f}), and is ahead "
        f"on {ahead} of {len(ours)} data sets (Wilcoxon {p_text(p)}). Win/tie/loss "
        f"is {tally_text(comparison.plain.tally(rival))} by the plain t-test and "
        f"{tally_text(comparison.corrected.tally(rival))} by the corrected one (paper: "
        f"{tally_text(comparison.published_tally(rival))}).",
        "It reproduces if the gain is significant across the data sets (Wilcoxon, 5%) and at least "
        "half the published gain, and in part if it is significant but smaller. With no "
        "significant gain it is not settled, unless the gain is significantly below 0 or below the "
        "published one. The 30% is the paper's. The test, the 5% and the half are ours.",
        verdict,
        SIGNIFICANCE,
        _SHARE_OF_GAIN,
    )


def _error_levels(comparison: Comparison) -> Claim:
    ours, theirs = comparison.ours[FULL], comparison.published_errors[FULL]
    gaps = (ours - theirs).abs().sort_values(ascending=False)
    close = int((gaps <= _ERROR_GAP.value).sum())
    far = [
        f"{n} ({ours[n]:.1%} against {theirs[n]:.1%})"
        for n in gaps[gaps > _ERROR_GAP.value].index[:3]
    ]
    return judged(
        "Bagged trees have the errors of Table V.",
        f"Our mean is {ours.mean():.1%} (paper: {theirs.mean():.1%}), and {close} of {len(gaps)} "
        f"data sets are within {100 * _ERROR_GAP.value:.0f} points."
        + (f" Furthest off: {', '.join(far)}." if far else ""),
        "It reproduces if our error is within 3 points of the paper's on three quarters of the "
        "data sets, and in part if it is on half. All three thresholds are ours.",
        lambda gap, shift: _by_share(int((gaps <= gap).sum()), len(gaps), _MOST, shift),
        _ERROR_GAP,
        one_case("data set"),
    )


def _below_epic(comparison: Comparison) -> Claim:
    records, names = comparison.reproduction.study.records, comparison.figure_sets
    gaps = [
        mean_curve(records[n], "epic").score - mean_curve(records[n], "eigcons").score
        for n in names
    ]
    below = int((np.mean(gaps, axis=1) > 0).sum())
    return judged(
        "EigCons's curve lies below EPIC's on every data set (Figures 1 and 2).",
        f"Averaged over the sizes, it does on {below} of {len(names)}.",
        "It reproduces if it holds on every data set of the figures, and in part if it holds on "
        "half. “Every” is the paper's. The half, and averaging over the sizes, are ours.",
        lambda shift: _by_share(below, len(names), 1, shift),
        one_case("data set"),
    )


def _best_ratio(comparison: Comparison) -> Claim:
    best, (low, high) = comparison.on_figure_sets.best, published.ADVISED_RATIOS
    best = best[best["method"] == "eigcons"]
    members, records = comparison.plain.study.plan.members, comparison.plain.study.records
    sizes = np.arange(round(low * members), round(high * members) + 1)
    advised = [records[name].mean_scores("eigcons", sizes).mean() for name in best["dataset"]]
    inside = int(best["ratio"].between(low, high).sum())
    return judged(
        f"The best ratio is generally from {low:.0%} to {high:.0%} (Figures 1 and 2).",
        f"EigCons's is in that range on {inside} of {len(best)} data sets, and its median is "
        f"{best['ratio'].median():.0%}. On average, a ratio in that range is "
        f"{100 * (np.mean(advised) - best['error'].mean()):.2f} points worse than the best.",
        "It reproduces if the best ratio is in that range on three quarters of the figures' data "
        "sets, and in part if it is on half. The range is the paper's. The two shares are ours.",
        lambda shift: _by_share(inside, len(best), _MOST, shift),
        one_case("data set"),
    )


def _relaxations(comparison: Comparison) -> list[Claim]:
    value, mistakes = (comparison.table_1_runs[field] for field in ("objective", "mistakes"))
    ordered = (value["eigcons"] <= value["sdp"] + 1e-6) & (value["sdp"] <= value["exact"] + 1e-6)
    paper = published.table_1()

    def shortfall(method: str) -> str:
        ours = 1 - value[method].mean() / value["exact"].mean()
        theirs = 1 - paper["objective"][method] / paper["objective"]["exact"]
        return f"{ours:.1%} (paper: {theirs:.1%})"

    gaps = (mistakes["eigcons"] - mistakes["sdp"]).to_numpy(dtype=float)
    return [
        judged(
            "Both relaxations bound the optimum, and SDP's is the tighter (Table I).",
            f"It holds in {ordered.sum()} of {len(ordered)} problems. SDP falls short of the "
            f"optimum by {shortfall('sdp')}, and EigCons by {shortfall('eigcons')}.",
            "It reproduces if it holds in every problem, as a bound must, and in part if it holds "
            "in half. The half is ours.",
            lambda shift: _by_share(int(ordered.sum()), len(ordered), 1, shift),
            one_case("problem"),
        ),
        judged(
            "SDP misses fewer of the best 8 members than EigCons does (Table I).",
            f"{mistakes['sdp'].mean():.2f} against {mistakes['eigcons'].mean():.2f} (paper: "
            f"{paper['mistakes']['sdp']:.2f} against {paper['mistakes']['eigcons']:.2f}; "
            f"Wilcoxon {p_text(wilcoxon_p(gaps))}).",
            "It reproduces if SDP misses significantly fewer (Wilcoxon, 5%), and is not settled if "
            "the difference is not significant. The 8 is the paper's. The test and the 5% are "
            "ours.",
            lambda level: OPEN if wilcoxon_p(gaps) >= level else YES if gaps.mean() > 0 else NO,
            SIGNIFICANCE,
        ),
    ]


def _as_good_as_sdp(comparison: Comparison) -> Claim:
    errors = comparison.table_2_runs["error"]
    gaps = (errors["eigcons"] - errors["sdp"]).to_numpy(dtype=float)
    p = paired_p(gaps, "plain")

    def verdict(level: float, gap: float) -> str:
        return NO if p < level and gaps.mean() > 0 else YES if gaps.mean() <= gap else OPEN

    return judged(
        "On autos, EigCons's error is comparable to SDP's (Table II).",
        f"{errors['eigcons'].mean():.1%} against {errors['sdp'].mean():.1%} over {len(gaps)} "
        f"problems ({p_text(p)}). So few can show only a large difference.",
        "It reproduces if EigCons's error is not significantly higher (paired t-test, 5%) and at "
        "most 3 points higher. A larger gap that is not significant is not settled. The test and "
        "both thresholds are ours.",
        verdict,
        SIGNIFICANCE,
        _ERROR_GAP,
    )


def _faster_than_sdp(comparison: Comparison) -> Claim:
    seconds = comparison.table_2_runs["seconds"].groupby("members").mean().iloc[-1]
    paper = published.tables_2_and_3().groupby("method")["seconds"].last()
    ours, theirs = seconds["sdp"] / max(seconds["eigcons"], 1e-4), paper["sdp"] / paper["eigcons"]
    return judged(
        "EigCons is far faster, and SDP too slow for large ensembles (Table III).",
        f"At 150 members EigCons is {ours:,.0f} times as fast (paper: {theirs:,.0f}). Solved in "
        f"low-rank form, SDP takes {seconds['sdp']:.2f} s (paper: {paper['sdp']:,.0f} s).",
        "It reproduces if EigCons is 10 times as fast at 150 members and SDP takes over a minute, "
        "and in part if only the first holds. The 150 is the paper's. Both thresholds are ours.",
        lambda times, slow: NO if ours < times else YES if seconds["sdp"] > slow else PARTLY,
        _SPEED_UP,
        _TOO_SLOW,
    )


def _by_share(count: int, total: int, enough: float, shift: float) -> str:
    return OPEN if total < _MIN_CASES else by_share(count, total, enough, shift)
