"""`DiverseSelector`."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import divsel
from divsel import DiverseSelector

X = np.random.default_rng(0).normal(size=(360, 3))
Y = X @ [1, 0.5, 0] + np.random.default_rng(1).normal(size=360) / 2
TRAIN, CAL, NEW = slice(150), slice(150, 300), slice(300, None)
OPTIONS = {"objective": divsel.Sharpe(), "fdr": 0.2}


class Plain:
    def predict(self, rows):
        return np.asarray(rows)[:, 0]


def run(selector, y=Y, x=X):
    return selector.fit(x[TRAIN], y[TRAIN]).conformalize(x[CAL], y[CAL]).select(x[NEW])


def by_hand(pred, good):
    result = divsel.select(pred[CAL], good[CAL], pred[NEW], z_cal=X[CAL], z_new=X[NEW], **OPTIONS)
    assert len(result)
    return list(result.indices)


@pytest.mark.parametrize(
    "form", [np.array, pd.DataFrame, pl.DataFrame, sparse.csr_array, np.ndarray.tolist]
)
def test_a_regressor_on_any_form_of_table(form):
    pred = LinearRegression().fit(X[TRAIN], Y[TRAIN]).predict(X)
    result = run(DiverseSelector(LinearRegression(), good_below=0, **OPTIONS), x=form(X))
    assert list(result.indices) == by_hand(-pred, Y < 0)
    assert list(result.ids) == list(result.indices + 300 * (form is pd.DataFrame))


@pytest.mark.parametrize(
    "model", [make_pipeline(StandardScaler(), LogisticRegression()), LinearSVC()]
)
def test_a_classifier_ranks_by_its_good_class(model):
    expected = by_hand(clone(model).fit(X[TRAIN], Y[TRAIN] > 0).decision_function(X), Y > 0)
    for y, told in (
        (Y > 0, {}),
        ((Y > 0) * 1, {}),
        (Y <= 0, {"good_value": False}),
        (np.where(Y > 0, "active", "inactive"), {"good_value": "active"}),
        (-Y, {"good_below": 0}),
    ):
        assert list(run(DiverseSelector(model, **told, **OPTIONS), y).indices) == expected


def test_any_fitted_object_survives_clone_and_pickle():
    selector = clone(DiverseSelector(Plain(), prefit=True, good_above=0, **OPTIONS))
    selector = pickle.loads(pickle.dumps(selector.conformalize(X[CAL], Y[CAL])))
    assert list(selector.select(X[NEW]).indices) == by_hand(X[:, 0], Y > 0)


def test_parameters_are_those_of_select():
    selector = DiverseSelector(LinearRegression()).set_params(estimator__positive=True, max_size=9)
    parameters = clone(selector).get_params()
    assert parameters.pop("estimator__positive") and parameters.pop("max_size") == 9
    defaults = {
        k: v
        for k, v in divsel.select.__kwdefaults__.items()
        if k not in ("z_cal", "z_new", "max_size")
    }
    assert defaults.items() <= parameters.items()


@pytest.mark.parametrize(
    "rows", [np.arange(150), np.arange(149, 20, -1), np.arange(360), np.arange(100, 250)]
)
@pytest.mark.parametrize("form", [np.array, pd.DataFrame, sparse.csr_array, np.float32])
def test_it_refuses_to_calibrate_on_its_training_rows(rows, form):
    selector = DiverseSelector(LinearRegression(), good_above=0).fit(X[TRAIN], Y[TRAIN])
    with pytest.raises(divsel.InputError, match="used in fit"):
        selector.conformalize(form(X[rows]), Y[rows])


def test_rows_that_repeat_by_chance_are_accepted_and_tie_exactly():
    forest, x = RandomForestRegressor(50, n_jobs=2, random_state=0), np.sign(X)
    selector = DiverseSelector(forest, fdr=0.3)
    predictions = run(selector, Y > 0, x)._pool.data.predictions
    assert len(set(predictions)) <= 8


def test_steps_out_of_order_are_refused():
    selector = DiverseSelector(LinearRegression(), good_above=0)
    with pytest.raises(divsel.InputError, match="call fit first"):
        selector.conformalize(X, Y)
    run(selector)
    with pytest.raises(divsel.InputError, match="call conformalize first"):
        selector.fit(X, Y).select(X)
    with pytest.raises(divsel.InputError, match="'yes' never occurs"):
        run(DiverseSelector(LogisticRegression(), good_value="yes"), np.where(Y > 0, "Y", "N"))


def test_several_good_classes_and_a_regressor_on_labels():
    grade = np.digitize(Y, [0, 1])
    for model in (LogisticRegression(), LinearRegression()):
        result = run(DiverseSelector(model, good_value=[0, 1], fdr=0.1), grade)
        assert len(result) > 30 and (grade[NEW][result.indices] < 2).mean() > 0.8
