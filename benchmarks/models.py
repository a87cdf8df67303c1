"""What pruning buys: the prediction time and stored size of 30 trees kept out of 100."""

import pickle
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator

from benchmarks.timing import median_seconds, report
from ensviz import PrunedEnsembleClassifier, load_dataset, load_model, save_model
from ensviz.formats.saved import dumps
from ensviz.training import EnsembleSpec, Trainer, make_splits

THIRD = 0.35  # "about a third"


def main() -> None:
    for name in ("vehicle", "letter"):
        dataset = load_dataset(name)
        split = make_splits(dataset.codes, seed=0)[0]
        X, y = dataset.X, dataset.y
        print(f"{name}, predicting {len(split.test):,} rows")
        for kind in (BaggingClassifier, RandomForestClassifier):
            full = kind(n_estimators=100, random_state=0)
            full.fit(X.iloc[split.train], y.iloc[split.train])
            pruned = PrunedEnsembleClassifier(FrozenEstimator(full), size=30)
            pruned.fit(X.iloc[split.prune], y.iloc[split.prune])
            before, after = (
                median_seconds(partial(model.predict, X.iloc[split.test]), repeats=9)
                for model in (full, pruned)
            )
            report(f"  {kind.__name__}: predicts faster", before / after, "times", at_least=3)
            with TemporaryDirectory() as folder:
                save_model(pruned, Path(folder, "model.skops"))
                loaded = load_model(Path(folder, "model.skops"))
            again = median_seconds(partial(loaded.predict, X.iloc[split.test]), repeats=9)
            report(f"  {kind.__name__}: loaded, it takes", again / after, "times", at_most=1.5)
            share = len(pickle.dumps(pruned)) / len(pickle.dumps(full))
            report(f"  {kind.__name__}: pickled size", share, "of all", at_most=THIRD)
        trainer = Trainer(dataset, split.train, EnsembleSpec(), 0)
        kept, whole = (len(dumps(trainer.ensemble(range(size)))) for size in (30, 100))
        report("  saved model: size", kept / whole, "of all", at_most=THIRD)
        report("  saved model of 30 trees", kept / 1000, "kB")


if __name__ == "__main__":
    main()
