"""Who proves what."""

from itertools import product

import numpy as np
import pytest

import divsel
from divsel.optimise.solve import solve_one_of_many, why_infeasible
from divsel_solvers import Outcome, Status, get_solver
from tests.solvers.test_proofs import Merit


def points(n_rows):
    return np.random.default_rng(0).normal(size=(n_rows, 5))


def chain(n_rows):
    return np.eye(n_rows) + 0.4 * (np.eye(n_rows, k=1) + np.eye(n_rows, k=-1))


@pytest.mark.parametrize(
    ("arguments", "alone", "among_many"),
    [
        ((list("aabc"), divsel.Coverage(), 1, 3), "closed form", "closed form"),
        ((points(60), divsel.Sharpe(), 40, 40), "highs", "native"),
        ((points(61), divsel.Sharpe(), 40, 40), "native", "native"),
        ((points(20), divsel.MaxMin(), 5), "highs", "native"),
        ((points(61), divsel.MaxMin(), 5), "native", "native"),
        ((chain(80), divsel.Sharpe("precomputed"), 50, 50), "highs", "highs"),
        ((np.arange(1, 81), None, 1, None, [divsel.Budget(30)]), "highs", "highs"),
        ((np.arange(80), Merit(np.arange(80.0)), 1, 5), "highs", "highs"),
        ((points(5), divsel.Sharpe(), 5), "presolve", "presolve"),
    ],
)
def test_auto_picks_its_route(arguments, alone, among_many):
    problem = divsel.Problem(*arguments)
    one, many = divsel.solve(problem), solve_one_of_many(problem, "auto", True, 30)
    assert (one.proved_by, many.proved_by) == (alone, among_many)
    assert one.value == pytest.approx(many.value, rel=1e-6)


def test_native_refuses_what_it_cannot_do():
    with pytest.raises(divsel.InputError, match=r"needs a MILP solver: use solver='auto'"):
        divsel.solve(divsel.Problem([1, 2, 3], Merit(np.ones(3))), "native")
    with pytest.raises(divsel.InputError, match="presolve=False"):
        divsel.solve(divsel.Problem([1, 2, 3]), "native", presolve=False)
    with pytest.raises(divsel.SolverError, match="use one of auto, native, highs"):
        divsel.solve(divsel.Problem([1, 2, 3]), "mosek")


@pytest.mark.parametrize("solver", ["auto", "native", "highs"])
def test_every_route_says_why_there_is_no_set(solver):
    problem = divsel.Problem([1, 2, 3], None, 2, 2, [divsel.Budget(2)])
    assert "Budget" in why_infeasible(problem, solver)


@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("objective", [None, divsel.Sharpe(), divsel.MaxMin()], ids=repr)
def test_with_no_bound_from_the_solver_nothing_is_proven(objective, presolve):
    class Boastful:
        def solve(self, model, *, start, time_limit):
            return Outcome(Status.UNKNOWN if start is None else Status.OPTIMAL, start)

    solution = divsel.solve(divsel.Problem(points(12), objective, 4, 4), Boastful(), presolve)
    assert (solution.status, solution.proved_by) == ("feasible", None)


def test_a_solver_with_no_name_is_named_by_its_class():
    class Mine:
        solve = staticmethod(get_solver("highs").solve)

    assert divsel.solve(divsel.Problem([1, 2, 3]), Mine()).proved_by == "Mine"


@pytest.mark.parametrize("presolve", [True, False])
def test_ties_are_not_visited_one_by_one(presolve):
    """Three corners of a cube in four dimensions: 96 triples are equally good."""
    problem = divsel.Problem(np.array(list(product([0, 1], repeat=4))), divsel.Sharpe(), 3, 3)
    solution = divsel.solve(problem, "highs", presolve)
    assert solution.status == "optimal" and solution.solver_calls <= 5
    assert solution.value == pytest.approx(divsel.solve(problem, "native").value, rel=1e-9)
