"""The FDR is at most α, and the simulation that shows it can fail."""

import numpy as np
import pytest

import divsel
from divsel.conformal import walk
from divsel.strategies import strategy
from tests.cases import select_split
from tests.conformal.settings import REQUESTS, M, N, table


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
    quick = (
        {"solver": "native"} if name in ("sharpe", "maxmin") else {}
    )  # a solver is slow to start
    setting = {"useful": {}, "tied": {"levels": 4}, "useless": {"skill": 0, "base": 0.8}}[model]
    excess, picked = excess_fdr(
        repeats(50 if name == "all" else 120),
        lambda rng: table(rng, N + M, **setting),
        N,
        0.3,
        draws=4,
        **quick,
        **REQUESTS[name],
    )
    assert excess < 2 and picked > 0.1


@pytest.mark.parametrize("name", ["maxsum", "dispersion", "representative"])
def test_the_objectives_on_distances_keep_the_fdr(name, repeats):
    asked = {"draws": 4, "solver": "native", **REQUESTS[name]}
    excess, picked = excess_fdr(repeats(100), lambda rng: table(rng, N + M), N, 0.3, **asked)
    assert excess < 2 and picked > 0.5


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
    def candidates_first(self, *arguments):
        start(self, *arguments)
        self.view = self.view.ordered_by(
            self.view.scores[self.view.pool], -self.rows[self.view.pool]
        )

    start = walk.Walk.__init__
    monkeypatch.setattr(walk.Walk, "__init__", candidates_first)
    assert excess_fdr(200, three_levels, 100, 0.3)[0] > 5


def test_the_simulation_catches_a_set_below_the_required_size(monkeypatch):
    def too_small(problem, *arguments):
        problem.min_size, problem.max_size = 1, 3
        return divsel.solve(problem, *arguments)

    monkeypatch.setattr(strategy, "solve", too_small)
    options = {
        "objective": divsel.Sharpe(on="x"),
        "forecast": "exchangeable",
        "draws": 2,
        "solver": "native",
    }
    assert (
        excess_fdr(200, lambda rng: table(rng, N + M, skill=0, base=1.2), N, 0.3, **options)[0] > 3
    )


def test_one_value_spelled_two_ways_does_not_order_ties_by_table():
    def labels(one):
        tables = {"z_cal": [1, "other"] * 20, "z_new": [one, "other"] * 20}
        asked = {"fdr": 0.6, "objective": divsel.Underrepresentation(), **tables}
        result = divsel.select([0] * 40, [0, 0, 1, 1] * 10, [0] * 40, **asked)
        return list(result.last_stage.rows)

    assert labels(1) == labels(1.0)
