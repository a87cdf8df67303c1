"""Show pruning on two-dimensional data, where every member's decision regions can be drawn.

`view` holds the page's settings, `problem` trains and prunes an ensemble for them, and `scenes`
picks the figure to build: `regions`, or one of the step-by-step views in `steps`.
"""
