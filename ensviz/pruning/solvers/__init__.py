"""Solve the numerical problems behind the pruning methods, on plain arrays.

These modules know nothing about ensembles. Each one's docstring states its problem.

- `sphere`, `sdp` and `subsets` minimise w'Tw over 0/1 vectors, by two relaxations and exactly.
- `pursuit`, `lasso` and `elimination` solve sparse non-negative least squares.
- `simplex` minimises a convex quadratic over weights that sum to 1.
- `annealing` clusters points by deterministic annealing.
- `least_squares` holds the problem type and the active set that several of these share.
"""
