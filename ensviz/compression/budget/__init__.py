"""Fit new trees to a large model's predictions, within a budget of leaves or bytes.

The modules are the steps of the algorithm. `binning` turns rows into small integers, `objectives`
says what a tree should fit, `student` grows and reworks trees with the loops in `kernels`,
`elimination` removes the splits that matter least, and `search` drives them down to a `sizing`
budget. For a forest, `tuning` corrects the predictions that are copied, and `mixture` fits more
than two classes. See docs/compress.md.
"""
