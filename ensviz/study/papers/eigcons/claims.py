"""Judge each of the EigCons paper's claims by the fixed rules in docs/reproduction.md."""

import numpy as np

from ensviz.study.analysis.statistics import LEVEL, paired_p, wilcoxon_p
from ensviz.study.analysis.summary import mean_curve
from ensviz.study.analysis.tables import p_text, tally_text
from ensviz.study.papers.eigcons import published
from ensviz.study.papers.eigcons.comparison import ADDED, Comparison
from ensviz.study.papers.reproduction import NO, OPEN, PARTLY, YES, Claim
from ensviz.study.plan import FULL

_MAX_ERROR_GAP = 0.03  # errors this close count as the same
_MIN_CASES = 5  # with fewer data sets or problems, a count settles nothing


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
    """Return a sentence that counts the claims with each verdict."""
    verdicts = [each.verdict for each in claims(comparison)]
    counts = {YES: "reproduced", PARTLY: "in part", NO: "not reproduced", OPEN: "not settled"}
    found = [f"{verdicts.count(key)} {text}" for key, text in counts.items() if key in verdicts]
    return f"Of {len(verdicts)} claims: {', '.join(found)}."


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
    if p >= LEVEL:
        falls_short = ours.mean() < theirs.mean() and wilcoxon_p((ours - theirs).to_numpy()) < LEVEL
        verdict = NO if falls_short else OPEN
    else:
        verdict = NO if ours.mean() < 0 else YES if ours.mean() >= theirs.mean() / 2 else PARTLY
    return Claim(
        f"Keeping 30%, EigCons beats {name} (Table V).",
        verdict,
        f"It gains {100 * ours.mean():.2f} points (paper: {100 * theirs.mean():.2f}), and is ahead "
        f"on {ahead} of {len(ours)} data sets (Wilcoxon {p_text(p)}). Win/tie/loss "
        f"is {tally_text(comparison.plain.tally(rival))} by the plain t-test and "
        f"{tally_text(comparison.corrected.tally(rival))} by the corrected one (paper: "
        f"{tally_text(comparison.published_tally(rival))}).",
    )


def _error_levels(comparison: Comparison) -> Claim:
    ours, theirs = comparison.ours[FULL], comparison.published_errors[FULL]
    gaps = (ours - theirs).abs().sort_values(ascending=False)
    close = int((gaps <= _MAX_ERROR_GAP).sum())
    far = [
        f"{n} ({ours[n]:.1%} against {theirs[n]:.1%})"
        for n in gaps[gaps > _MAX_ERROR_GAP].index[:3]
    ]
    return Claim(
        "Bagged trees have the errors of Table V.",
        _by_share(close, len(gaps)),
        f"Our mean is {ours.mean():.1%} (paper: {theirs.mean():.1%}), and {close} of {len(gaps)} "
        f"data sets are within {100 * _MAX_ERROR_GAP:.0f} points."
        + (f" Furthest off: {', '.join(far)}." if far else ""),
    )


def _below_epic(comparison: Comparison) -> Claim:
    records, names = comparison.reproduction.study.records, comparison.figure_sets
    gaps = [
        mean_curve(records[n], "epic").score - mean_curve(records[n], "eigcons").score
        for n in names
    ]
    below = int((np.mean(gaps, axis=1) > 0).sum())
    return Claim(
        "EigCons's curve lies below EPIC's on every data set (Figures 1 and 2).",
        _by_share(below, len(names), enough=1),
        f"Averaged over the sizes, it does on {below} of {len(names)}.",
    )


def _best_ratio(comparison: Comparison) -> Claim:
    best, (low, high) = comparison.on_figure_sets.best, published.ADVISED_RATIOS
    best = best[best["method"] == "eigcons"]
    members, records = comparison.plain.study.plan.members, comparison.plain.study.records
    sizes = np.arange(round(low * members), round(high * members) + 1)
    advised = [records[name].mean_scores("eigcons", sizes).mean() for name in best["dataset"]]
    inside = int(best["ratio"].between(low, high).sum())
    return Claim(
        f"The best ratio is generally from {low:.0%} to {high:.0%} (Figures 1 and 2).",
        _by_share(inside, len(best)),
        f"EigCons's is in that range on {inside} of {len(best)} data sets, and its median is "
        f"{best['ratio'].median():.0%}. On average, a ratio in that range is "
        f"{100 * (np.mean(advised) - best['error'].mean()):.2f} points worse than the best.",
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
        Claim(
            "Both relaxations bound the optimum, and SDP's is the tighter (Table I).",
            _by_share(int(ordered.sum()), len(ordered), enough=1),
            f"It holds in {ordered.sum()} of {len(ordered)} problems. SDP falls short of the "
            f"optimum by {shortfall('sdp')}, and EigCons by {shortfall('eigcons')}.",
        ),
        Claim(
            "SDP misses fewer of the best 8 members than EigCons does (Table I).",
            OPEN if wilcoxon_p(gaps) >= LEVEL else YES if gaps.mean() > 0 else NO,
            f"{mistakes['sdp'].mean():.2f} against {mistakes['eigcons'].mean():.2f} (paper: "
            f"{paper['mistakes']['sdp']:.2f} against {paper['mistakes']['eigcons']:.2f}; "
            f"Wilcoxon {p_text(wilcoxon_p(gaps))}).",
        ),
    ]


def _as_good_as_sdp(comparison: Comparison) -> Claim:
    errors = comparison.table_2_runs["error"]
    gaps = (errors["eigcons"] - errors["sdp"]).to_numpy(dtype=float)
    p = paired_p(gaps, "plain")
    return Claim(
        "On autos, EigCons's error is comparable to SDP's (Table II).",
        NO if p < LEVEL and gaps.mean() > 0 else YES if gaps.mean() <= _MAX_ERROR_GAP else OPEN,
        f"{errors['eigcons'].mean():.1%} against {errors['sdp'].mean():.1%} over {len(gaps)} "
        f"problems ({p_text(p)}). So few can show only a large difference.",
    )


def _faster_than_sdp(comparison: Comparison) -> Claim:
    seconds = comparison.table_2_runs["seconds"].groupby("members").mean().iloc[-1]
    paper = published.tables_2_and_3().groupby("method")["seconds"].last()
    ours, theirs = seconds["sdp"] / max(seconds["eigcons"], 1e-4), paper["sdp"] / paper["eigcons"]
    return Claim(
        "EigCons is far faster, and SDP too slow for large ensembles (Table III).",
        NO if ours < 10 else YES if seconds["sdp"] > 60 else PARTLY,
        f"At 150 members EigCons is {ours:,.0f} times as fast (paper: {theirs:,.0f}). Solved in "
        f"low-rank form, SDP takes {seconds['sdp']:.2f} s (paper: {paper['sdp']:,.0f} s).",
    )


def _by_share(count: int, total: int, enough: float = 0.75) -> str:
    """Return the verdict on a claim that holds in `count` of `total` cases."""
    if total < _MIN_CASES:
        return OPEN
    return YES if count >= enough * total else PARTLY if count >= total / 2 else NO
