"""Decide whether an `Ensemble` can be written as scikit-learn and as ONNX, and convert it."""

from ensviz._utils.errors import InputError
from ensviz.model import TreeEnsemble
from ensviz.model.ensemble import Ensemble
from ensviz.model.tree import Tree

ONLY_CART = "Only an ensemble of CART trees can be written as scikit-learn or as ONNX."


def can_ship(ensemble: Ensemble) -> bool:
    """Return whether an ensemble can be written as scikit-learn and as ONNX."""
    are_cart = all(isinstance(each, Tree) and each.is_binary for each in ensemble.voters)
    return are_cart and ensemble.schema.encoding == "indicators"


def exportable_trees(ensemble: Ensemble) -> TreeEnsemble:
    """Convert an ensemble for a writer. Raise InputError if its members are not CART trees."""
    if not can_ship(ensemble):
        raise InputError(native_categories_refusal(ensemble) or ONLY_CART)
    return ensemble.to_tree_ensemble()


def native_categories_refusal(ensemble: Ensemble) -> str:
    """Say why an ensemble of trees with native categories cannot be written, or return ""."""
    member = getattr(ensemble.voters[0], "estimator", None)
    if getattr(member, "is_categorical_", None) is None:
        return ""
    return (
        "A pruned forest that was fitted with categorical_features cannot be written to a file by "
        "ensviz: in Python, fit a PrunedEnsembleClassifier on it and pickle that."
    )
