"""Skip the validation and warnings that scikit-learn would repeat for every member."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def unchecked() -> Iterator[None]:
    """Turn off scikit-learn's checks of parameters and finiteness within a `with` block."""
    from sklearn import config_context

    no_checks = config_context(skip_parameter_validation=True, assume_finite=True)
    with no_checks, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        yield
