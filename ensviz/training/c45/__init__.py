"""Implement C4.5 release 8 (Quinlan, 1993 and 1996), the EigCons paper's base learner.

docs/c45.md states the algorithm. `classifier` wraps it as a scikit-learn estimator. `builder` runs
these steps:

1. `workspace` presorts the rows and allocates every array.
2. `grow` grows the tree, choosing among the splits that `split_candidates` scores.
3. `prune` prunes it. Both it and `grow` use `partition` to send rows to a node's children.
4. `finish` copies the result into the arrays of a `Tree`.

Steps 2 to 4 are compiled with numba, so they are imported only when a tree is needed.
"""
