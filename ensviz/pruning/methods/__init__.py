"""Implement the built-in pruning methods. Importing this package registers them all.

Each module holds one method or one family. To add a method:

1. Write a function `(votes, sizes, rng)` that returns one `Selection` for each of the ascending
   `sizes`. Its keyword-only parameters become its options. `baselines` is the shortest example.
2. Decorate it with `@method(...)`, whose keywords are the fields of `registry.Method`.
3. If its module is new, import that below.

`prune`, the command line, the dashboard and the contract tests then find it in the registry. Break
ties with `ensviz.pruning.ties`, and call `checkpoint()` in long loops so that the work can be
cancelled.

In the formulas, n is the number of rows, m the number of members, and k the number to keep.
"""

from ensviz.pruning.methods import (  # noqa: F401
    auto,
    baselines,
    clustering,
    drep,
    eigcons,
    genetic,
    greedy,
    mimic,
    optimum,
    ordering,
    pareto,
    refit,
    regularised,
    sensing,
)
