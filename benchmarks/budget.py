"""`compress` at a budget against retraining: `python -m benchmarks.budget FOLDER...`.

Each FOLDER holds NAME.csv.gz files whose last column is the target. Each table is split 70:30
three times. `compress` and its rivals both get the training rows and their labels.

Targets, on the tables held back: LightGBM needs at least 2 times our leaves (aim: 4); forests win
85% of their cases (aim: all, and level with LightGBM); the rival is better beyond noise on at most
1 table in 10; and `benchmarks.budget_cost` has the time and memory.
"""

import argparse
import pickle
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory

import ensviz
from benchmarks import retraining
from benchmarks.retraining import losses_of

# Constants were chosen on the first half only. Each half has tables of every kind.
HALVES = {
    "tuning": ["abalone", "credit-g", "diamonds", "hr", "hypothyroid", "phoneme", "segment"],
    "held back": [
        "adult", "cmc", "letter", "mammography", "mfeat-morphological", "splice", "wine-white",
    ],
}  # fmt: skip
REGRESSION = ("abalone", "diamonds", "wine-white")
LEAVES, BYTES, MOST_RATIO = (100, 200, 400), (20_000, 100_000), 8


def split_table(path, seed, as_codes):
    """Return the training and test rows. Text is a native category, or a code for a forest."""
    table = pd.read_csv(path, keep_default_na=False, na_values=["", "?"])
    table = table.sample(frac=1, random_state=seed)
    X, y = (
        table.iloc[:, :-1].rename(columns=table.columns.get_loc).add_prefix("x"),
        table.iloc[:, -1],
    )
    for name in X.select_dtypes(exclude="number"):
        X[name] = X[name].astype("category")
        if as_codes:
            X[name] = X[name].cat.codes.where(X[name].notna())
    cut = int(0.7 * len(y))
    if path.name.split(".")[0] in REGRESSION:
        y = y.to_numpy(float)
    else:
        # A class must have enough training rows to be in both parts of a validation split.
        common = y.map(y[:cut].value_counts()).to_numpy() >= 5
        X, y, cut = X[common], pd.factorize(y[common], sort=True)[0], int(common[:cut].sum())
    return (X[:cut], y[:cut]), (X[cut:], y[cut:])


def boosted_rivals(path, seed):
    train, test = split_table(path, seed, as_codes=False)
    small = retraining.small_lightgbms(*train).items()
    rivals = {n: (losses_of(model, *test), len(pickle.dumps(model))) for n, model in small}
    return retraining.large_lightgbm(*train), rivals


def forest_rivals(path, seed):
    train, test = split_table(path, seed, as_codes=True)
    small = retraining.small_forests(*train, BYTES).items()
    return retraining.large_forest(*train), {n: losses_of(model, *test) for n, model in small}


def leaves_to_match(loss, rivals):
    """Interpolate the leaves at which retraining first does as well, along its curve in logs."""
    sizes, curve = np.log(list(rivals)), np.array([each.mean() for each, _ in rivals.values()])
    if not (curve <= loss).any():
        return np.inf
    at = max(int(np.argmax(curve <= loss)), 1)
    share = (curve[at - 1] - loss) / max(curve[at - 1] - curve[at], 1e-12)
    return np.exp(sizes[at - 1] + np.clip(share, -2, 1) * (sizes[at] - sizes[at - 1]))


def cases(path, seed, kinds, memory):
    teacher, lightgbms = memory.cache(boosted_rivals)(path, seed)
    for kind in kinds:
        train, test = split_table(path, seed, as_codes=kind == "forest")
        if kind == "forest":
            teacher, forests = memory.cache(forest_rivals)(path, seed)
        whole = losses_of(teacher, *test).mean()
        for budget in LEAVES if kind == "boosted" else BYTES:
            limit, began = "max_leaves" if kind == "boosted" else "max_bytes", time.process_time()
            small = ensviz.compress(teacher, *train, **{limit: budget}, random_state=seed)
            case = {"kind": kind, "budget": budget, "seconds": time.process_time() - began}
            ours = losses_of(small, *test)
            if kind == "boosted":
                theirs = lightgbms[budget][0]
                case["ratio"] = min(leaves_to_match(ours.mean(), lightgbms) / budget, MOST_RATIO)
            else:
                theirs = forests[budget]
                fitting = [each for each, size in lightgbms.values() if size <= budget]
                case["lightgbm"] = 100 * (fitting[-1].mean() / whole - 1) if fitting else np.nan
            yield case | {
                "ours": 100 * (ours.mean() / whole - 1),
                "rival": 100 * (theirs.mean() / whole - 1),
                "noise": 100 * (ours - theirs).std() / np.sqrt(len(ours)) / whole,
            }


def summarise(results):
    """Print each table's losses above the teacher's, in per cent, and then each half's figures."""
    for (kind, half), part in results.groupby(["kind", "half"]):
        print(f"\n{kind}, {half}")
        shown = ["ours", "rival", *["lightgbm"] * (kind == "forest")]
        table = part.pivot_table(shown, "table", "budget").round(1)
        tables = part.groupby("table")
        if kind == "boosted":
            table["ratio"] = (
                tables["ratio"].apply(lambda each: np.exp(np.log(each).mean())).round(1)
            )
            print(f"Leaves that retraining needs: {np.exp(np.log(part['ratio']).mean()):.2f} times")
        else:
            won = (part.ours < part.lightgbm).sum()
            print(f"Against LightGBM, won {won} of {part.lightgbm.count()}")
        print(f"Won {(part.ours < part.rival).sum()} of {len(part)} cases")
        # Splits share rows, so one split's standard error stands for that of their mean.
        means = tables[["ours", "rival", "noise"]].mean()
        print("Rival better beyond noise:", list(means.query("ours - rival > 2 * noise").index))
        print(table.assign(seconds=tables["seconds"].mean().round(1)).to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--kinds", nargs="*", default=["boosted", "forest"])
    parser.add_argument("--tables", nargs="+", help="Only these.")
    parser.add_argument("--cache", help="A folder that keeps the teachers and rivals between runs.")
    args, results = parser.parse_args(), []
    warnings.simplefilter("ignore")
    memory = Memory(args.cache, verbose=0)
    paths = {path.name.split(".")[0]: path for each in args.folders for path in each.glob("*.csv*")}
    for half, names in HALVES.items():
        for name in (each for each in names if each in (args.tables or paths)):
            for seed in args.seeds:
                found = cases(paths[name], seed, args.kinds, memory)
                results += [case | {"half": half, "table": name} for case in found]
    summarise(pd.DataFrame(results))


if __name__ == "__main__":
    main()
