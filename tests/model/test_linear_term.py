"""A sum over pairs with a linear term and a constant, against brute force."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import divsel
from divsel.model.storage import load_problem, store_problem
from divsel.optimise.kinds import Kinds
from divsel.optimise.search import search
from tests.model.test_problem import solve_file

FORMULAS = {
    "sharpe": (divsel.Sharpe(on=["x", "y"]), lambda size, total: size / total**0.5),
    "markowitz": (
        divsel.Markowitz(gamma=0.3, on=["x", "y"]),
        lambda size, total: size - 0.15 * total,
    ),
}


def draw(name, seed, n_rows=9):
    """A problem whose rows repeat, with and without equal linear terms; and each valid set's φ."""
    rng, (objective, formula) = np.random.default_rng(seed), FORMULAS[name]
    points = rng.normal(size=(n_rows - 2, 2))[rng.integers(0, n_rows - 2, n_rows)]
    cost, budget = rng.integers(1, 3, n_rows), 6 if seed % 2 else 100
    linear, constant = rng.choice([0, 0.7, 2, 30], n_rows), [0.0, 1.5, 50.0][seed % 3]
    z = {"x": points[:, 0], "y": points[:, 1], "cost": cost}
    problem = divsel.Problem(z, objective, 2, 6, [divsel.Budget(budget, "cost")])
    problem.measure = replace(problem.measure, linear=linear, constant=constant)
    matrix, values = problem.similarity, {}
    for size in range(2, 7):
        for rows in map(list, combinations(range(n_rows), size)):
            if cost[rows].sum() <= budget:
                total = matrix[rows][:, rows].sum() + linear[rows].sum() + constant
                values[tuple(rows)] = formula(size, total)
    return problem, values


@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("name", FORMULAS)
def test_the_proven_set_is_the_best(name, presolve, repeats):
    for seed in range(repeats(18 if presolve else 6)):
        problem, values = draw(name, seed)
        solution = divsel.solve(problem, presolve=presolve)
        assert solution.status == "optimal"
        assert solution.value == pytest.approx(max(values.values()))
        assert solution.value == pytest.approx(values[tuple(solution.indices)])


@pytest.mark.parametrize("name", FORMULAS)
def test_local_search_knows_the_value_and_leaves_no_better_swap(name):
    for seed in range(0, 12, 2):
        problem, values = draw(name, seed)
        kinds = Kinds(problem)
        found, low, high = kinds.count[None].copy(), np.array([2]), np.array([6])
        (value,) = search(kinds.arrays, found, low, high, 0 * kinds.count, 64, 5)
        members = tuple(kinds.members(found[0]))
        assert value == pytest.approx(values[members])
        swaps = (s for s in values if len(s) == len(members) and len({*s} - {*members}) == 1)
        assert max(values[s] for s in swaps) <= value + 1e-9


@pytest.mark.parametrize("name", FORMULAS)
def test_the_export_the_record_and_a_restriction_keep_the_term(name, tmp_path):
    for seed in range(6):
        problem, values = draw(name, seed)
        best = max(values, key=values.get)
        problem.write(path := tmp_path / "model.mps")
        assert values[tuple(sorted(solve_file(path)))] == pytest.approx(values[best], rel=1e-5)
        text = json.dumps(store_problem(problem), default=np.ndarray.tolist)
        loaded = load_problem(json.loads(text), problem.n_rows)
        assert loaded.value(best) == pytest.approx(values[best])
        restricted = problem.restrict(np.array(best), 1)
        assert restricted.value(range(len(best))) == pytest.approx(values[best])


def test_what_cannot_honour_the_term_refuses_it():
    problem, _ = draw("sharpe", 0)
    with pytest.raises(ValueError, match="not negative"):
        replace(problem.measure, linear=-np.ones(problem.n_rows))
    with pytest.raises(divsel.InputError, match="convex relaxation"):
        divsel.heuristics.relax_and_round(problem)
