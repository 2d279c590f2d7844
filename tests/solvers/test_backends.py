"""What every backend does at limits, with options, and when it is missing."""

import math
import os

import numpy as np
import pyomo.environ as pyo
import pytest

import divsel
from divsel_solvers import BACKENDS, SolverError, Status, get_solver
from tests.processes import stderr_after_ctrl_c


def market_split(slack):
    """Small, and far too hard for any solver to prove. With no slack, a point is hard to find."""
    weights, model = np.random.default_rng(1).integers(100, size=(8, 70)), pyo.ConcreteModel()
    model.x = pyo.Var(range(70), domain=pyo.Binary)
    model.miss = pyo.Var(range(8), bounds=(0, 1e4 * slack))
    model.rows = pyo.ConstraintList()
    for row, miss in zip(weights.tolist(), model.miss.values()):
        model.rows.add(sum(w * x for w, x in zip(row, model.x.values())) + miss == sum(row) // 2)
    model.cost = pyo.Objective(expr=sum(model.miss.values()) + 0.001 * model.x[0] + 5)
    return model


@pytest.mark.parametrize("presolve", [True, False])
def test_infeasible_only_in_whole_numbers(name, presolve):
    class Odd:
        def rows(self, z):
            return [2 * z], 5, 5

    solution = divsel.solve(divsel.Problem([1, 2, 3, 4], constraints=[Odd()]), name, presolve)
    assert (solution.status, solution.solver_calls) == ("infeasible", 1)


def test_a_time_out_with_a_point(name):
    model = market_split(slack=True)
    start = pyo.ComponentMap((x, 0) for x in model.x.values())
    outcome = get_solver(name).solve(model, start=start, time_limit=1.0)
    assert outcome.status is Status.FEASIBLE
    for variable in model.component_data_objects(pyo.Var):
        variable.set_value(outcome.point.get(variable, 0), skip_validation=True)
    assert all(min(x.value, abs(1 - x.value)) < 1e-5 for x in model.x.values())
    assert all(abs(row.body() - row.ub) < 1e-2 for row in model.rows.values())
    assert outcome.bound <= 5.001


def test_a_time_out_with_no_point(name):
    outcome = get_solver(name).solve(market_split(slack=False), start=None, time_limit=0.5)
    assert (outcome.status, outcome.point) == (Status.UNKNOWN, None) and outcome.bound <= 5.001


@pytest.mark.parametrize("presolve", [True, False])
def test_solve_out_of_time_keeps_a_valid_set_and_a_true_bound(name, presolve):
    noise = np.triu(np.random.default_rng(0).random((76, 76) if presolve else (60, 60)), 1)
    problem = divsel.Problem(
        noise + noise.T + np.eye(len(noise)), divsel.Sharpe("precomputed"), 20, 20
    )
    solution = divsel.solve(problem, name, presolve, time_limit=0.3)
    best_known = problem.value(divsel.heuristics.local_search(problem, shakes=200))
    assert solution.status == "feasible" and problem.check(solution.indices).valid
    assert max(solution.value, best_known) <= solution.bound < math.inf


@pytest.mark.parametrize("presolve", [True, False])
def test_solve_out_of_time_with_no_set(name, presolve):
    class Halves:
        def rows(self, z):
            return z.T, z.sum(axis=0) // 2, z.sum(axis=0) // 2

    weights = np.random.default_rng(1).integers(100, size=(70, 8))
    solution = divsel.solve(divsel.Problem(weights, constraints=[Halves()]), name, presolve, 0.3)
    assert (solution.status, len(solution.indices)) == ("unknown", 0) and solution.bound > 0


def test_native_options_reach_the_solver(name):
    limit = {"highs": "time_limit", "scip": "limits/time", "gurobi": "TimeLimit"}
    limit |= {"cplex": "timelimit", "cbc": "seconds", "glpk": "tmlim"}
    solver = get_solver(name, **{limit[name]: 1 if name == "glpk" else 0.1})
    assert solver.solve(market_split(False), start=None, time_limit=math.inf).point is None


def test_an_unknown_option_is_refused(name):
    with pytest.raises(SolverError, match=name):
        get_solver(name, no_such_option=3).solve(market_split(True), start=None, time_limit=1)


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_ctrl_c_stops_the_solver(name):
    script = (
        "import divsel_solvers, tests.solvers.test_backends as t; model = t.market_split(False)\n"
        f"solver = divsel_solvers.get_solver({name!r}); solver.fault(); print(flush=True)\n"
        "solver.solve(model, start=None, time_limit=600)"
    )
    assert "KeyboardInterrupt" in stderr_after_ctrl_c(script, delay=0.7)


@pytest.mark.parametrize("name", ["gurobi", "cplex"], indirect=True)
def test_a_licence_that_is_too_small_says_so(name):
    costs = np.random.default_rng(0).uniform(1, 2, 2500)
    problem = divsel.Problem(costs, constraints=[divsel.Budget(100)])
    try:
        solution = divsel.solve(problem, name, presolve=False)
    except SolverError as error:
        assert "licence is too small" in str(error)
    else:  # a full licence
        assert solution.value == (np.sort(costs).cumsum() <= 100).sum()


def test_it_is_listed_as_available(name):
    assert BACKENDS[name]().fault() is None and name in divsel.available_solvers()


def test_a_missing_solver_says_how_to_install_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "glpk" not in divsel.available_solvers()
    with pytest.raises(SolverError, match="glpk is not installed: apt-get install glpk-utils"):
        divsel.select([0], [False], [1], fdr=0.5, solver="glpk")
    with pytest.raises(SolverError, match="unknown solver 'mosek'"):
        get_solver("mosek")
