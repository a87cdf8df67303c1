"""Read scikit-learn's fitted ensembles, and write ours as scikit-learn estimators."""
