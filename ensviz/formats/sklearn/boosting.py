"""Read and write scikit-learn's GradientBoosting and HistGradientBoosting."""

from abc import abstractmethod
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn import ensemble as sk
from sklearn.dummy import DummyClassifier, DummyRegressor

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.lazy import cached_property
from ensviz.formats.boosters.rounds import covers_and_gains, in_rounds, trees_by_output
from ensviz.formats.sklearn.estimators import SklearnFormat, encoder_categories
from ensviz.formats.sklearn.nodes import category_bitsets, codes_in_bitset, splits_by_depth
from ensviz.formats.sklearn.trees import fitted_trees, forget_generators, read_tree
from ensviz.model import Tree, TreeEnsemble
from ensviz.model.links import Link
from ensviz.model.tree_ensemble import LazyTrees

# For each of scikit-learn's links: ours, and the factor that turns its raw score into ours.
_LINKS: dict[str, tuple[Link, float]] = {
    "IdentityLink": ("identity", 1.0),
    "LogLink": ("log", 1.0),
    "LogitLink": ("logit", 1.0),
    "HalfLogitLink": ("logit", 2.0),  # the exponential loss
    "MultinomialLogit": ("softmax", 1.0),
}
# A class prior further from even odds than this would lose digits on its way back to a raw score.
_LARGEST_PRIOR_SCORE = 7.0


class _BoostingFormat(SklearnFormat):
    """A model that grows one regression tree for each output in each round."""

    supported = ("GradientBoosting", "HistGradientBoosting")
    # The fitted attributes that a new model does not get: its trees, and records of training.
    dropped: ClassVar[tuple[str, ...]]

    @abstractmethod
    def _read_tree(self, round_number: int, output: int) -> Tree: ...

    @abstractmethod
    def _write_trees(self, trees: list[Tree]) -> list[Any]: ...

    def _read(self, n_rounds: int, base_score: Any, **fields: Any) -> TreeEnsemble:
        width = self.estimator.n_trees_per_iteration_
        return TreeEnsemble(
            trees=LazyTrees(lambda at: self._read_tree(*divmod(at, width)), n_rounds * width),
            base_score=np.ravel(base_score) * self._link[1],
            n_categories=self.n_categories(),
            link=self._link[0],
            classes=self.classes,
            tree_outputs=np.tile(np.arange(width), n_rounds) if width > 1 else None,
            **fields,
        )

    @property
    def _link(self) -> tuple[Link, float]:
        name = type(self.estimator._loss.link).__name__
        if name not in _LINKS:
            raise self.refusal(f" with a {name}")
        return _LINKS[name]

    @cached_property
    def _empty(self) -> Any:
        """A copy of the estimator that has no trees, and shares nothing with the user's."""
        model = forget_generators(copy(self.estimator))
        for name in self.dropped:
            vars(model).pop(name, None)
        model.warm_start = False
        return deepcopy(model)

    def _write_rounds(self, groups: list[list[Tree]], offsets: Floats) -> Any:
        """Return a (rounds, outputs) array of the library's trees, given each output's own.

        The one leaf that fills all the gaps is converted once, and so is pickled only once.
        """
        trees = in_rounds(groups, offsets)
        distinct = list(dict.fromkeys(trees))
        written = self._write_trees([_scaled(tree, 1 / self._link[1]) for tree in distinct])
        converted = dict(zip(distinct, written, strict=True))
        return np.fromiter(map(converted.get, trees), object).reshape(-1, len(groups))


class GradientBoostingFormat(_BoostingFormat):
    """A GradientBoostingClassifier or GradientBoostingRegressor."""

    estimator_types = (sk.GradientBoostingClassifier, sk.GradientBoostingRegressor)
    dropped = (
        "estimators_",
        "train_score_",
        "oob_improvement_",
        "oob_scores_",
        "oob_score_",
        "_rng",
    )

    def read(self) -> TreeEnsemble:
        self.check_estimator()
        model, init = self.estimator, self.estimator.init_
        is_constant = type(init) in (DummyClassifier, DummyRegressor, str)
        if not is_constant or getattr(init, "strategy", None) == "stratified":
            raise self.refusal(f", whose init is a {type(init).__name__} and not a constant,")
        base_score = model._raw_predict_init(np.zeros((1, model.n_features_in_)))
        return self._read(len(model.estimators_), base_score)

    def _read_tree(self, round_number: int, output: int) -> Tree:
        model = self.estimator
        tree = read_tree(model.estimators_[round_number, output])
        return _scaled(tree, model.learning_rate * self._link[1])

    def write(self, ensemble: TreeEnsemble) -> Any:
        model, (groups, base_score) = copy(self._empty), trees_by_output(ensemble)
        model.init_, remainder = self._constant(base_score / self._link[1])
        model.estimators_ = self._write_rounds(groups, remainder * self._link[1])
        model.init, model.learning_rate = None, 1.0
        model.n_estimators = model.n_estimators_ = len(model.estimators_)
        return model

    def _write_trees(self, trees: list[Tree]) -> list[Any]:
        return fitted_trees(trees, self.estimator.estimators_[0, 0], self.estimator.n_features_in_)

    def _constant(self, base_score: Floats) -> tuple[Any, Floats]:
        """Return an `init_` that predicts `base_score`, and any part of it that it cannot hold."""
        if self.classes is None:
            return DummyRegressor().fit([[0]], base_score), np.zeros(1)
        loss, codes = self.estimator._loss, np.arange(len(self.classes))
        bounded = base_score.clip(-_LARGEST_PRIOR_SCORE, _LARGEST_PRIOR_SCORE)
        prior = loss.predict_proba(bounded[None])
        init = DummyClassifier().fit(codes[:, None], codes, sample_weight=prior[0])
        held = loss.link.link(prior if loss.is_multiclass else prior[:, 1])
        return init, base_score - np.ravel(held)


class HistGradientBoostingFormat(_BoostingFormat):
    """A HistGradientBoostingClassifier or HistGradientBoostingRegressor."""

    estimator_types = (sk.HistGradientBoostingClassifier, sk.HistGradientBoostingRegressor)
    dropped = (
        "_predictors",
        "_bin_mapper",
        "_feature_subsample_rng",
        "_random_seed",
        "_scorer",
        "_label_encoder",
        "train_score_",
        "validation_score_",
    )

    def read(self) -> TreeEnsemble:
        self.check_estimator()
        model, directions = self.estimator, self.estimator.monotonic_cst
        if model.interaction_cst:
            raise self.refusal(" with interaction_cst, which new trees would not obey,")
        if self.classes is not None and len(self.classes) < 2:
            raise self.refusal(" with only one class")
        if isinstance(directions, dict):
            directions = [directions.get(name, 0) for name in model.feature_names_in_]
        monotonic = np.asarray(directions, np.intp) if np.any(directions) else None
        base_score = model._baseline_prediction
        return self._read(model.n_iter_, base_score, monotonic=monotonic, dtype=np.float64)

    def _read_tree(self, round_number: int, output: int) -> Tree:
        predictor = self.estimator._predictors[round_number][output]
        nodes, bitsets = predictor.nodes, predictor.raw_left_cat_bitsets
        by_category = np.flatnonzero(nodes["is_categorical"]).tolist()
        return Tree.from_children(
            np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.intp)),
            nodes["right"],
            self._column_order[nodes["feature_idx"]],
            nodes["num_threshold"],
            nodes["missing_go_to_left"],
            nodes["value"][:, None] * self._link[1],
            nodes["count"],
            {node: codes_in_bitset(bitsets[nodes["bitset_idx"][node]]) for node in by_category},
        )

    def write(self, ensemble: TreeEnsemble) -> Any:
        model, (groups, base_score) = copy(self._empty), trees_by_output(ensemble)
        model._predictors = self._write_rounds(groups, np.zeros(len(groups))).tolist()
        model._baseline_prediction = base_score[None] / self._link[1]
        model._bin_mapper, model.max_iter = self._bin_mapper, len(model._predictors)
        return model

    def _write_trees(self, trees: list[Tree]) -> list[Any]:
        positions, no_bitsets = np.argsort(self._column_order), np.zeros((0, 8), np.uint32)
        return [self._predictor(tree, positions, no_bitsets) for tree in trees]

    def categories(self) -> dict[int, Labels]:
        model = self.estimator
        if model.is_categorical_ is None:
            return {}
        return encoder_categories(model._preprocessor["encoder"], model.is_categorical_)

    def encode(self, X: Any) -> Any:
        if self.estimator.is_categorical_ is None:
            return super().encode(X)
        return self.estimator._preprocess_X(X, reset=False).take(np.argsort(self._column_order), 1)

    @cached_property
    def _column_order(self) -> Ints:
        """The user's column for each of the trees' features, which put the categories first."""
        is_categorical = self.estimator.is_categorical_
        if is_categorical is None:
            return np.arange(self.estimator.n_features_in_)
        return np.argsort(~is_categorical, kind="stable")

    @cached_property
    def _bin_mapper(self) -> Any:
        """A bin mapper with only what predicting needs: the codes of the categorical features."""
        old = self.estimator._bin_mapper
        mapper = type(old)()
        mapper.is_categorical_ = old.is_categorical_.copy()
        # Those features come first, so the list can stop after them.
        mapper.bin_thresholds_ = [
            np.arange(len(each), dtype=np.uint8) for each in self.categories().values()
        ]
        return mapper

    def _predictor(self, tree: Tree, positions: Ints, no_bitsets: Any) -> Any:
        """Convert a tree. `positions` gives the library's index for each of the user's columns."""
        example, is_split = self.estimator._predictors[0][0], ~tree.is_leaf
        nodes = np.zeros(tree.n_nodes, example.nodes.dtype)
        nodes["value"], nodes["is_leaf"] = tree.value[:, 0], ~is_split
        nodes["count"], nodes["gain"] = covers_and_gains(tree)
        nodes["left"], nodes["right"] = (
            tree.first_child * is_split,
            (tree.first_child + 1) * is_split,
        )
        nodes["feature_idx"] = positions[np.where(is_split, tree.feature, 0)] * is_split
        nodes["num_threshold"] = np.where(is_split, tree.threshold, 0)
        nodes["missing_go_to_left"] = tree.missing_left
        for depth, splits in enumerate(splits_by_depth(tree), start=1):
            left = tree.first_child[splits]
            nodes["depth"][left] = nodes["depth"][left + 1] = depth
        at, bitsets = category_bitsets(tree)
        nodes["is_categorical"][at], nodes["num_threshold"][at] = True, 0
        nodes["bitset_idx"][at] = np.arange(len(at))
        bitsets = bitsets if len(at) else no_bitsets  # one empty array serves all the trees
        return type(example)(nodes, bitsets, bitsets)


def _scaled(tree: Tree, factor: float) -> Tree:
    return tree if factor == 1 else replace(tree, value=tree.value * factor)
