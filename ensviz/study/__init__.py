"""Run an experiment many times on many data sets, and test the differences between methods.

A `plan.Plan` says what to run. `running` runs it, and `storage` saves each trial as it finishes.
The trials are loaded as a `results.Study`, which `analysis` turns into tables and significance
tests. `background` queues studies for the dashboard, and `papers` uses studies to reproduce two
published papers.

A trial is one random division of a data set into thirds for training, pruning and testing. It has
six splits, one for each way of giving the thirds those roles. A unit is one trial on one data set:
it is the smallest piece of work that is run and stored.
"""
