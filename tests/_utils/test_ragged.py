import numpy as np

from ensviz._utils.ragged import Ragged
from ensviz.experiment import Experiment, run


def test_any_rows_come_back_as_they_were():
    rng = np.random.default_rng(0)
    for _ in range(100):
        rows = [rng.integers(2, size=rng.integers(4)) for _ in range(rng.integers(1, 8))]
        stored, expected = Ragged.of(rows), [row.tolist() for row in rows]
        assert [row.tolist() for row in stored] == expected
        assert [stored[index].tolist() for index in range(len(rows))] == expected


def test_a_nested_path_is_stored_as_its_order():
    methods = ("oo", "epic", "unpruned")
    result = run(Experiment("iris", members=40, methods=methods, splits="one", fair=False))
    for name in methods:
        (path,) = result.curves[name].paths
        assert (len(path.members.values), len(path.weights.values)) == (40, 0)
        assert [len(row) for row in path.members] == list(range(1, 41))
