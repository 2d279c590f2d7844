"""`select` against independent answers."""

import numpy as np
import pytest
from scipy.stats import false_discovery_control

import divsel
from tests import naive
from tests.cases import CONSTRAINTS, OBJECTIVES, Case, draw_predictions, select_split


def test_p_values_and_plain_selection_agree_with_scipy(repeats):
    picked = 0
    for seed in range(repeats(400)):
        rng = np.random.default_rng(seed)
        n, m, fdr = rng.integers(1, 60), rng.integers(1, 40), rng.uniform(0.05, 0.6)
        pred, good = draw_predictions(rng, n + m, levels=[None, 3, 8][seed % 3], base=0)
        result = select_split(pred, good, None, n, fdr=fdr, assume_random=True)
        p_values = [(1 + (~good[:n] & (pred[:n] >= p)).sum()) / (n + 1) for p in pred[n:]]
        expected = np.flatnonzero(false_discovery_control(p_values) <= fdr)
        np.testing.assert_allclose(result.p_values, p_values)
        assert sorted(result.conformal) == sorted(result.indices) == list(expected)
        picked += len(expected) > 0
    assert picked > repeats(100)


@pytest.mark.parametrize("kinds", CONSTRAINTS, ids="+".join)
@pytest.mark.parametrize("name", OBJECTIVES)
def test_the_set_is_self_consistent_and_the_best_at_its_step(name, kinds, repeats):
    chosen = 0
    for seed in range(repeats(25)):
        rng = np.random.default_rng([seed, len(kinds)])
        n, m, fdr = int(rng.integers(15, 30)), int(rng.integers(4, 12)), rng.choice([0.3, 0.5])
        pred, good = draw_predictions(rng, n + m, levels=[None, 5][seed % 2])
        case = Case.draw(rng, n + m, name, kinds)
        low, high = [(None, None), (3, None), (None, 4)][seed % 3]
        result = select_split(
            *(pred, good, case.z, n),
            **{"fdr": fdr, "min_size": low, "max_size": high, "seed": seed, "order": "prediction"},
            **{"objective": case.objective, "constraints": case.constraints},
        )
        if result.step == 0:
            assert (result.status, len(result), result.required_size) == ("empty", 0, 0)
            continue
        pool, c, ends, last = naive.sweep(pred[:n], good[:n], pred[n:], fdr)
        eligible = np.array([row for row in pool[: result.step] if row >= n])
        needed = naive.required_size(c[result.step], n, m, fdr)
        assert result.step in ends and result.step <= last and result.required_size == needed
        assert list(np.flatnonzero(result.eligible) + n) == sorted(eligible)
        smallest = max(needed, low or 1)
        assert result.value == pytest.approx(
            max(case.optimum(eligible, smallest, high), case.empty)
        )
        if len(result):
            chosen += 1
            assert result.status == "optimal"
            assert (result.e_values[result.indices] >= m / (fdr * len(result)) - 1e-9).all()
            assert case.value(result.indices + n, smallest, high) == pytest.approx(result.value)
            assert (np.diff(pred[n:][result.indices]) <= 0).all()
            assert result.check(result.indices).valid
    assert chosen


@pytest.mark.parametrize("rewards", ["fast", "exact"])
def test_the_result_does_not_depend_on_n_jobs(rewards):
    rng = np.random.default_rng(0)
    n, m = (300, 150) if rewards == "fast" else (40, 14)
    pred, good = draw_predictions(rng, n + m)
    z, options = rng.normal(size=(n + m, 3)), {"fdr": 0.3, "objective": divsel.Sharpe()}
    one, two = (
        select_split(pred, good, z, n, n_jobs=j, rewards=rewards, **options) for j in (1, 2)
    )
    assert len(one) and list(one.indices) == list(two.indices)
    np.testing.assert_array_equal(
        one.last_stage.rule.plans[0].reward, two.last_stage.rule.plans[0].reward
    )
