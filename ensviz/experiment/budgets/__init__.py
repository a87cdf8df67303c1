"""Compress a model to many budgets of bytes, and score each result, for "As you would ship it".

Pruning needs members that vote. This needs only trees, so it also takes boosting and regression.

1. `original` trains the large model of one split, or takes the user's own.
2. `trials` compresses it to each budget. `retraining` fits the rival, a small model of that size.
3. `scoring` and `screen` turn the trials of all the splits into scores with intervals, and
   `summary` puts those into words.
4. `final` makes the model to download, at full effort on all the rows, and its evidence.

scikit-learn is slow to import, so the first screen imports only `applicability`.
"""
