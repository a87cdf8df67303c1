import numpy as np
import pytest

import ensviz
from ensviz.figures.tree import tree_panel
from ensviz.formats import saved as storage
from ensviz.model.prediction import predict_values
from ensviz.training import EnsembleSpec, Trainer, train_pool

AUTOS = ensviz.load_dataset("autos")
ROWS = np.arange(0, 205, 2)


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("kind", ["bagging", "random-subspace", "adaboost"])
def test_the_pool_the_ensemble_and_the_saved_model_agree(kind, soft, tmp_path):
    spec = EnsembleSpec(kind, "c45")
    pool = train_pool(AUTOS, ROWS, spec, 6, 0, soft=soft)
    ensemble = Trainer(AUTOS, ROWS, spec, 0).ensemble(range(6), soft)
    assert len({column.tobytes() for column in pool.votes.T}) > 1
    assert np.array_equal(ensemble.outputs(AUTOS.X), pool.votes)
    if soft:
        each = [predict_values(t, ensemble.schema.transform(AUTOS.X)) for t in ensemble.voters]
        assert np.array_equal(pool.probabilities.dense(), np.stack(each, axis=1))
    (tmp_path / "model").write_bytes(storage.dumps(ensemble))
    loaded = ensviz.load_model(tmp_path / "model")
    assert np.allclose(loaded.predict_proba(AUTOS.X), ensemble.predict_proba(AUTOS.X))


def test_threads_change_nothing():
    data, spec = ensviz.load_dataset("mfeat-factors"), EnsembleSpec(learner="c45")
    one, two = (train_pool(data, np.arange(0, 2000, 3), spec, 8, 0, threads=n) for n in (1, 2))
    assert np.array_equal(one.votes, two.votes)


def test_the_picture_names_the_branches_of_a_nominal_split():
    data = ensviz.load_dataset("soybean")
    ensemble = Trainer(data, np.arange(683), EnsembleSpec(learner="c45"), 0).ensemble([0])
    tree, boxes = ensemble.voters[0], tree_panel(ensemble).figure.layout.annotations
    column = ensemble.schema.columns[tree.feature[0]]
    assert next(box.text for box in boxes if box.y == 0) == column.name
    below = sorted((box.x, box.text.split("<br>")[0]) for box in boxes if box.y == 1)
    assert [text for _, text in below] == [f"<b>{name}</b>" for name in column.categories]
    assert max(box.x for box in boxes) < 12
