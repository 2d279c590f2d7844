"""`DiverseSelector`: `select` around a scikit-learn model."""

import copy
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from divsel_solvers import Solver

from . import attributes, inputs
from .errors import InputError, optional, refuse_rows
from .result import Selection
from .selection import select, with_defaults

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
        A classifier ranks by its chance of a good class.
    objective, fdr
        As in `select`.
    prefit : bool
        The estimator is already fitted, and not on the calibration rows.
    good_value : optional
        The good class, or a list of them, where the outcomes are labels other than 0 and 1.
    good_above, good_below, best, min_size, max_size, constraints, order, forecast, rewards, \
draws, size_bonus, solver, presolve, time_limit, seed, n_jobs, progress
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

    def __init__(
        self,
        estimator: Any,
        objective: Any = None,
        fdr: float = 0.1,
        prefit: bool = False,
        *,
        good_value: Any = None,
        good_above: float | None = None,
        good_below: float | None = None,
        best: str | None = None,
        min_size: int | None = None,
        max_size: int | None = None,
        constraints: Sequence[Any] = (),
        order: str = "prediction",
        forecast: str = "informed",
        rewards: str = "fast",
        draws: int | None = None,
        size_bonus: float = 0.01,
        solver: str | Solver = "highs",
        presolve: bool = True,
        time_limit: float | None = 30.0,
        seed: int = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.__dict__.update({k: v for k, v in locals().items() if k != "self"})

    if TYPE_CHECKING:  # scikit-learn finds the parameters in the signature above

        def __getattr__(self, name: str) -> Any: ...

    def __sklearn_clone__(self) -> Self:
        """A prefit model stays fitted, and need not be scikit-learn's."""
        given = self.get_params(deep=False)
        kept = {"estimator": self.estimator} if self.prefit else {}
        return type(self)(**{k: base.clone(v, safe=False) for k, v in given.items()} | kept)

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        """Train a copy of the estimator. Any earlier calibration is dropped."""
        if self.prefit:
            raise InputError("with prefit=True the model is already fitted: call conformalize")
        if not hasattr(self.estimator, "fit"):
            raise InputError("the estimator has no fit method: if it is fitted, pass prefit=True")
        self._options()
        inputs.row_labels(X=X, y=y)
        has_threshold = self.good_above is not None or self.good_below is not None
        # A classifier cannot learn numbers, nor a regressor labels. Both can learn what is good.
        on_goodness = (
            has_threshold if _is_classifier(self.estimator) else self.good_value is not None
        )
        model = base.clone(self.estimator, safe=False)
        model.fit(X, self._good(y, "y") if on_goodness else y, **fit_params)
        self.estimator_, self._trained_on = model, _row_hashes(X, y)
        self.__dict__.pop("_calibration", None)
        return self

    def conformalize(self, X: Any, y: Any, z: Any = None) -> Self:
        """Calibrate on rows that the model has not seen. `z` defaults to `X`."""
        self._options()
        self.estimator_ = self._model()
        labels = inputs.row_labels(X=X, y=y, z=z)
        if not self.prefit:
            _refuse_training_rows(self._trained_on, _row_hashes(X, y))
        if not self._good(y, "y").any() and self.good_value is not None:
            raise InputError(f"good_value={self.good_value!r} never occurs in y")
        given = {"y": y, "z": X if z is None else z, "without_z": z is None}
        self._calibration = copy.deepcopy(given) | {"raw": self._raw_predictions(X, labels)}
        return self

    def predict(self, X: Any) -> np.ndarray:
        """What the rows are ranked by: the prediction, or a classifier's score for a good class."""
        return self._ranked_by(self._raw_predictions(X, inputs.row_labels(X=X))).to_numpy()

    def select(self, X: Any, z: Any = None) -> Selection:
        """Select among new rows. `z` defaults to `X`. A data frame's index gives the IDs."""
        if "_calibration" not in vars(self):
            raise InputError("call conformalize first, on rows that the model has not seen")
        known, options = self._calibration, self._options()
        if known["without_z"] != (z is None) and (self.objective is not None or self.constraints):
            raise InputError("pass z to both conformalize and select, or to neither")
        if _is_classifier(self.estimator_):
            options["best"] = "high"
        name = getattr(known["y"], "name", None)
        return select(
            self._ranked_by(known["raw"]),
            pd.Series(self._good(known["y"], "y"), known["raw"].index, name=name),
            self._ranked_by(self._raw_predictions(X, inputs.row_labels(X=X, z=z))),
            z_cal=known["z"],
            z_new=X if z is None else z,
            **options,
        )

    def _options(self) -> dict[str, Any]:
        """The options for `select`, which gets its outcomes as booleans."""
        own = ("estimator", "prefit", "good_value")
        given = {k: v for k, v in self.get_params(deep=False).items() if k not in own}
        return given | {"best": with_defaults(**given).best, "good_above": None, "good_below": None}

    def _good(self, y: Any, name: str) -> np.ndarray:
        labels = inputs.row_labels(y=y)
        if self.good_value is None:
            if pd.api.types.infer_dtype(inputs.vector(y, name)) == "string":
                raise InputError(f"{name} is text: say which class is good with good_value")
            return inputs.good_rows(y, name, labels, self.good_above, self.good_below)
        if self.good_above is not None or self.good_below is not None:
            raise InputError("give good_value or a threshold, not both")
        with inputs.naming(name, labels):
            values = inputs.vector(y, name).astype(object)
            refuse_rows(pd.isna(values), "a missing value", "drop or fill it")
        listed = (
            self.good_value if pd.api.types.is_list_like(self.good_value) else [self.good_value]
        )
        return np.any([values == value for value in listed], axis=0)

    def _raw_predictions(self, X: Any, labels: pd.Index | None) -> pd.DataFrame:
        """A column for each class of a classifier, or else the one prediction."""
        model, n_rows = self._model(), inputs.length(X, "X")
        if not _is_classifier(model):
            raw = inputs.vector(model.predict(X) if n_rows else [], "the prediction")[:, None]
        elif not n_rows:
            raw = np.empty((0, len(model.classes_)))
        elif hasattr(model, "predict_proba"):
            raw = np.asarray(model.predict_proba(X))
        elif hasattr(model, "decision_function"):
            raw = np.asarray(model.decision_function(X))
            raw = np.column_stack([-raw, raw]) if raw.ndim == 1 else raw
        else:
            raw = np.asarray(model.predict(X))[:, None] == np.asarray(model.classes_)
        with inputs.naming("the prediction", labels):
            return pd.DataFrame(_without_noise(attributes.numeric_matrix(raw)), labels)

    def _model(self) -> Any:
        if not self.prefit and "_trained_on" not in vars(self):
            raise InputError("call fit first, or pass prefit=True for a model that is fitted")
        return self.estimator if self.prefit else self.estimator_

    def _ranked_by(self, raw: pd.DataFrame) -> pd.Series:
        if not _is_classifier(self._model()):
            return raw.iloc[:, 0].rename(None)
        classes = np.asarray(self._model().classes_)
        if classes.dtype != bool or self.good_value is not None:
            classes = self._good(classes, "the model's list of classes")
        if not classes.any():
            raise InputError("the model knows no good class: train it on rows of both kinds")
        return raw.loc[:, classes].sum(axis=1)


def _is_classifier(model: Any) -> bool:
    if isinstance(model, base.BaseEstimator):
        return bool(base.is_classifier(model))
    return hasattr(model, "classes_")


def _without_noise(predictions: np.ndarray) -> np.ndarray:
    """Keep ten digits. Threads add up a forest's trees in any order, so equal rows would get
    predictions that differ by table in the last bits, and ties split that way break the guarantee.
    """
    fraction, exponent = np.frexp(predictions)
    return np.ldexp(np.rint(fraction * 2**34), exponent - 34)


def _row_hashes(X: Any, y: Any) -> np.ndarray:
    """A number for each row's content, whatever its container and number type."""
    table = attributes.as_table(X if np.ndim(X) < 3 else np.reshape(X, (len(X), -1)), "X")
    if sparse.issparse(table):
        parts = [table]
    else:
        frame = pd.DataFrame(table).infer_objects()
        numeric = frame.select_dtypes(["number", "bool"])
        parts = [sparse.csr_array(numeric.to_numpy(float, na_value=math.nan))]
        parts += [values for name, values in frame.items() if name not in numeric]
    weights = np.random.default_rng(0).random(parts[0].shape[1])
    numbers = parts[0].astype(np.float32).sorted_indices().astype(float) @ weights
    columns = [numbers, *(np.asarray(part, dtype=str) for part in parts[1:])]
    outcomes = pd.Series(np.asarray(y).ravel()[: len(numbers)]).infer_objects()
    outcomes = (
        outcomes.astype(np.float32) if outcomes.dtype.kind in "biuf" else outcomes.astype(str)
    )
    frame = pd.DataFrame(dict(enumerate([*columns, outcomes])))
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _refuse_training_rows(trained: np.ndarray, given: np.ndarray) -> None:
    """Refuse more repeats of training rows than fresh rows would have by chance."""
    repeated = np.isin(given, trained).mean() if len(given) else 0.0
    # Good-Turing: a fresh row is new about as often as a training row is the only one of its kind.
    by_chance = 1 - (np.unique(trained, return_counts=True)[1] == 1).sum() / len(trained)
    error = math.sqrt(by_chance * (1 - by_chance) * (1 / len(trained) + 1 / max(len(given), 1)))
    if repeated > by_chance + 4 * error + 0.1 or np.array_equal(np.sort(trained), np.sort(given)):
        raise InputError(
            f"{repeated:.0%} of these rows were used in fit, and in-sample predictions void the "
            "guarantee: calibrate on other rows, for instance from train_test_split"
        )
