"""Read and write LightGBM's estimators and boosters."""

import re
from copy import copy, deepcopy
from typing import Any

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError
from ensviz._utils.lazy import cached_property
from ensviz.formats.boosters.base import HAS_INTERACTIONS, BoosterFormat, frame_as_numbers
from ensviz.formats.boosters.lightgbm_text import (
    NAN_IS_MISSING,
    ZERO_IS_MISSING,
    ModelText,
    features_with,
    read_tree,
    write_tree,
)
from ensviz.formats.boosters.rounds import in_rounds, trees_by_output
from ensviz.model import TreeEnsemble
from ensviz.model.links import Link
from ensviz.tables.schema.inputs import as_dense, as_table

_LINKS: dict[str, Link] = {
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile"], "identity"),
    "mape": "identity",
    **dict.fromkeys(["poisson", "gamma", "tweedie"], "log"),
    **dict.fromkeys(["binary", "cross_entropy"], "logit"),
    "multiclass": "softmax",
}
_REFUSALS = {
    "custom": "it has a custom objective",
    "lambdarank": "it is a ranking model",
    "rank_xendcg": "it is a ranking model",
    "multiclassova": "it is a one-vs-all model, whose probabilities do not add up to 1",
}
_ZERO = float(np.float32(1e-35))  # LightGBM reads anything that is no larger than this as 0


class LightGBMFormat(BoosterFormat):
    """An LGBMClassifier, an LGBMRegressor or a LightGBM Booster."""

    supported = ("LightGBM",)
    library, estimator_class = "LightGBM", "LGBMModel"
    links, refusals = _LINKS, _REFUSALS

    def read(self) -> TreeEnsemble:
        text, link = self._text, self._link
        n_outputs = int(text.header["num_tree_per_iteration"])
        scale = self._sigmoid
        if "average_output" in text.header:  # the random forest mode
            scale /= len(text.trees) // n_outputs
        n_categories = np.zeros(int(text.header["max_feature_idx"]) + 1, np.intp)
        n_categories[list(self._codes)] = [len(codes) for codes in self._codes.values()]
        if self._zero_is_missing & features_with(text.trees, NAN_IS_MISSING):
            raise self._refusal("only some of its trees were trained with zero_as_missing")
        if re.search(r"\d", text.parameters.get("interaction_constraints", "")):
            raise self._refusal(HAS_INTERACTIONS)
        monotonic = np.array(text.header.get("monotone_constraints", "").split(), np.intp)
        if link == "softmax" and monotonic.any():
            raise self._refusal("it has monotonic constraints and a score for each class")
        classes = np.arange(max(n_outputs, 2)) if link in ("logit", "softmax") else None
        has_counts = _counts_all_rows_alike(text.parameters)
        return TreeEnsemble(
            trees=[read_tree(tree, self._codes, scale, has_counts) for tree in text.trees],
            base_score=np.zeros(n_outputs),
            n_categories=n_categories,
            link=link,
            classes=getattr(self.estimator, "classes_", classes),
            tree_outputs=np.arange(len(text.trees)) % n_outputs if n_outputs > 1 else None,
            monotonic=monotonic if monotonic.any() else None,
            dtype=np.float64,
        )

    def write(self, ensemble: TreeEnsemble) -> Any:
        import lightgbm

        old = self._text
        trees = in_rounds(*trees_by_output(ensemble))
        header = {key: old.header[key] for key in old.header if key != "average_output"}
        # The ranges of numeric features are only for display.
        header["feature_infos"] = " ".join(
            ":".join(map(str, [-1, *self._codes[feature]])) if feature in self._codes else "none"
            for feature in range(ensemble.n_features)
        )
        parameters = {"objective": self._objective[0]}
        if ensemble.n_outputs > 1:
            parameters["num_class"] = str(ensemble.n_outputs)
        if ensemble.monotonic is not None:
            parameters["monotone_constraints"] = ",".join(map(str, ensemble.monotonic))
        blocks = [
            write_tree(tree, self._codes, self._sigmoid, self._zero_is_missing) for tree in trees
        ]
        text = ModelText(header, blocks, parameters, old.pandas_categorical)
        booster = lightgbm.Booster(model_str=str(text))
        booster.pandas_categorical = deepcopy(self._booster.pandas_categorical)
        return booster if self._is_booster else _estimator_with(self.estimator, booster)

    def predict(self, X: Any) -> Floats:
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(X))
        values = np.asarray(self.estimator.predict(X))
        values = values.reshape(len(values), -1)
        return np.hstack([1 - values, values]) if self._link == "logit" else values

    @property
    def feature_names(self) -> list[str] | None:
        names = list(self._booster.feature_name())
        return None if names == [f"Column_{number}" for number in range(len(names))] else names

    def categories(self) -> dict[int, Labels]:
        return self._codes | {
            feature: pd.Index(values).to_numpy() for feature, values in self._pandas_values.items()
        }

    def encode(self, X: Any) -> Any:
        table = as_table(X)
        if isinstance(table, pd.DataFrame):
            table = frame_as_numbers(table, self._stored_categories(table), np.float64)
        elif table.dtype.kind in "iub" and isinstance(table, np.ndarray):
            table = table.astype(np.float32)  # as LightGBM does, which rounds large integers
        if not (isinstance(table, np.ndarray) or self._codes or self._zero_is_missing):
            return table.astype(np.float64, copy=False)  # a sparse matrix can stay sparse
        matrix = np.array(as_dense(table), np.float64)
        matrix[(matrix >= -_ZERO) & (matrix <= _ZERO)] = 0
        for feature in self._zero_is_missing:
            matrix[matrix[:, feature] == 0, feature] = np.nan
        for feature, codes in self._codes.items():
            positions = pd.Index(codes, float).get_indexer(pd.Index(np.trunc(matrix[:, feature])))
            matrix[:, feature] = np.where(positions < 0, np.nan, positions)
        return matrix

    def _stored_categories(self, frame: pd.DataFrame) -> dict[int, list[Any]]:
        """Pair the frame's columns of dtype category, in order, with the model's lists."""
        is_category = [isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes]
        features, stored = np.flatnonzero(is_category).tolist(), self._booster.pandas_categorical
        if stored is None:  # fitted on an array, so LightGBM takes the column's own codes
            return {}
        if len(features) != len(stored):
            raise InputError(
                f"The {self._name} needs {len(stored)} of its columns to have pandas' category "
                f"dtype, as in training, but {len(features)} of these do."
            )
        return dict(zip(features, stored, strict=True))

    @property
    def _booster(self) -> Any:
        if self._is_booster:
            return self.estimator
        if not self.estimator.__sklearn_is_fitted__():
            raise InputError(f"The {self._name} is not fitted: call its fit first.")
        return self.estimator.booster_

    @cached_property
    def _text(self) -> ModelText:
        """The model up to its best iteration, which is also where `predict` stops."""
        text = ModelText.parse(self._booster.model_to_string())
        if not text.trees:
            raise InputError(f"The {self._name} has no trees: train it first.")
        if any(tree.get("is_linear") == "1" for tree in text.trees):
            raise self._refusal("its leaves are linear models (linear_tree)")
        return text

    @property
    def _objective(self) -> list[str]:
        """The objective's name, and then its options."""
        return self._text.header.get("objective", "custom").split()

    @property
    def _sigmoid(self) -> float:
        """The factor between a binary model's raw score and its log-odds."""
        return float(dict(word.partition(":")[::2] for word in self._objective).get("sigmoid", 1))

    @property
    def _link(self) -> Link:
        name, *options = self._objective
        if "sqrt" in options:
            raise self._refusal("it predicts the square of its score (reg_sqrt)")
        return self._link_of(name)

    @cached_property
    def _zero_is_missing(self) -> set[int]:
        return features_with(self._text.trees, ZERO_IS_MISSING)

    @cached_property
    def _seen_codes(self) -> dict[int, Ints]:
        """The codes that each categorical feature had in training, but for the rarest."""
        # A constant feature is described as "none", so only the parameters tell its kind.
        declared = self._text.parameters.get("categorical_feature", "").split(",")
        return {
            # The code -1 stands for missing values.
            feature: np.unique([int(code) for code in re.findall(r"(?<![-\d])\d+", info)] or [0])
            for feature, info in enumerate(self._text.header["feature_infos"].split())
            if not info.startswith("[") and (info != "none" or str(feature) in declared)
        }

    @cached_property
    def _pandas_values(self) -> dict[int, list[Any]]:
        """The categories of each feature that was a column of dtype category.

        LightGBM does not record which columns those were. They are known where its lists fit the
        categorical features one for one, which they do not if a column's categories are ordered.
        """
        stored, seen = self._booster.pandas_categorical or [], self._seen_codes
        if len(stored) != len(seen):
            return {}
        values = dict(zip(seen, stored, strict=True))
        return values if all(seen[each].max() < len(values[each]) for each in seen) else {}

    @cached_property
    def _codes(self) -> dict[int, Ints]:
        """LightGBM's codes for each categorical feature, in the order of our own codes."""
        return self._seen_codes | {
            feature: np.arange(len(values)) for feature, values in self._pandas_values.items()
        }


def _counts_all_rows_alike(parameters: dict[str, str]) -> bool:
    """Tell whether every training row had the same chance to be counted in a tree's nodes."""
    is_goss = "goss" in (parameters.get("boosting"), parameters.get("data_sample_strategy"))
    by_class = {parameters.get(f"{side}_bagging_fraction") for side in ("pos", "neg")}
    return not is_goss and len(by_class) == 1


def _estimator_with(old: Any, booster: Any) -> Any:
    """Return a copy of a scikit-learn estimator with a new booster, and no record of training."""
    new = copy(old)
    new._Booster, new._evals_result, new._best_score, new._best_iteration = None, {}, {}, 0
    new = deepcopy(new)
    new._Booster = booster
    changed = {"boosting_type": "gbdt", "n_estimators": booster.current_iteration()}
    vars(new).update(changed)
    # `get_params` prefers whatever `set_params` has put here.
    new._other_params = {
        key: value for key, value in new._other_params.items() if key not in changed
    }
    return new
