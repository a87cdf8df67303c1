"""Read and write XGBoost's estimators and boosters."""

import json
import re
from copy import copy, deepcopy
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError
from ensviz._utils.lazy import cached_property
from ensviz.formats.boosters.base import HAS_INTERACTIONS, BoosterFormat, frame_as_numbers
from ensviz.formats.boosters.monotonic import evident_constraints
from ensviz.formats.boosters.rounds import in_rounds, trees_by_output
from ensviz.formats.boosters.xgboost_json import (
    Record,
    category_names,
    listed_categories,
    read_tree,
    write_tree,
)
from ensviz.model import Tree, TreeEnsemble
from ensviz.model.links import Link, predictions_from_raw
from ensviz.tables.schema.inputs import as_table
from ensviz.tables.wording import quoted

_LOSSES = ("squared", "squaredlog", "absolute", "pseudohuber", "quantile", "expectile")
_LINKS: dict[str, Link] = {
    **{f"reg:{loss}error": "identity" for loss in _LOSSES},
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], "log"),
    **dict.fromkeys(["binary:logistic", "reg:logistic"], "logit"),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], "softmax"),
}
_REFUSALS = {
    **dict.fromkeys(["rank:ndcg", "rank:map", "rank:pairwise"], "it is a ranking model"),
    **dict.fromkeys(["survival:cox", "survival:aft"], "it is a survival model"),
}
# XGBoost stores the base score as a prediction. These are the ones whose raw score is 0.
_NEUTRAL_BASE_SCORES = {"identity": "0", "softmax": "0", "logit": "0.5", "log": "1"}


class XGBoostFormat(BoosterFormat):
    """An XGBClassifier, an XGBRegressor, their random forests, or an XGBoost Booster."""

    supported = ("XGBoost",)
    library, estimator_class = "XGBoost", "XGBModel"
    links, refusals = _LINKS, _REFUSALS

    def read(self) -> TreeEnsemble:
        link, model, base_score = self._link, self._tree_model, self._base_score
        n_trees, n_outputs = len(model["trees"]), len(base_score)
        # An estimator predicts up to its best iteration, but a Booster with all its trees.
        if hasattr(self.estimator, "best_iteration") and not self._is_booster:
            n_trees = model["iteration_indptr"][self.estimator.best_iteration + 1]
        # Newer versions keep dart's weights in the tree model, and older ones beside it.
        weights = (self._learner["gradient_booster"] | model).get("weight_drop", np.ones(n_trees))
        hessians = self._hessians_per_row()
        trees = [read_tree(model["trees"][n], weights[n], hessians[n]) for n in range(n_trees)]
        if re.search(r"\d", self._tree_parameters["interaction_constraints"]):
            raise self._refusal(HAS_INTERACTIONS)
        monotonic = self._constraints(trees)
        if link == "softmax" and monotonic.any():
            raise self._refusal("it has monotonic constraints and a score for each class")
        return TreeEnsemble(
            trees=trees,
            base_score=base_score,
            n_categories=self._n_categories,
            link=link,
            classes=np.arange(max(n_outputs, 2)) if link in ("logit", "softmax") else None,
            tree_outputs=np.array(model["tree_info"][:n_trees]) if n_outputs > 1 else None,
            monotonic=monotonic if monotonic.any() else None,
        )

    def write(self, ensemble: TreeEnsemble) -> Any:
        import xgboost

        trees, n_outputs = in_rounds(*trees_by_output(ensemble)), ensemble.n_outputs
        model = {key: value for key, value in self._tree_model.items() if key != "weight_drop"} | {
            "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(len(trees))},
            "iteration_indptr": list(range(0, len(trees) + 1, n_outputs)),
            "tree_info": [number % n_outputs for number in range(len(trees))],
            "trees": [write_tree(tree, n, self._n_categories) for n, tree in enumerate(trees)],
        }
        old, base_score = self._learner, _NEUTRAL_BASE_SCORES[ensemble.link]
        stale = ("best_iteration", "best_score", "best_ntree_limit")
        learner = old | {
            "attributes": {
                key: text for key, text in old["attributes"].items() if key not in stale
            },
            "gradient_booster": {"model": model, "name": "gbtree"},
            "learner_model_param": old["learner_model_param"] | {"base_score": base_score},
        }
        parameters = {"nthread": self._config["generic_param"]["nthread"]}
        if ensemble.monotonic is not None:
            parameters["monotone_constraints"] = f"({','.join(map(str, ensemble.monotonic))})"
        text = json.dumps(self._document | {"learner": learner}, ensure_ascii=False)
        booster = xgboost.Booster(parameters, model_file=bytearray(text.encode()))
        if self._is_booster:
            return booster
        return _estimator_with(self.estimator, booster, old["objective"]["name"])

    def predict(self, X: Any) -> Floats:
        if isinstance(X, pd.DataFrame):
            self._check_categories(X)
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(X), float)
        if not self._is_booster:
            return np.asarray(self.estimator.predict(X), float)[:, None]
        if self._learner["objective"]["name"] == "multi:softmax":  # which predicts only labels
            raw = self.estimator.inplace_predict(X, predict_type="margin")
            return predictions_from_raw(raw.astype(float), "softmax")
        values = np.asarray(self.estimator.inplace_predict(X, strict_shape=True), float)
        return np.hstack([1 - values, values]) if self._link == "logit" else values

    @property
    def feature_names(self) -> list[str] | None:
        return list(self._learner["feature_names"]) or None

    def categories(self) -> dict[int, Labels]:
        return self._names

    def encode(self, X: Any) -> Any:
        table = as_table(X)
        if isinstance(table, pd.DataFrame):
            self._check_categories(table)
            matrix = frame_as_numbers(table, self._names, np.float32)
        elif isinstance(table, np.ndarray):
            matrix = table.astype(np.float32)
        else:  # to XGBoost, a cell that a sparse matrix does not store is missing and not 0
            matrix, cells = np.full(table.shape, np.nan, np.float32), table.tocoo()
            matrix[cells.row, cells.col] = cells.data
        marker = getattr(self.estimator, "missing", np.nan)
        matrix[matrix == np.float32(marker)] = np.nan
        for feature in np.flatnonzero(self._n_categories):
            codes, unknown = matrix[:, feature], self._n_categories[feature] - 1
            matrix[:, feature] = np.where((codes < 0) | (codes > unknown), unknown, np.trunc(codes))
        return matrix

    def _check_categories(self, frame: pd.DataFrame) -> None:
        """Raise InputError for a new category, which XGBoost refuses or takes for another."""
        for feature, (name, dtype) in enumerate(frame.dtypes.items()):
            if feature in self._names and isinstance(dtype, pd.CategoricalDtype):
                for new in dtype.categories.difference(pd.Index(self._names[feature]), sort=False):
                    raise InputError(
                        f"The column {quoted(name)} has the category {quoted(new)}, which the "
                        f"{self._name} was not fitted on and XGBoost cannot predict for."
                    )

    @property
    def _booster(self) -> Any:
        return self.estimator if self._is_booster else self.estimator.get_booster()

    @cached_property
    def _document(self) -> Record:
        """The whole model, as its JSON file would hold it."""
        try:
            contents = self._booster.save_raw("json")
        except ValueError:  # both scikit-learn's NotFittedError and XGBoostError
            raise InputError(f"The {self._name} is not fitted: train it first.") from None
        return dict(json.loads(contents))

    @property
    def _learner(self) -> Record:
        return dict(self._document["learner"])

    @cached_property
    def _config(self) -> Record:
        """The training parameters, which a pickle keeps but a model file does not."""
        return dict(json.loads(self._booster.save_config())["learner"])

    @property
    def _tree_parameters(self) -> Record:
        booster = self._config["gradient_booster"]
        return dict(booster.get("gbtree", booster)["tree_train_param"])

    @cached_property
    def _tree_model(self) -> Record:
        booster = self._learner["gradient_booster"]
        if booster["name"] == "gblinear":
            raise self._refusal("it is a linear model (gblinear) and has no trees")
        if int(self._learner["learner_model_param"]["num_target"]) > 1:
            raise self._refusal("it has several outputs")
        model: Record = booster.get("gbtree", booster)["model"]  # dart may wrap it
        if not model["trees"]:
            raise InputError(f"The {self._name} has no trees: train it first.")
        if int(model["trees"][0]["tree_param"]["size_leaf_vector"]) > 1:
            raise self._refusal("its leaves hold vectors (multi_output_tree)")
        return model

    @property
    def _link(self) -> Link:
        return self._link_of(self._learner["objective"]["name"])

    @cached_property
    def _base_score(self) -> Floats:
        parameters = self._learner["learner_model_param"]
        stored = np.array(json.loads(parameters["base_score"]), np.float32).astype(float)
        stored = np.full(max(int(parameters["num_class"]), 1), stored)
        if self._link == "logit":
            return np.asarray(logit(stored))
        return np.log(stored) if self._link == "log" else stored

    def _hessians_per_row(self) -> Floats:
        """Return each tree's Hessian for one row, or NaN where that differs between rows."""
        model, objective = self._tree_model, self._learner["objective"]
        hessians = np.full(len(model["trees"]), np.nan)
        if float(objective.get("reg_loss_param", {}).get("scale_pos_weight", 1)) != 1:
            return hessians
        if objective["name"] == "reg:squarederror":
            hessians[:] = 1
        elif self._link in ("logit", "softmax"):  # in the first round, all rows have one score
            first_round = model["tree_info"][: model["iteration_indptr"][1]]
            p = predictions_from_raw(self._base_score[None], self._link)[0, first_round]
            hessians[: len(p)] = p * (1 - p) * (2 if self._link == "softmax" else 1)
        return hessians

    def _constraints(self, trees: list[Tree]) -> Ints:
        """Return each feature's monotonic constraint. XGBoost pads a short list with zeros."""
        text = self._tree_parameters["monotone_constraints"]
        given = [int(sign) for sign in re.findall(r"-?\d+", text)]
        n_features = len(self._n_categories)
        # A model file drops the constraints with the other parameters, such as the metrics.
        if not (given or self._config["metrics"]):
            return evident_constraints(trees, n_features)
        return np.array([*given, *[0] * n_features][:n_features])

    @cached_property
    def _names(self) -> dict[int, Labels]:
        """The categories that XGBoost stored, which it does for a DataFrame since version 3.1."""
        records = self._tree_model.get("cats", {}).get("enc", [])
        # Version 3.2 cuts text that is not ASCII at the wrong bytes. It predicts rightly only
        # for a column with the categories of training, in which case its own codes will do.
        garbles = self._document["version"] < [3, 4]
        return {
            feature: category_names(record)
            for feature, record in enumerate(records)
            if record["values"]
            and not (garbles and "offsets" in record and min(record["values"]) < 0)
        }

    @cached_property
    def _n_categories(self) -> Ints:
        """The number of codes of each feature, with a last one for all that no split lists.

        XGBoost tells such a code from a missing value, so it cannot be encoded as one.
        """
        counts = np.zeros(int(self._learner["learner_model_param"]["num_feature"]), np.intp)
        counts[[n for n, kind in enumerate(self._learner["feature_types"]) if kind == "c"]] = 2
        for feature, names in self._names.items():
            counts[feature] = len(names) + 1
        for record in self._tree_model["trees"]:
            for node, codes in listed_categories(record).items():
                if record["left_children"][node] >= 0:
                    feature = record["split_indices"][node]
                    counts[feature] = max(counts[feature], max(codes, default=0) + 2)
        return counts


def _estimator_with(old: Any, booster: Any, objective: str) -> Any:
    """Return a copy of a scikit-learn estimator with a new booster, and no record of training."""
    new = copy(old)
    vars(new).pop("evals_result_", None)
    # `set_params` hands every parameter to the booster again, so none may contradict it.
    outdated = ["_Booster", "base_score", "booster", "num_parallel_tree"]
    vars(new).update(
        dict.fromkeys([*outdated, "callbacks", "early_stopping_rounds", "eval_metric"])
    )
    new.objective, new.n_estimators = objective, booster.num_boosted_rounds()
    new = deepcopy(new)
    new._Booster = booster
    return new
