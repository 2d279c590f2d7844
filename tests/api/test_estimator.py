"""`DiverseSelector`."""

import pickle
from inspect import signature

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction import DictVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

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
    fitted = clone(model).fit(X[TRAIN], Y[TRAIN] > 0)
    has_chances = hasattr(fitted, "predict_proba")
    scores = fitted.predict_proba(X)[:, 1] if has_chances else fitted.decision_function(X)
    expected = by_hand(scores, Y > 0)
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
        name: parameter.default
        for name, parameter in signature(divsel.select).parameters.items()
        if parameter.kind == parameter.KEYWORD_ONLY
        and name not in ("z_cal", "z_new", "weight_cal", "max_size", "fdr")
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
    predictions = run(selector, Y > 0, x).data.predictions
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


def test_the_fdr_holds_with_replicates_and_a_model_that_memorises(repeats):
    shares = []
    for seed in range(repeats(60)):
        rng = np.random.default_rng(seed)
        x, truth = rng.normal(size=(300, 4)), rng.normal(size=300)
        rows = rng.permutation(400) % 200
        y = rng.normal(truth[rows], 0.1)
        selector = DiverseSelector(KNeighborsRegressor(1), fdr=0.2, good_above=0)
        selector.fit(x[rows[:200]], y[:200]).conformalize(x[rows[200:]], y[200:])
        result = selector.select(x[200:])
        assert 200 - len(result.left_out) == len(set(rows[200:]) - set(rows[:200]))
        shares.append((truth[200:][result.indices] <= 0).sum() / max(len(result), 1))
    assert np.mean(shares) <= 0.2


def test_one_model_serves_both_tables_after_it_changes():
    model = LinearRegression().fit(X[TRAIN], -Y[TRAIN] - 5)
    selector = DiverseSelector(model, prefit=True, good_above=0, **OPTIONS)
    selector.conformalize(X[CAL], Y[CAL])
    expected = by_hand(model.fit(X[TRAIN], Y[TRAIN]).predict(X), Y > 0)
    assert list(selector.select(X[NEW]).indices) == expected
    selector.set_params(estimator=Plain())
    assert list(selector.select(X[NEW]).indices) == by_hand(X[:, 0], Y > 0)

    run(selector := DiverseSelector(LinearRegression(), good_above=0))
    with pytest.raises(divsel.InputError, match="call fit first"):
        selector.set_params(estimator__positive=True).select(X[NEW])


class MixinLast(BaseEstimator, ClassifierMixin):
    def fit(self, x, y):
        self.model_ = LogisticRegression().fit(x, y)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, x):
        return self.model_.predict_proba(x)

    def predict(self, x):
        return self.model_.predict(x)


def test_classifiers_by_scikit_learns_conventions():
    fitted = LogisticRegression().fit(X[TRAIN], (Y[TRAIN] < 0.5) * 1)
    expected = by_hand(fitted.predict_proba(X)[:, 1], Y < 0.5)
    for model in (MixinLast(), make_pipeline(MixinLast())):
        assert list(run(DiverseSelector(model, good_below=0.5, **OPTIONS)).indices) == expected
    prefit = DiverseSelector(fitted, prefit=True, good_below=0.5, **OPTIONS)
    assert list(prefit.conformalize(X[CAL], Y[CAL]).select(X[NEW]).indices) == expected
    with pytest.raises(divsel.InputError, match="no meaning"):
        run(DiverseSelector(LogisticRegression(), good_below=0.5, best="low"))


@pytest.mark.parametrize("cuts", [[-0.5, 0.5], [-1, 0, 0.5]])
def test_a_decision_function_for_each_pair_of_classes(cuts):
    grade, model = np.digitize(Y, cuts), SVC(kernel="linear", decision_function_shape="ovo")
    result = run(DiverseSelector(model, good_value=len(cuts), fdr=0.2), grade)
    ranked = result.to_frame().prediction
    assert ranked.corr(pd.Series(X[NEW] @ [1, 0.5, 0])) > 0.95


def test_a_calibration_row_with_a_training_rows_id_is_left_out():
    x = pd.DataFrame(X, [f"c{i}" for i in range(360)])
    selector = DiverseSelector(LinearRegression(), good_above=0).fit(x[:150], Y[:150])
    result = selector.conformalize(x[140:300] + 1e-3, Y[140:300]).select(x[NEW])
    assert list(result.left_out.id) == list(x.index[140:150])


def test_rows_that_are_no_table():
    rows = [dict(enumerate(row)) for row in X]
    model = make_pipeline(DictVectorizer(), LinearRegression())
    expected = run(DiverseSelector(LinearRegression(), good_above=0)).indices
    assert list(run(DiverseSelector(model, good_above=0), x=rows).indices) == list(expected)


@pytest.mark.parametrize("missing", ["bad", "drop"])
@pytest.mark.parametrize(("good", "bad"), [(0, 1), ("hit", "miss")])
def test_a_classifier_keeps_its_good_class_when_gaps_are_allowed(good, bad, missing):
    chances = LogisticRegression().fit(X[TRAIN], Y[TRAIN] > 0).predict_proba(X)[:, 1]
    selector = DiverseSelector(LogisticRegression(), good_value=good, missing=missing)
    selector.fit(X[TRAIN], np.where(Y[TRAIN] > 0, good, bad))
    assert selector.predict(X) == pytest.approx(chances)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
def test_a_feature_that_no_candidate_has_is_refused(form):
    model = make_pipeline(SimpleImputer(keep_empty_features=True), LinearRegression())
    selector, x = DiverseSelector(model, size=5, good_above=0), X.copy()
    x[NEW, 2] = np.nan
    with pytest.raises(divsel.InputError, match="feature 2 is known only for measured rows"):
        selector.screen(form(x[CAL]), Y[CAL], form(x[NEW]))
    x[:290, 2] = np.nan  # now it is rare in both tables
    assert len(selector.screen(form(x[CAL]), Y[CAL], form(x[NEW]))) == 5


def test_the_default_learner_refuses_text_among_numbers():
    x = pd.DataFrame(X, columns=list("abc")).astype(object)
    x.loc[302, "b"] = "n/a"
    with pytest.raises(divsel.InputError, match=r"X_new column 'b' has text among .* row 302"):
        DiverseSelector(size=5, good_above=0).screen(x[CAL], Y[CAL], x[NEW])


def test_weights_are_dropped_with_the_rows_that_have_no_outcome():
    y, weights = np.where(np.arange(360) % 7, Y, np.nan), np.linspace(0.1, 9, 360)
    selector = DiverseSelector(LinearRegression(), good_above=0, missing="drop", fdr=0.2)
    known = ~np.isnan(y)
    expected = LinearRegression().fit(X[known], y[known], weights[known]).coef_
    assert selector.fit(X, y, sample_weight=weights).estimator_.coef_ == pytest.approx(expected)
