"""The diverse order, and the forecast that reads `z`."""

import numpy as np
import pytest

import divsel
from divsel.conformal.stopping import forecast
from tests import naive
from tests.benchmarks import data
from tests.cases import CONSTRAINTS, Case, draw_predictions, select_split


@pytest.mark.parametrize("objective", [divsel.Sharpe, divsel.MaxMin])
def test_peeling_equals_a_naive_loop(objective):
    rng = np.random.default_rng(0)
    rows = rng.integers(25, size=40)  # some rows twice, which must leave together
    matrix = naive.rbf(rng.normal(size=(25, 2)))[np.ix_(rows, rows)]
    bad, weight = rng.random(25)[rows], rng.uniform(0.3, 1, 25)[rows]

    def crowding(left):
        among = matrix[np.ix_(left, left)] - np.eye(len(left))
        return (
            among.max(axis=1)
            if objective is divsel.MaxMin
            else among @ weight[left] / weight[left].sum()
        )

    left, expected = np.arange(40), np.zeros(40)
    risk = 2 * crowding(left).std() * bad
    while len(left):
        priority = risk[left] + crowding(left)
        expected[left] = len(left)
        left = left[priority < priority.max() - 1e-9]
    measure = objective("precomputed").bind(matrix)
    np.testing.assert_array_equal(measure.leaving_keys(bad, weight, 2), expected)


@pytest.mark.parametrize("kinds", CONSTRAINTS, ids="+".join)
@pytest.mark.parametrize("name", ["coverage", "sharpe", "markowitz", "maxmin"])
def test_the_set_is_self_consistent_and_the_best_of_the_eligible(name, kinds, repeats):
    chosen = 0
    for seed in range(repeats(10)):
        rng = np.random.default_rng([seed, len(kinds)])
        n, m, high = 30, 11, [None, 4][seed % 3 == 2]
        pred, good = draw_predictions(rng, n + m, levels=[None, 5][seed % 2])
        case = Case.draw(rng, n + m, name, kinds)
        asked = {"objective": case.objective, "constraints": case.constraints, "max_size": high}
        result = select_split(pred, good, case.z, n, fdr=0.4, **asked)
        if len(result):
            eligible = np.flatnonzero(result.eligible)
            needed = naive.required_size(result.step - len(eligible), n, m, 0.4)
            assert set(result.indices) <= set(eligible) and len(result) >= needed
            assert result.value == pytest.approx(case.optimum(n + eligible, needed, high))
            chosen += 1
    assert chosen


def test_it_is_more_diverse_than_the_prediction_order_and_says_why_rows_are_out():
    gains = np.zeros(2)
    for seed in range(6):
        table = data.draw("k1", seed, 600)
        given = table.pred.to_numpy(), table.y.to_numpy() > 0, data.kernel(table), 500
        asked = {"fdr": 0.35, "objective": divsel.Sharpe("precomputed")}
        results = [select_split(*given, order=order, **asked) for order in ("auto", "prediction")]
        gains += [result.value - result.conformal_value for result in results]
        np.testing.assert_array_equal(results[0].p_values, results[1].p_values)
        frame = results[0].to_frame()
        passed_over = frame[
            ~frame.eligible & (frame.prediction > frame.prediction[frame.eligible].min())
        ]
        assert len(passed_over) and passed_over.reason.str.contains("too like").all()
    assert gains[0] > 2 * gains[1]


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ({"objective": divsel.Coverage()}, "diverse"),
        ({"objective": divsel.Underrepresentation()}, "prediction"),
        ({"objective": divsel.Sharpe(), "forecast": "exchangeable"}, "prediction"),
        ({"objective": divsel.Sharpe(), "rewards": "exact"}, "prediction"),
    ],
)
def test_which_order_is_the_default(options, order):
    result = select_split(np.arange(8), np.arange(8) > 2, np.arange(8) % 2, 5, fdr=0.5, **options)
    assert f'"order": "{order}"' in result.to_json()


@pytest.mark.parametrize("objective", [divsel.Underrepresentation(), divsel.Sharpe()])
def test_the_forecast_finds_a_part_that_is_worse_than_predicted(objective):
    rng = np.random.default_rng(0)
    pred, z = rng.normal(size=4000), rng.integers(3, size=4000)
    truth = 1 / (1 + np.exp(1.5 + 2 * pred - 1.5 * (z == 0)))
    asked = {"fdr": 0.2, "objective": objective, "order": "prediction", "max_size": 5}
    screened = select_split(pred, rng.random(4000) > truth, z, 3000, **asked).last_stage
    found = forecast.chance_of_bad(screened.view)
    assert np.abs(found - truth[screened.rows[screened.view.pool]]).mean() < 0.025
