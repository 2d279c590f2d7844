"""A scikit-learn estimator as a learner for the screen."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from divsel.data import attributes
from divsel.data.attributes import Block
from divsel.data.molecules import Molecules
from divsel.data.outcomes import Outcomes
from divsel.learn.learner import Prediction
from divsel.learn.models import has_frozen_part, is_classifier, ranking
from divsel.support.errors import InputError, optional

FOLDS = 4


@dataclass(frozen=True)
class ModelLearner:
    """A classifier learns what is good. A regressor learns the outcomes as the user gave them."""

    estimator: Any
    seed: int
    sign: float  # −1 if low outcomes are good

    def __post_init__(self) -> None:
        ways = ("predict", "predict_proba", "decision_function")
        can_predict = any(hasattr(self.estimator, way) for way in ways)
        if isinstance(self.estimator, type) or not (hasattr(self.estimator, "fit") and can_predict):
            raise InputError(
                "the estimator must be a model with the methods fit and predict, such as Ridge(), "
                f"and is {self.estimator!r}"
            )
        if has_frozen_part(self.estimator):
            raise InputError(
                "the screen trains the model afresh, and a frozen one keeps what it has learned, "
                "as with prefit=True. If it never saw these rows, pass its predictions instead, "
                "or call DiverseSelector's conformalize and select"
            )

    def prepare(self, features: Block, sets_scale: Any = slice(None)) -> Block:
        """The estimator does its own scaling. Of molecules, it reads their Morgan counts."""
        return features.counts.toarray() if isinstance(features, Molecules) else features

    def predict(
        self, known: Block, outcomes: Outcomes, new: Block, hidden_bad: int, held_out: bool
    ) -> Prediction:
        """See `Learner`. Held-out predictions come from folds."""
        try:
            return self._predict(known, outcomes, new, held_out)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(
                f"the estimator failed when it had {len(outcomes)} measured rows to learn from "
                f"({error}). The screen starts with a fifth of them"
            ) from error

    def _predict(self, known: Block, outcomes: Outcomes, new: Block, held_out: bool) -> Prediction:
        if not held_out:
            return Prediction(self._fit_and_predict(known, outcomes, [new])[0])
        # Good and bad rows take turns, so that each fold has both.
        fold = np.argsort(np.argsort(outcomes.good, kind="stable")) % FOLDS
        own, total = np.zeros(len(fold)), np.zeros(new.shape[0])
        for number in range(FOLDS):
            used, out = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
            tables = [new, attributes.take(known, out)]
            found = self._fit_and_predict(attributes.take(known, used), outcomes.take(used), tables)
            total, own[out] = total + found[0], found[1]
        return Prediction(total / FOLDS, own)

    def _fit_and_predict(
        self, known: Block, outcomes: Outcomes, tables: list[Block]
    ) -> list[np.ndarray]:
        model = optional("sklearn.base", "scikit-learn", "learn").clone(self.estimator, safe=False)
        if hasattr(model, "get_params"):  # the same call must give the same result
            settings = model.get_params()
            unseeded = [k for k in settings if "random_state" in k and settings[k] is None]
            model.set_params(**dict.fromkeys(unseeded, self.seed % 2**32))
        if not is_classifier(model):
            model.fit(known, self.sign * outcomes.quality)
            return [self.sign * ranking(model, table, None) for table in tables]
        if outcomes.good.all() or not outcomes.good.any():  # there is nothing to tell apart yet
            return [np.zeros(table.shape[0]) for table in tables]
        model.fit(known, outcomes.good.astype(np.int64))
        return [ranking(model, table, np.asarray(model.classes_) == 1) for table in tables]
