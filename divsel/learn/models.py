"""A fitted model's ranking of rows, by scikit-learn's conventions."""

from itertools import combinations
from typing import Any

import numpy as np

from divsel.data import attributes, inputs
from divsel.learn.learner import without_noise


def is_classifier(model: Any) -> bool:
    """scikit-learn's own test misses a class that lists its mixin last, and all others' models."""
    core = _core(model)
    if any(kind.__name__ == "ClassifierMixin" for kind in type(core).__mro__):
        return True
    if hasattr(core, "classes_") or getattr(core, "_estimator_type", None) == "classifier":
        return not any(kind.__name__ == "RegressorMixin" for kind in type(core).__mro__)
    return (
        hasattr(core, "__sklearn_tags__") and core.__sklearn_tags__().estimator_type == "classifier"
    )


def is_frozen(model: Any) -> bool:
    """Whether it keeps what it has learned when it is cloned, as a FrozenEstimator does."""
    if isinstance(model, type) or not hasattr(model, "__sklearn_clone__"):
        return False
    return model.__sklearn_clone__() is model


def has_frozen_part(value: Any) -> bool:
    """Whether a model is frozen, or holds one in a pipeline, an ensemble or a grid of settings."""
    if is_frozen(value):
        return True
    if hasattr(value, "get_params") and not isinstance(value, type):
        value = value.get_params(deep=False)
    if isinstance(value, dict):
        value = list(value.values())
    return isinstance(value, list | tuple) and any(map(has_frozen_part, value))


def _core(model: Any) -> Any:
    """The model that predicts, inside any pipelines, searches and frozen wrappers."""
    if hasattr(model, "steps") and isinstance(model.steps, list):
        return _core(model.steps[-1][1])
    if hasattr(model, "refit") or type(model).__name__ == "FrozenEstimator":
        inner = getattr(model, "best_estimator_", None), getattr(model, "estimator", None)
        return next((_core(found) for found in inner if found is not None), model)
    return model


def ranking(model: Any, X: Any, good_classes: np.ndarray | None) -> np.ndarray:
    """The predictions or, for a classifier, its summed scores of the classes that a mask marks."""
    inputs.refuse_masked(X, "X")
    if not inputs.length(X, "X"):
        return np.empty(0)
    if good_classes is None:
        raw = inputs.vector(model.predict(X), "the prediction")[:, None]
    else:
        raw = _class_scores(model, X)[:, good_classes]
    return without_noise(attributes.numeric_matrix(raw)).sum(axis=1)


def _class_scores(model: Any, X: Any) -> np.ndarray:
    """A column for each class."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    if not hasattr(model, "decision_function"):
        return np.asarray(model.predict(X))[:, None] == np.asarray(model.classes_)
    margins = np.asarray(model.decision_function(X))
    if margins.ndim == 1:
        return np.column_stack([-margins, margins])
    core = getattr(_core(model), "estimator_", _core(model))  # as in RFE
    by_pairs = getattr(core, "decision_function_shape", None) == "ovo"
    if not by_pairs and margins.shape[1] == len(model.classes_):
        return margins
    # A column for each pair of classes, positive where the first of the two wins.
    scores = np.zeros((len(margins), len(model.classes_)))
    for (first, second), margin in zip(combinations(range(scores.shape[1]), 2), margins.T):
        scores[:, first] += margin
        scores[:, second] -= margin
    return scores
