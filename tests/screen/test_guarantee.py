"""The rule is blind to the hidden labels, and the FDR is at most α. Both tests can fail."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import divsel
from divsel import selection
from divsel.cli import predicting
from divsel.screen import ordering, pool
from tests import naive
from tests.cases import draw_predictions, select_split
from tests.custom import CheapAndMany, PairsOnly

N, M = 70, 30
QUOTA = divsel.Quota(min_share=0.2, on="group")
BUDGET = divsel.Budget(70, on="cost")
APART = divsel.Apart(0.97, on=["x", "y"])
UNDER = divsel.Underrepresentation("group")
SHARPE = divsel.Sharpe(on=["x", "y", "group"])
REQUESTS = {
    "underrepresentation": {"objective": UNDER},
    "coverage": {"objective": divsel.Coverage("cost"), "max_size": 6},
    "sharpe": {"objective": SHARPE},
    "markowitz": {"objective": divsel.Markowitz("cosine", gamma=0.1, on=["x", "y"])},
    "maxmin": {"objective": divsel.MaxMin(on=["x", "y"]), "min_size": 4},
    # This one reads its rows' places, so it shows any order that the tables leave behind.
    "function": {"objective": divsel.Sharpe(lambda a, b: naive.rbf(np.cumsum(a, 0)), ["x", "y"])},
    "precomputed": {"objective": divsel.Sharpe("precomputed")},
    "sparse": {"objective": divsel.Sharpe("tanimoto")},
    "quota": {"constraints": [QUOTA]},
    "budget": {"constraints": [BUDGET]},
    "apart": {"constraints": [APART]},
    "all": {"objective": SHARPE, "constraints": [QUOTA, BUDGET, APART]},
    "balanced": {"objective": UNDER, "order": "balanced"},
    "balanced quota": {"constraints": [QUOTA], "order": "balanced"},
    "exchangeable": {"objective": SHARPE, "forecast": "exchangeable"},
    "exact": {"objective": SHARPE, "rewards": "exact", "draws": 2},
    "own": {"objective": CheapAndMany(), "constraints": [PairsOnly()], "draws": 1},
}


def table(rng, size, levels=None, skill=2.0, base=1.0):
    pred, good = draw_predictions(rng, size, levels=levels, skill=skill, base=base)
    z = pd.DataFrame(
        {
            "x": rng.normal(size=size) * (1 + ~good),  # bad rows are the outliers that Sharpe likes
            "y": rng.normal(size=size),
            "group": np.where(
                rng.random(size) < 0.5 * ~good, "c", rng.choice(list("aaabbc"), size)
            ),
            "cost": rng.integers(1, 6, size) + 3 * good,
        }
    )
    return pred, good, z


def tables_before_and_after_a_swap(name, levels):
    pred, good, z = table(np.random.default_rng(5), N + M, levels)

    def run(rows):
        features = z[["x", "y"]].to_numpy()[rows]
        given = z.iloc[rows].reset_index(drop=True)
        if name == "precomputed":
            given = naive.rbf(z[["x", "y"]].to_numpy())[np.ix_(rows, rows)]
        if name == "sparse":
            given = sparse.csr_array(np.abs(features).round())
        return select_split(pred[rows], good[rows], given, N, fdr=0.3, **REQUESTS[name])

    rows = np.arange(N + M)
    before = run(rows)
    swept = before._pool.order[: before._pool.sweep.last]
    calibration, candidate = swept[swept < N][0], swept[swept >= N][0]
    rows[[calibration, candidate]] = candidate, calibration
    good[candidate] = False  # its outcome was never seen, and it is now a bad calibration row
    after = run(rows)
    assert after._pool.sweep.last == before._pool.sweep.last
    return [dataclasses.asdict(result._rule.plans[0]) for result in (before, after)]


@pytest.mark.parametrize("levels", [None, 6], ids=["distinct", "tied"])
@pytest.mark.parametrize("name", REQUESTS)
def test_the_tables_do_not_depend_on_the_hidden_labels(name, levels):
    before, after = tables_before_and_after_a_swap(name, levels)
    assert np.ptp(before["reward"]) > 0
    np.testing.assert_equal(before, after)


def test_that_test_catches_ties_left_in_table_order(monkeypatch):
    monkeypatch.setattr(ordering, "_content_keys", lambda term, z, scores: [np.arange(len(scores))])
    before, after = tables_before_and_after_a_swap("sharpe", 6)
    assert not np.allclose(before["reward"], after["reward"])


def test_that_test_catches_scaling_by_the_candidates(monkeypatch):
    def scaled_by_candidates(objective, z, n_rows):
        x = z[["x", "y"]].to_numpy()
        x = x / x[last_order[0] >= N].std(axis=0)
        return divsel.Sharpe("precomputed").bind(np.exp(-((x[:, None] - x) ** 2).sum(axis=2)))

    def remember(*arguments):
        last_order[:] = ordering.sweep_order(*arguments)
        return last_order

    last_order = []
    monkeypatch.setattr(pool, "sweep_order", remember)
    monkeypatch.setattr(pool, "bind", scaled_by_candidates)
    before, after = tables_before_and_after_a_swap("sharpe", None)
    assert not np.allclose(before["reward"], after["reward"])


def excess_fdr(runs, make, n, fdr, **options):
    """How many standard errors the measured FDR is above α, and the share of runs with picks."""
    shares, sizes = [], []
    for seed in range(runs):
        pred, good, z = make(np.random.default_rng([seed, 77]))
        picks = select_split(pred, good, z, n, fdr=fdr, n_jobs=1, **options).indices
        shares.append((~good[n:][picks]).sum() / max(len(picks), 1))
        sizes.append(len(picks))
    return (np.mean(shares) - fdr) / (np.std(shares) / runs**0.5), np.mean(np.array(sizes) > 0)


def three_levels(rng):
    pred = rng.integers(3, size=200)
    return pred, rng.random(200) < np.array([0.1, 0.5, 0.85])[pred], rng.integers(2, size=200)


def one_level(rng):
    return np.zeros(120), rng.random(120) < 0.5, None


@pytest.mark.parametrize("model", ["useful", "tied", "useless"])
@pytest.mark.parametrize(
    "name", ["underrepresentation", "coverage", "sharpe", "maxmin", "budget", "all", "balanced"]
)
def test_the_fdr_is_at_most_alpha(name, model, repeats):
    setting = {"useful": {}, "tied": {"levels": 4}, "useless": {"skill": 0, "base": 0.8}}[model]
    excess, picked = excess_fdr(
        repeats(120), lambda rng: table(rng, N + M, **setting), N, 0.3, draws=4, **REQUESTS[name]
    )
    assert excess < 2 and picked > 0.1


@pytest.mark.parametrize("objective", [None, divsel.Underrepresentation()])
def test_three_prediction_levels(objective, repeats):
    excess, picked = excess_fdr(repeats(400), three_levels, 100, 0.3, objective=objective)
    assert excess < 1 and picked > 0.5


def test_one_prediction_for_all(repeats):
    for seed in range(50):
        pred, good, _ = one_level(np.random.default_rng(seed))
        assert len(set(select_split(pred, good, None, 100, fdr=0.5).eligible)) == 1
    assert excess_fdr(repeats(400), one_level, 100, 0.45)[0] < 1
    assert not len(select_split(pred, good, None, 100, fdr=0.2))


def test_the_simulation_catches_candidates_first_within_ties(monkeypatch):
    def candidates_first(data, options):
        outside = np.concatenate([data.good, np.zeros(data.m, dtype=bool)])
        order = np.lexsort((-np.arange(len(outside)), data.scores, outside))
        return order, np.ones((~outside).sum() + 1, dtype=bool)

    monkeypatch.setattr(pool, "sweep_order", candidates_first)
    assert excess_fdr(200, three_levels, 100, 0.3)[0] > 5


def test_the_simulation_catches_a_set_below_the_required_size(monkeypatch):
    def too_small(problem, *arguments):
        problem.min_size, problem.max_size = 1, 3
        return divsel.solve(problem, *arguments)

    monkeypatch.setattr(selection, "solve", too_small)
    options = {"objective": divsel.Sharpe(on="x"), "forecast": "exchangeable", "draws": 2}
    assert (
        excess_fdr(200, lambda rng: table(rng, N + M, skill=0, base=1.2), N, 0.3, **options)[0] > 3
    )


def test_one_value_spelled_two_ways_does_not_order_ties_by_table():
    def labels(one):
        tables = {"z_cal": [1, "other"] * 20, "z_new": [one, "other"] * 20}
        asked = {"fdr": 0.6, "objective": divsel.Underrepresentation(), **tables}
        result = divsel.select([0] * 40, [0, 0, 1, 1] * 10, [0] * 40, **asked)
        return list(result._pool.sweep.is_calibration)

    assert labels(1) == labels(1.0)


def test_the_commands_own_split_is_fair_to_repeated_rows(repeats):
    """With one fixed shuffle for all data sets, this setting has an FDR of 0.3."""
    shares = []
    for seed in range(repeats(600)):
        rng = np.random.default_rng(seed)
        x = rng.random(350) < 0.77
        good = rng.random(350) < np.where(x, 0.02, 0.67)
        _, rows = predicting._halves(pd.DataFrame({"x": x[:150] * 1.0}), good[:150] * 1.0, 0)
        picks = divsel.select(~x[rows], good[rows], ~x[150:], fdr=0.2).indices
        shares.append((~good[150:][picks]).sum() / max(len(picks), 1))
    assert np.mean(shares) < 0.2
