"""A set is optimal, or a problem infeasible, only on a true bound, whatever the options."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from pyomo.opt import SolverResults

import divsel
from divsel_solvers import BACKENDS, Outcome, SolverError, Status, get_solver
from tests import naive


@dataclass
class Merit:
    """Summed merit, less a penalty if rows 0 and 1 are both in."""

    merit: np.ndarray
    penalty: float = 0.0
    in_a_row: bool = False

    def bind(self, z):
        return self

    def value(self, indices):
        return self.merit[indices].sum() - self.penalty * ({0, 1} <= set(indices))

    def formulate(self, block, x, size):
        block.both = pyo.Var(bounds=(0, 1))
        block.link = pyo.Constraint(expr=block.both >= x[0] + x[1] - 1)
        goal = sum(m * v for m, v in zip(self.merit.tolist(), x)) - self.penalty * block.both
        if not self.in_a_row:
            return goal
        block.goal = pyo.Var()
        block.cap = pyo.Constraint(expr=block.goal <= goal)
        return block.goal


def knapsack(seed, penalty=0.0, in_a_row=False):
    """A problem of 12 rows, and its optimum by brute force."""
    rng, x = np.random.default_rng(seed), naive.subsets(12)
    merit, costs = rng.random(12), rng.uniform(1, 2, 12)
    values = x @ merit - penalty * x[:, 0] * x[:, 1]
    objective = Merit(merit, penalty, in_a_row)
    problem = divsel.Problem(costs, objective, constraints=[divsel.Budget(7)])
    return problem, values[x @ costs <= 7].max()


def assert_true(solution, optimum):
    assert solution.bound >= optimum - 1e-7 * abs(optimum)
    assert solution.status != "optimal" or solution.value == pytest.approx(optimum, rel=1e-6)


@pytest.mark.parametrize(
    ("penalty", "in_a_row"), [(1e6, False), (1e9, False), (1e14, False), (1e9, True)]
)
def test_a_huge_penalty_does_not_hide_the_merits(name, penalty, in_a_row, repeats):
    for seed in range(repeats(4)):
        problem, optimum = knapsack(seed, penalty, in_a_row)
        solution = divsel.solve(problem, name)
        assert_true(solution, optimum)
        assert solution.status == "optimal" or penalty > 1e6 or name == "glpk"


@pytest.mark.parametrize("name", ["highs", "scip", "gurobi", "cplex", "cbc"], indirect=True)
def test_an_optimum_of_zero_is_proven(name):
    problem = divsel.Problem([1, 2, 3], Merit(np.array([-1e-4, 0, -3.0])))
    solution = divsel.solve(problem, name)
    assert (list(solution.indices), solution.status) == ([1], "optimal")


LOOSE = {
    "highs": [
        {"mip_rel_gap": 0.5},
        {"mip_abs_gap": 1e4},
        {"mip_max_nodes": 0},
        {"mip_max_improving_sols": 1},
        {"objective_bound": -1e6},
        {"solve_relaxation": True},
    ],
    "scip": [
        {"limits/gap": 0.5},
        {"limits/bestsol": 1},
        {"limits/primal": 1e6},
        {"limits/dual": -1e6},
        {"limits/nodes": 0},
    ],
    "gurobi": [{"MIPGap": 0.5}, {"cutoff": -1e6}, {"SolutionLimit": 1}, {"IterationLimit": 0}],
    "cplex": [
        {"mip.tolerances.mipgap": 0.5},
        {"mip.tolerances.uppercutoff": -1e6},
        {"mip.tolerances.objdifference": 1e3},
        {"mip.limits.solutions": 1},
        {"simplex.limits.iterations": 0},
        {"dettimelimit": 0},
    ],
    "cbc": [
        {"ratioGap": 0.5},
        {"allow": 1e4},
        {"increment": 1e3},
        {"cutoff": -1e6},
        {"maxIterations": 1},
        {"maxSolutions": 1},
        {"maxNodes": 0},
    ],
    "glpk": [{"mipgap": 0.5}],
}


@pytest.mark.parametrize(
    ("name", "options"),
    [(name, options) for name in LOOSE for options in LOOSE[name]],
    indirect=["name"],
    ids=str,
)
def test_gaps_limits_and_cut_offs_leave_the_bound_true(name, options, repeats):
    solver = get_solver(name, **options)
    for seed in range(repeats(3)):
        problem, optimum = knapsack(seed)
        assert_true(divsel.solve(problem, solver), optimum)


@pytest.mark.parametrize(
    "objective", [None, divsel.Coverage(), divsel.MaxMin(), divsel.Sharpe()], ids=repr
)
@pytest.mark.parametrize("name", ["highs", "gurobi", "cplex", "cbc"], indirect=True)
def test_nothing_below_a_cut_off_is_not_infeasible(name, objective, monkeypatch):
    problem = divsel.Problem([1, 2, 4, 7, 11, 12], objective, 3, 4, [divsel.Budget(17)])
    optimum = divsel.solve(problem).value
    monkeypatch.setattr("divsel.optimise.job.Job.search", lambda *args, **kwargs: None)
    cut_off = next(
        options for options in LOOSE[name] if "cut" in str(options) or "_bound" in str(options)
    )
    assert_true(divsel.solve(problem, get_solver(name, **cut_off), presolve=False), optimum)


@pytest.mark.parametrize("name", ["cbc"], indirect=True)
def test_cbcs_infeasible_at_a_time_out_is_unknown(name, monkeypatch):
    class Hurried:
        _log = "Pre-processing says infeasible or unbounded"

        def solve(self, model, **options):
            results = SolverResults()
            results.solver.termination_condition = pyo.TerminationCondition.infeasible
            return results

    monkeypatch.setattr(pyo, "SolverFactory", lambda name: Hurried())
    late, in_time = (get_solver(name).solve(None, start=None, time_limit=t) for t in (1e-9, 60))
    assert late == Outcome(Status.UNKNOWN) and in_time.status is Status.INFEASIBLE


def test_an_unbounded_objective_is_not_infeasible(name):
    class Unbounded(Merit):
        def formulate(self, block, x, size):
            block.free = pyo.Var(bounds=(0, None))
            return block.free + size

    with pytest.raises((divsel.InputError, SolverError), match=r"(?i)unbounded|status (5|118)"):
        divsel.solve(divsel.Problem([1, 2, 3], Unbounded(np.ones(3))), name)


@pytest.mark.parametrize(
    "objective",
    [None, divsel.Underrepresentation(), divsel.Sharpe(), Merit(np.arange(1.0, 7))],
    ids=lambda objective: type(objective).__name__,
)
@pytest.mark.parametrize("with_point", [True, False])
def test_a_bound_below_the_value_is_an_error(objective, with_point, monkeypatch):
    class Overstating:
        def solve(self, model, *, start, time_limit):
            outcome = get_solver("highs").solve(model, start=start, time_limit=time_limit)
            if not with_point and start is not None:
                return Outcome(Status.UNKNOWN, None, outcome.bound + 5)
            return replace(outcome, bound=outcome.bound + 5)

    problem = divsel.Problem([1, 2, 4, 7, 11, 12], objective, 3, 4, [divsel.Budget(24)])
    monkeypatch.setattr(
        "divsel.optimise.job.Job.search", lambda job, *_, **__: job.offer_rows(np.arange(3))
    )
    with pytest.raises(SolverError, match="bound"):
        divsel.solve(problem, Overstating(), presolve=False)


@pytest.mark.parametrize("name", ["highs", "scip", "gurobi", "cplex"], indirect=True)
def test_every_limit_that_the_solver_names_is_in_its_table(name):
    module, backend = pytest.importorskip(BACKENDS[name].needs), BACKENDS[name]
    if name == "highs":
        codes = {word: word for word in module.HighsModelStatus.__members__}
    elif name == "scip":
        codes = {word: word.lower() for word in dir(module.SCIP_STATUS)}
    else:
        holder = module.GRB.Status if name == "gurobi" else module.Cplex().solution.status
        codes = {word: getattr(holder, word) for word in dir(holder) if "conflict" not in word}
    limits = {code for word, code in codes.items() if "limit" in word.lower()}
    assert limits and limits <= set(backend.statuses)


@pytest.mark.parametrize("name", ["cbc"], indirect=True)
@pytest.mark.parametrize("options", [{"ratioGap": 0.5}, {"allow": 1e4}], ids=str)
def test_cbcs_incumbent_at_a_loose_gap_is_no_bound(name, options):
    rng = np.random.default_rng(0)
    objective = Merit(rng.uniform(1, 2, 40))
    budgets = [divsel.Budget(15, on=column) for column in "abc"]
    z = pd.DataFrame(rng.uniform(1, 2, (40, 3)), columns=list("abc"))
    problem = divsel.Problem(z, objective, constraints=budgets)
    solution = divsel.solve(problem, get_solver(name, **options))
    assert (solution.status, solution.bound) == ("feasible", np.inf)
