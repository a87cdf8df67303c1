"""Keep a few of a forest's own trees, and refit them until their mean is close to the forest's.

Start at `refitter`. `reshape` moves splits, `leaves` refits values, and `auto_size` picks a size.
"""
