"""Choose lesson 7's data set: the one on which the refit's lead over retraining is the median.

python -m benchmarks.shipping_lesson

The candidates are all the bundled sets of 500 to 1,000 rows, on which the lesson takes seconds.
Each is run as the lesson runs it, with fully grown trees, on seeds 0 to 4. They are ranked by the
mean Brier score of the retrained forest over that of the refit, at the lesson's opening size.
Of two in the middle, the one that is kinder to the refit is taken.
"""

import numpy as np
import pandas as pd

from ensviz.experiment import Screen
from ensviz.tables import catalogue
from ensviz.teaching.lessons.retraining import Retrained, forest_view

SIZE, SEEDS = 10, range(5)


def scores(data, seed):
    screen = Screen.run(forest_view(data, None, seed, SIZE).replaced(methods=("refit", "unpruned")))
    kept = (screen.outcome(method, SIZE).score for method in ("unpruned", "refit"))
    return screen.full_score(), *kept, Retrained.of(screen, [SIZE])[SIZE].brier


def main():
    names = [name for name, entry in catalogue().items() if 500 <= entry.rows <= 1000]
    rows = {}
    for name in names:
        found = np.array([scores(name, seed) for seed in SEEDS])
        rows[name] = *found.mean(axis=0), (found[:, 2] < found[:, 3]).sum()
    columns = ["all 100", "first 10", "refit", "retrained", "seeds with refit ahead"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    table = table.assign(ratio=table["retrained"] / table["refit"]).sort_values("ratio")
    print(table.round(3).to_string())
    print(f"The median is {table.index[len(table) // 2]}.")


if __name__ == "__main__":
    main()
