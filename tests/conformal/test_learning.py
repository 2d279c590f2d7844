"""Learning during the screen, alone and with the diverse order."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import divsel
from divsel.conformal import stages
from divsel.data.outcomes import Outcomes
from divsel.learn import kernel_ridge
from tests.conformal.hard_cases import (
    CASES,
    FDR,
    M,
    N,
    screen,
    shares_of_bad_picks,
    useful,
    useless,
)


def excess(shares):
    shares = np.nan_to_num(shares)
    return (shares.mean() - FDR) / (shares.std() / len(shares) ** 0.5 + 1e-9)


@pytest.mark.parametrize("learner", ["default", "memorising"])
@pytest.mark.parametrize("case", CASES)
def test_the_fdr_is_at_most_alpha(case, learner, repeats):
    assert excess(shares_of_bad_picks(case, learner, range(repeats(60)))) < 2


def test_that_a_learner_which_sees_the_pool_would_be_caught(monkeypatch):
    def knowing(self, *, for_forecast):
        view = self.walk.view
        self.walk.view = view.ordered_by(
            self.walk.rows[view.pool] < view.items.certificate.n, view.pool
        )

    monkeypatch.setattr(stages.Stages, "rank", knowing)
    assert excess(shares_of_bad_picks(useless, "default", range(60))) > 5


@pytest.mark.parametrize("objective", [None, divsel.Sharpe()])
@pytest.mark.parametrize("learner", ["default", "memorising"])
def test_the_order_of_the_rows_and_the_cores_change_nothing(learner, objective):
    x, y = useful(np.random.default_rng(1))
    rows = np.concatenate([np.arange(N)[::-1], N + np.random.default_rng(0).permutation(M)])
    first = screen(x, y, learner, objective=objective, fdr=0.45)
    second = screen(x[rows], y[rows], learner, objective=objective, fdr=0.45, n_jobs=2)
    assert len(first) and set(first.indices) == set(rows[N:][second.indices] - N)
    assert first.check(first.indices) and first.path().step.max() >= first.step


def test_it_finds_more_than_a_fixed_split():
    found = np.zeros(2)
    for seed in range(15):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(400, 25))
        y = rng.normal(x.sum(axis=1) / 4 - 0.5, 0.7)
        selector = divsel.DiverseSelector(LinearRegression(), fdr=0.2, good_above=0)
        learned = selector.screen(x[:120], y[:120], x[120:])
        fixed = selector.fit(x[:60], y[:60]).conformalize(x[60:120], y[60:120]).select(x[120:])
        found += [(y[120:][result.indices] > 0).sum() for result in (learned, fixed)]
    assert found[0] > 1.1 * found[1]


@pytest.mark.parametrize(
    ("model", "form", "told"),
    [
        (RandomForestRegressor(10), lambda y: -y, {"good_below": 0}),
        (LogisticRegression(), lambda y: y, {"good_above": 0}),
        (LinearRegression(), lambda y: y > 0, {}),
        (
            make_pipeline(StandardScaler(), LogisticRegression()),
            lambda y: np.where(y > 0, "hit", "miss"),
            {"good_value": "hit"},
        ),
    ],
)
def test_any_estimator_on_frames(model, form, told):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(220, 2)), columns=["a", "b"])
    x, y = x.rename("c{}".format), x.a.to_numpy()
    selector = divsel.DiverseSelector(model, divsel.Sharpe(), fdr=0.2, **told)
    result, again = (selector.screen(x[:150], form(y[:150]), x[150:]) for _ in range(2))
    assert len(result) > 4 and (x.a[result.ids] > 0).mean() > 0.6
    assert list(result.ids) == list(again.ids) and "training share of 30" in result.summary()
    assert result.to_frame().prediction[result.ids].is_monotonic_decreasing


def test_the_outcome_among_the_features_is_refused():
    x = pd.DataFrame(useful(np.random.default_rng(0))[0], columns=list("aby"))
    with pytest.raises(divsel.InputError, match="would leak"):
        divsel.DiverseSelector(LinearRegression(), good_above=0).screen(x[:N], x.y[:N], x[N:])


@pytest.mark.parametrize("most_known", [3000, 25])
def test_held_out_predictions_equal_refitting_without_the_row(most_known, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "MOST_KNOWN", most_known)
    x, y = useful(np.random.default_rng(0))
    learner, outcomes = kernel_ridge.KernelRidge(), Outcomes.of(y[:40], "y", None, 0, None)
    known = learner.prepare(pd.DataFrame(x[:40]))
    found = learner.predict(known, outcomes, known[:0], 0, held_out=True).held_out
    target, matrix = kernel_ridge._target(outcomes), known.kernel(known)
    used = kernel_ridge._rows_to_fit(outcomes.good)
    assert len(used) == min(most_known, 40)
    for row in range(40):
        rest = used[used != row]
        square = matrix[np.ix_(rest, rest)] + known.noise * np.eye(len(rest))
        refit = matrix[row, rest] @ np.linalg.solve(square, target[rest] - target.mean())
        assert found[row] == pytest.approx(target.mean() + refit)
