"""The steps of the budget search, each against a slow and literal version."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier

from ensviz.compression.budget import teacher_scores
from ensviz.compression.budget.binning import BinnedRows
from ensviz.compression.budget.elimination import eliminate
from ensviz.compression.budget.mixture import MixtureStudent
from ensviz.compression.budget.objectives import objective_for
from ensviz.compression.budget.sizing import SizeModel
from ensviz.compression.budget.student import RIDGE, Student
from ensviz.compression.imagined_rows import imagine_rows
from ensviz.compression.teacher import Teacher
from ensviz.formats.user_model import UserModel
from tests.compression.forests import blobs

LEAVES = SizeModel(fixed=0, per_leaf=1, per_tree=0, per_padding=0)
KINDS = ["values", "poisson", "two classes", "three classes", "forest"]


def blank_student(kind, seed=0):
    X, y = blobs(500, seed, gaps=0.1)
    X[:, 5] = np.abs(X[:, 5] * 3).round()
    values, options = np.nan_to_num(X[:, 0] * X[:, 1] + X[:, 5] % 2), {"categorical_feature": [5]}
    model = {
        "values": lambda: LGBMRegressor(verbose=-1).fit(X, values, **options),
        "poisson": lambda: LGBMRegressor(objective="poisson", verbose=-1).fit(X, values**2),
        "two classes": lambda: LGBMClassifier(n_estimators=30, verbose=-1).fit(X, y == "a"),
        "three classes": lambda: LGBMClassifier(n_estimators=9, verbose=-1).fit(X, y, **options),
        "forest": lambda: RandomForestClassifier(9, random_state=0).fit(X, y),
    }[kind]()
    user_model = UserModel.of(model)
    teacher, matrix = Teacher(user_model.ensemble), user_model.matrix(X)
    target = teacher_scores.predict(teacher.narrow_model, teacher.narrow(matrix))
    assert_allclose(target, user_model.predict(X).values, atol=1e-9)
    objective = objective_for(teacher.model)(target, np.ones(len(X)))
    rows = BinnedRows.of(teacher, teacher.narrow(matrix))
    student = MixtureStudent if kind == "forest" else Student
    return student(teacher, rows, objective, np.random.default_rng(seed)), matrix


@pytest.mark.parametrize("kind", KINDS)
def test_the_students_own_scores_are_those_of_the_model_that_it_gives(kind):
    student, matrix = blank_student(kind)
    student.plant(5, 9, 0.0, 0.5)
    planted = student.loss()
    student.rework(0.0, 0.5)
    assert student.loss() < planted
    for limit in (50, 25):
        student.rework(eliminate(student, LEAVES, limit), 0.3)
        own = student.objective.predictions(student.raw)
        assert_allclose(student.to_ensemble().predict(matrix), own, atol=2e-3, rtol=1e-4)


@pytest.mark.parametrize("kind", KINDS[:4])
def test_weighted_residuals_are_the_gradient_of_the_loss(kind):
    student, _ = blank_student(kind)
    student.plant(2, 4, 0.0, 0.5)
    residual, weight = student.objective.residuals(student.raw, 0)
    before = student.loss()
    for row in range(5):
        nudged = student.raw.copy()
        nudged[0, row] += 1e-5
        slope = (student.objective.loss(nudged) - before) / 1e-5
        assert slope == pytest.approx(-2 * weight[row] * residual[row, 0], abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_first_split_is_the_best_of_all(seed):
    student, _ = blank_student("values", seed)
    student.add_tree(0, 2, 0.0)
    residual = student.objective.target[:, 0] - student.objective.mean[0, 0]

    def merit(right):
        return sum(residual[side].sum() ** 2 / (side.sum() + RIDGE) for side in (right, ~right))

    rows, merits = student.rows, []
    for column, missing in zip(rows.columns[:5], rows.n_bins, strict=False):
        for cut in range(missing):
            merits += [
                merit(np.where(column == missing, way, column > cut)) for way in (False, True)
            ]
    assert merit(student.trees[0][0].leaves == 2) >= max(merits) * (1 - 1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_elimination_removes_the_twig_that_a_full_refit_misses_least(seed):
    student, _ = blank_student("values", seed)
    student.plant(4, 6, 0.0, 0.5)
    trees = student.trees[0]
    residual = student.objective.target[:, 0] - student.base_score[0]
    design = np.hstack([np.eye(len(tree))[tree.leaves] for tree in trees])
    starts = np.cumsum([0, *map(len, trees)])

    def ridge_fit(same):
        tied = np.eye(design.shape[1])
        tied[same + 1] = tied[same]
        tied = np.delete(tied, same + 1, axis=1)
        stacked = np.vstack([design, RIDGE**0.5 * np.eye(len(tied))]) @ tied
        values, (loss,), *_ = np.linalg.lstsq(stacked, np.append(residual, np.zeros(len(tied))))
        return loss, design @ tied @ values

    fits = [
        ridge_fit(start + first)
        for tree, start in zip(trees, starts, strict=False)
        for first in tree.child[tree.child > 0].astype(int)
        if not tree.child[first : first + 2].any()
    ]
    eliminate(student, LEAVES, student.counts()[0] - 1)
    best = min(fits, key=lambda fit: fit[0])[1]
    assert_allclose(student.raw[0, :, 0] - student.base_score[0], best, atol=1e-4)


def test_imagined_rows_divide_at_the_roots_as_the_training_rows_did():
    X, y = blobs(600)
    forest = RandomForestClassifier(20, random_state=0).fit(np.exp(X), y)
    imagined = imagine_rows(Teacher(UserModel.of(forest).ensemble), 4000, np.random.default_rng(0))
    differences = [
        np.mean(imagined[:, feature] > cut) - np.mean(np.exp(X[:, feature]) > cut)
        for feature, cut in ((tree.tree_.feature[0], tree.tree_.threshold[0]) for tree in forest)
    ]
    assert np.abs(differences).mean() < 0.08
