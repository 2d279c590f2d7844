"""`DiverseSelector`: `select` around a scikit-learn model."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from divsel.api.selecting import run
from divsel.cleaning.steps import clean
from divsel.data import inputs, leaks
from divsel.data.options import DEFAULTS, Options, takes_options
from divsel.data.outcomes import Outcomes, are_by_column, outcome_vectors
from divsel.data.rows import Data
from divsel.learn.features import Features, stack, stacked, to_learn_from
from divsel.learn.model_learner import ModelLearner
from divsel.learn.models import is_classifier, is_frozen, ranking
from divsel.learn.training_rows import Training
from divsel.results.selection import Selection
from divsel.support.errors import InputError, optional

if TYPE_CHECKING:
    from sklearn import base
else:
    base = optional("sklearn.base", "scikit-learn", "learn")


class DiverseSelector(base.BaseEstimator):
    """Train a model, calibrate it on other rows, and select among new ones.

    Parameters
    ----------
    estimator
        A scikit-learn regressor, classifier or pipeline; with `prefit`, anything with ``predict``.
        A classifier ranks by its chance of a good class. With none, `screen` uses divsel's own
        learner, which takes SMILES or a table of features.
    objective, fdr
        As in `select`. With neither `fdr` nor `size`, `fdr` is 0.1.
    prefit : bool
        The estimator is already fitted, and not on the calibration rows. A frozen one always is.
    good_value : optional
        The good class, or a list of them, where the outcomes are labels other than 0 and 1.
    **options
        As in `select`.

    Attributes
    ----------
    estimator_
        The fitted model.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> x = np.random.default_rng(0).normal(size=(300, 1))
    >>> selector = DiverseSelector(LinearRegression(), fdr=0.1, good_above=0)
    >>> selector = selector.fit(x[:100], x[:100, 0]).conformalize(x[100:200], x[100:200, 0])
    >>> selector.select(x[200:]).status
    'optimal'
    """

    @takes_options(Options)
    def __init__(
        self,
        estimator: Any = None,
        objective: Any = None,
        fdr: float | None = None,
        prefit: bool = False,
        *,
        good_value: Any = None,
        **options: Any,
    ) -> None:
        if unknown := options.keys() - DEFAULTS.keys():
            raise TypeError(f"DiverseSelector has no option {min(unknown)!r}")
        own = {"estimator": estimator, "prefit": prefit, "good_value": good_value}
        self.__dict__.update(DEFAULTS | options | own, objective=objective, fdr=fdr)

    if TYPE_CHECKING:  # scikit-learn finds the parameters in the signature above

        def __getattr__(self, name: str) -> Any: ...

    def __sklearn_clone__(self) -> Self:
        """A prefit model stays fitted, and need not be scikit-learn's."""
        given = self.get_params(deep=False)
        kept = {"estimator": self.estimator} if self.prefit else {}
        return type(self)(**{k: base.clone(v, safe=False) for k, v in given.items()} | kept)

    def set_params(self, **params: Any) -> Self:
        """Change parameters. A change of the estimator drops the model that `fit` trained."""
        if any(name == "prefit" or name.startswith("estimator") for name in params):
            self.__dict__.pop("_training", None)
        return super().set_params(**params)

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """Train a copy of the estimator. Any earlier calibration is dropped."""
        if self.prefit:
            raise InputError("with prefit=True the model is already fitted: call conformalize")
        if not hasattr(self.estimator, "fit"):
            raise InputError(
                "the estimator has no fit method: if it is fitted, pass prefit=True; with no "
                "estimator, call screen"
            )
        self._options()
        inputs.row_labels(X=X, y=y)
        for name, values in (("X", X), ("y", y)):
            inputs.refuse_masked(values, name)
        # A classifier cannot learn numbers or gaps, nor a regressor labels. Both can learn what
        # is good.
        if is_classifier(self.estimator):
            self._knows_goodness = self._has_threshold or self.missing is not None
        else:
            self._knows_goodness = self.good_value is not None
        model = base.clone(self.estimator, safe=False)
        target, known = self._target(y)
        if known is None:
            model.fit(X, target, **fit_params)
        else:  # as in scikit-learn, a parameter with an entry for each row is cut with the rows
            take = optional("sklearn.utils", "scikit-learn", "learn")._safe_indexing  # it is public
            by_row = [name for name, given in fit_params.items() if _has_rows(given, len(target))]
            cut = {name: take(fit_params[name], known) for name in by_row}
            model.fit(take(X, known), target[known], **fit_params | cut)
        self.estimator_, self._training = model, Training.of(X, self._vectors(y)[0])
        self.__dict__.pop("_calibration", None)
        return self

    def _target(self, y: Any) -> tuple[Any, np.ndarray | None]:
        """What to learn of each row; and the rows to train on, unless that is all of them."""
        if not (self._has_threshold or self._knows_goodness or self.missing):
            return y, None
        outcomes = self._outcomes(y, "y")
        if self.missing is None:
            with inputs.naming("y", inputs.row_labels(y=y)):
                outcomes.refuse_missing()
        learns_labels = self._knows_goodness or not self._has_threshold
        target = outcomes.good if learns_labels else self._sign() * outcomes.quality
        return target, np.flatnonzero(~outcomes.missing) if self.missing == "drop" else None

    @property
    def _is_prefit(self) -> bool:
        return self.prefit or is_frozen(self.estimator)

    @property
    def _has_threshold(self) -> bool:
        return self.good_above is not None or self.good_below is not None

    def _sign(self) -> int:
        """What turns a quality back into an outcome as the user gave it."""
        return -1 if self.good_above is None and self.good_below is not None else 1

    def _vectors(self, y: Any) -> list[Any]:
        return outcome_vectors(y, self.good_above, self.good_below)

    def conformalize(self, X: Any, y: Any, z: Any = None) -> Self:
        """Calibrate on rows that the model has not seen. `z` defaults to `X`.

        The rows are kept, and predicted beside the candidates, so one model always serves both.
        """
        self._options()
        self.estimator_ = self._model()
        inputs.row_labels(X=X, y=y, z=z)
        self._check_outcomes(y)
        if "_training" in vars(self):
            self._training.refuse_reuse(X, self._vectors(y)[0])
        self._calibration = copy.deepcopy((X, y, z))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """What the rows are ranked by: the prediction, or a classifier's score for a good class."""
        return self._ranked_by(X, inputs.row_labels(X=X)).to_numpy()

    def select(self, X: Any, z: Any = None) -> Selection:
        """Select among new rows. `z` defaults to `X`. A data frame's index gives the IDs."""
        if "_calibration" not in vars(self):
            raise InputError("call conformalize first, on rows that the model has not seen")
        (X_cal, y, z_cal), options = self._calibration, self._options()
        if (z_cal is None) != (z is None) and (self.objective is not None or self.constraints):
            raise InputError("pass z to both conformalize and select, or to neither")
        self.estimator_ = self._model()
        features = stacked(X_cal, X)
        predicted = self._ranked_by(X_cal, inputs.row_labels(X=X_cal, y=y, z=z_cal))
        data = Data.of(
            predicted,
            y if self.good_value is None else self._goodness(y, "y").set_axis(predicted.index),
            self._ranked_by(X, inputs.row_labels(X=X, z=z)),
            X_cal if z_cal is None else z_cal,
            X if z is None else z,
            options,
            features,
        )
        if "_training" in vars(self) and (seen := self._training.seen_in(data)).any():
            data = data.leaving_out(seen, "the model was trained on it")
        return run(clean(data, options), options)

    def screen(self, X: Any, y: Any, X_new: Any, z: Any = None, z_new: Any = None) -> Selection:
        """Select among `X_new`, and learn from all the measured rows on the way.

        This takes the place of `fit`, `conformalize` and `select`, and usually finds more. The
        estimator is trained afresh at each stage, and is itself left as it was.

        Parameters
        ----------
        X, y
            All the measured rows, and their outcomes.
        X_new
            The candidates. A data frame's index gives the IDs.
        z, z_new : optional
            What the objective and the constraints read. By default, `X` and `X_new`.
        """
        if self.prefit or not (self.estimator is None or hasattr(self.estimator, "fit")):
            raise InputError("screen trains the model, so it needs a fit method and prefit=False")
        if (z is None) != (z_new is None):
            raise InputError("pass both z and z_new, or neither")
        options, labels = self._options(), inputs.row_labels(X=X, y=y, z=z)
        labels_new = inputs.row_labels(X_new=X_new, z_new=z_new)
        self._check_outcomes(y)
        if self.good_value is not None:
            y = pd.Series(self._goodness(y, "y").to_numpy(), labels, name=getattr(y, "name", None))
        features = stack(X, X_new)
        for vector in self._vectors(y):
            features = leaks.without_outcomes(Features(), features, X, vector)
        tables = (X, X_new) if z is None else (z, z_new)
        data = Data.of(None, y, None, *tables, options, features)
        labels = data.labels[0] if labels is None else labels
        labels_new = data.labels[1] if labels_new is None else labels_new
        data = replace(data, labels=(labels, labels_new))
        if self.estimator is None:
            with data.naming(np.arange(data.n + data.m), ("X", "X_new")):
                data = replace(data, features=to_learn_from(features))
            return run(clean(data, options), options)
        leaks.refuse_measured_only(features, data.n)
        learner = ModelLearner(self.estimator, options.seed, self._sign())
        return run(clean(data, options), options, learner)

    def _options(self) -> Options:
        given = {name: getattr(self, name) for name in DEFAULTS}
        if self.fdr is None and self.size is None:
            given["fdr"] = 0.1
        if is_classifier(self.estimator):
            if self.best == "low":
                raise InputError(
                    "a classifier ranks by its chance of a good class, so best='low' has no "
                    "meaning: leave it out, and name the good class with good_value"
                )
            given["best"] = "high"
        elif (
            not self._is_prefit and self.good_above is not None
        ):  # it learns a quality, or the outcome
            given["best"] = self.best or "high"
        return Options.of(**given)

    def _check_outcomes(self, y: Any) -> None:
        if not self._outcomes(y, "y").good.any() and self.good_value is not None:
            raise InputError(f"good_value={self.good_value!r} never occurs in y")

    def _outcomes(self, y: Any, name: str) -> Outcomes:
        if self.good_value is not None:
            y = self._goodness(y, name)
        if not self._has_threshold and pd.api.types.infer_dtype(inputs.vector(y, name)) == "string":
            raise InputError(f"{name} is text: say which class is good with good_value")
        return Outcomes.of(y, name, inputs.row_labels(y=y), self.good_above, self.good_below)

    def _goodness(self, y: Any, name: str) -> pd.Series:
        """1 for a label that is a `good_value`, 0 for any other, and NaN for a gap."""
        if self._has_threshold:
            raise InputError("give good_value or a threshold, not both")
        labels = inputs.row_labels(y=y)
        with inputs.naming(name, labels):
            values = inputs.vector(y, name).astype(object)
        is_gap = pd.isna(values)
        values[is_gap] = None
        listed = (
            self.good_value if pd.api.types.is_list_like(self.good_value) else [self.good_value]
        )
        good = np.any([values == value for value in listed], axis=0)
        return pd.Series(np.where(is_gap, np.nan, good), labels, name=getattr(y, "name", None))

    def _model(self) -> Any:
        if not self._is_prefit and "_training" not in vars(self):
            raise InputError("call fit first, or pass prefit=True for a model that is fitted")
        return self.estimator if self._is_prefit else self.estimator_

    def _ranked_by(self, X: Any, labels: pd.Index | None) -> pd.Series:
        model = self._model()
        with inputs.naming("the prediction", labels):
            good_classes = self._good_classes(model) if is_classifier(model) else None
            return pd.Series(ranking(model, X, good_classes), labels)

    def _good_classes(self, model: Any) -> np.ndarray:
        """Which of a classifier's classes are good."""
        classes = np.asarray(model.classes_)
        is_yes_or_no = classes.dtype.kind in "biuf" and np.isin(classes, [0, 1]).all()
        if not self._is_prefit:
            knows_goodness = self._knows_goodness
        elif self.good_value is None and is_yes_or_no and "_calibration" in vars(self):
            # If the outcomes are not its classes, it learned whether they pass the threshold.
            y = self._calibration[1]
            knows_goodness = are_by_column(self.good_above, self.good_below) or not (
                pd.Series(inputs.vector(y, "y")).dropna().isin([0, 1]).all()
            )
        else:
            knows_goodness = self.good_value is None and classes.dtype == bool
        if knows_goodness:
            good = classes.astype(bool)
        else:
            good = self._outcomes(classes, "the model's list of classes").good
        if not good.any():
            raise InputError("the model knows no good class: train it on rows of both kinds")
        return good


def _has_rows(value: Any, n_rows: int) -> bool:
    shape = (len(value),) if isinstance(value, list) else getattr(value, "shape", ())
    return tuple(shape[:1]) == (n_rows,)
