"""The rule's tables against a program that enumerates every labelling and every subset."""

import numpy as np
import pytest
from scipy.stats import binom

import divsel
from divsel.conformal.stopping import counting, forecast
from tests import naive
from tests.cases import CONSTRAINTS, OBJECTIVES, Case, draw_predictions, select_split


def compare_with_enumeration(seed, name, kinds, n, m, **options):
    """Returns whether there was anything to compare."""
    rng = np.random.default_rng(seed)
    pred, good = draw_predictions(rng, n + m, levels=[None, None, 6][seed % 3], skill=1, base=0)
    case, fdr = Case.draw(rng, n + m, name, kinds), rng.choice([0.6, 0.8])
    low, high = [(1, None), (2, None), (1, 4), (1, None)][seed % 4]
    low = max(low, 2) if name == "maxmin" else low
    result = select_split(
        *(pred, good, case.z, n),
        **{"fdr": fdr, "min_size": low, "max_size": high, "size_bonus": 0, **options},
        order="prediction",
        **{"objective": case.objective, "constraints": case.constraints},
    )
    pool, c, ends, last = naive.sweep(pred[:n], good[:n], pred[n:], fdr)
    if last == 0:
        return False

    def optimum(eligible, count, rows=result.last_stage.rows):
        smallest = max(naive.required_size(count, n, m, fdr), low)
        if smallest > min(len(eligible), high or m):
            return None
        return max(case.optimum(rows[eligible], smallest, high), case.empty)

    assert list(pred[result.last_stage.rows[: len(pool)]]) == list(pred[pool])
    odds = np.exp(forecast.FORECASTS[options["forecast"]](result.last_stage.view))
    reward, envelope, stop = naive.rule(odds, last, c[last], ends, optimum, case.empty)
    assert result.step == max((t for t in ends if stop.get((t, c[t]))), default=0)
    path = result.path()
    assert list(path.step) == [t for t in ends if t <= last]
    close = {"rel": 1e-8, "abs": 1e-9 if options["rewards"] == "exact" else 1e-3}
    for row in path.itertuples():
        cell = row.step, c[row.step]
        assert row.reward == pytest.approx(reward.get(cell, case.empty), **close)
        assert row.envelope == pytest.approx(envelope[cell], **close)
        observed = optimum([i for i in range(row.step) if pool[i] >= n], cell[1], np.array(pool))
        assert row.optimum == pytest.approx(case.empty if observed is None else observed)
    return True


@pytest.mark.parametrize("which", ["exchangeable", "informed"])
@pytest.mark.parametrize("name", OBJECTIVES)
def test_the_exact_mode_equals_enumeration(name, which, repeats):
    compared = [
        compare_with_enumeration(
            seed,
            name,
            CONSTRAINTS[seed % 5] if seed % 2 else (),
            6,
            6,
            rewards="exact",
            forecast=which,
        )
        for seed in range(repeats(16))
    ]
    assert sum(compared) >= len(compared) / 3


def test_the_exact_mode_can_send_every_step_to_the_solver():
    options = {"rewards": "exact", "forecast": "exchangeable", "presolve": False}
    assert any(compare_with_enumeration(s, "sharpe", (), 5, 5, **options) for s in range(4))


@pytest.mark.parametrize("which", ["exchangeable", "informed"])
def test_underrepresentation_rewards_in_closed_form(which, repeats):
    compared = [
        compare_with_enumeration(
            seed, "underrepresentation", (), 7, 7, rewards="fast", forecast=which
        )
        for seed in range(repeats(25))
    ]
    assert sum(compared) >= len(compared) / 3


@pytest.mark.parametrize("name", ["coverage", "sharpe"])
def test_drawn_rewards_approach_the_enumerated_ones(name):
    rng = np.random.default_rng(3)
    pred, good = draw_predictions(rng, 26, skill=1, base=0.3)
    z = rng.integers(6, size=26) if name == "coverage" else rng.normal(size=(26, 2))
    objective = divsel.Coverage() if name == "coverage" else divsel.Sharpe()
    options = {"fdr": 0.7, "objective": objective, "size_bonus": 0, "order": "prediction"}
    summed = select_split(pred, good, z, 16, rewards="exact", draws=10_000, **options).path()
    for rewards, draws in (("fast", 200), ("exact", 100)):
        drawn = select_split(pred, good, z, 16, rewards=rewards, draws=draws, **options).path()
        assert drawn.calibration.max() >= 3 and (drawn.reward != summed.reward).any()
        np.testing.assert_allclose(drawn.reward, summed.reward, rtol=0.03)


@pytest.mark.parametrize("apart", [False, True])
def test_windowed_counts_are_binomial_for_equal_chances(apart):
    ends = np.array([0, 1, 7, 500, 4000])
    counts = counting.count_distributions(np.full(4000, 0.3), ends, 1300, apart=apart)
    assert counts.pmf.shape[1] < 500
    for length, first, chance in zip(np.diff(ends, prepend=0) if apart else ends, *counts):
        expected = binom.pmf(first + np.arange(len(chance)), length, 0.3)
        np.testing.assert_allclose(chance, expected, atol=1e-10)
        assert chance.sum() == pytest.approx(binom.cdf(1300, length, 0.3))


def test_the_informed_forecast_recovers_the_true_chances():
    pred, good = draw_predictions(np.random.default_rng(0), 20_000, base=0)
    view = select_split(pred, good, None, 15_000, fdr=0.3).last_stage.view
    truth = 1 / (1 + np.exp(-2 * view.scores[: view.step]))
    assert np.abs(np.exp(forecast.informed(view)) - truth).mean() < 0.02


def test_a_walk_that_leaves_the_forecast_gets_new_tables():
    """A perfect model: its first bad row comes long after the exchangeable forecast expects."""
    pred, z = np.random.default_rng(0).normal(size=(2, 900))
    options = {"fdr": 0.3, "forecast": "exchangeable", "objective": divsel.Underrepresentation()}
    result = select_split(pred, pred > 0, z > 0, 600, **options)
    path = result.path()
    assert len(result.last_stage.rule.plans) > 1 and result.check(result.indices).valid
    assert path.envelope.between(-0.5, 0.51).all()
