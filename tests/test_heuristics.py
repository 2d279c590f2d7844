"""The heuristics against naive versions, and `compare`."""

import numpy as np
import pytest
from scipy import optimize

import divsel
from divsel import heuristics
from divsel.optimise.relaxation import relaxed_set
from tests import naive
from tests.cases import CONSTRAINTS, OBJECTIVES, Case, draw_predictions, select_split


def points(seed, n_rows=25):
    return np.random.default_rng(seed).normal(size=(n_rows, 3))


@pytest.mark.parametrize("seed", range(5))
def test_greedy_adds_the_best_row_each_time(seed):
    problem, chosen = divsel.Problem(points(seed), divsel.Sharpe(), 8, 8), [0]
    while len(chosen) < 8:
        chosen.append(max(set(range(25)) - set(chosen), key=lambda i: problem.value([*chosen, i])))
    assert list(heuristics.greedy(problem)) == sorted(chosen)


@pytest.mark.parametrize("seed", range(5))
def test_no_swap_improves_on_local_search(seed):
    problem = divsel.Problem(points(seed), divsel.Sharpe(), 8, 8)
    found = set(heuristics.local_search(problem))
    swaps = [found - {i} | {j} for i in found for j in set(range(25)) - found]
    assert max(map(problem.value, swaps)) <= problem.value(found)


@pytest.mark.parametrize("name", OBJECTIVES)
@pytest.mark.parametrize("heuristic", [heuristics.greedy, heuristics.local_search])
def test_a_set_is_valid_or_empty(heuristic, name):
    found = 0
    for seed in range(30):
        case = Case.draw(np.random.default_rng(seed), 10, name, CONSTRAINTS[seed % 5])
        members = heuristic(case.problem(2, 5))
        assert not len(members) or case.value(members, 2, 5) > -np.inf
        found += len(members) > 0
    assert found > 20


@pytest.mark.parametrize("gamma", [None, 0.05, 0.4, 3.0])
def test_the_relaxation_equals_a_general_optimiser(gamma):
    objective = divsel.Sharpe() if gamma is None else divsel.Markowitz(gamma=gamma)
    problem, matrix = divsel.Problem(points(1), objective, 7), naive.rbf(points(1))
    problem.unrounded_size = 6.4

    def value(chance):
        name = "sharpe" if gamma is None else "markowitz"
        return naive.values(name, chance[None], matrix=matrix, gamma=gamma)[0]

    reference = optimize.minimize(
        lambda chance: -value(chance),
        np.full(25, 0.3),
        bounds=[(0, 1)] * 25,
        constraints={"type": "ineq", "fun": lambda chance: chance.sum() / 6.4 - chance},
        options={"ftol": 1e-12, "maxiter": 500},
    )
    chance = relaxed_set(problem)
    assert chance.min() >= 0 and chance.max() <= min(1, chance.sum() / 6.4) + 1e-9
    assert value(chance) == pytest.approx(-reference.fun, rel=1e-6)
    rounded = [np.isin(range(25), heuristics.relax_and_round(problem, s)) for s in range(200)]
    np.testing.assert_allclose(np.mean(rounded, axis=0), chance, atol=0.13)


def test_a_selections_problem_has_the_unrounded_size():
    pred, good = draw_predictions(np.random.default_rng(0), 150)
    result = select_split(pred, good, points(0, 150), 100, fdr=0.3, objective=divsel.Sharpe())
    assert result.problem.unrounded_size == pytest.approx(50 / (0.3 * result.e_values.max()))


def test_repair_tops_a_set_up():
    problem, short = divsel.Problem(points(2).round(), divsel.Sharpe(), 9), 0
    for seed in range(40):
        rounded, repaired = (
            f(problem, seed) for f in (heuristics.relax_and_round, heuristics.relax_and_repair)
        )
        assert set(rounded) <= set(repaired) and len(repaired) == max(len(rounded), 9)
        short += len(rounded) < 9
    assert short


def test_compare_reports_faults_and_goes_on():
    def vandal(problem):
        problem.min_size = 1
        return [0]

    methods = {
        "raises": lambda p: 1 / 0,
        "repeats": lambda p: [1, 1, 2],
        "range": lambda p: [0, 1, 99],
        "nothing": lambda p: None,
        "small": vandal,
        "first": lambda p: range(3),
        "exact": divsel.solve,
    }
    problem = divsel.Problem(points(0, 9), divsel.Sharpe(), 3, 3)
    table = divsel.compare({"nine": problem}, methods).set_index("method")
    every = naive.subsets(9)
    optimum = naive.values("sharpe", every[every.sum(axis=1) == 3], matrix=problem.similarity).max()
    assert list(table.valid) == [False] * 5 + [True] * 2 and table.proven.all()
    for reason, word in zip(
        table.reason, ["ZeroDivision", "repeated", "range", "None", "at least 3"]
    ):
        assert word in reason
    assert table.optimum.to_numpy() == pytest.approx(optimum) and table.gap["exact"] == 0
    assert table.gap["first"] == pytest.approx(1 - problem.value(range(3)) / optimum)


def test_compare_says_where_there_is_no_proof():
    problem = divsel.Problem(points(0, 80), divsel.Sharpe(), 10, 10)
    row = divsel.compare([problem], {"greedy": heuristics.greedy}, time_limit=0).iloc[0]
    assert row.valid and not row.proven and "not proven" in row.reason
