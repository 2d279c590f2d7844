"""`Problem`: its export, users' own objectives, and solves too large for brute force."""

import os

import highspy
import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import divsel
from tests import naive
from tests.cases import CONSTRAINTS, OBJECTIVES, Case
from tests.custom import CheapAndMany, PairsOnly
from tests.processes import stderr_after_ctrl_c


def solve_file(path):
    """The chosen rows, by a solver that has seen only the file; None if it is infeasible."""
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 1e-9)
    assert highs.readModel(str(path)) != highspy.HighsStatus.kError
    highs.run()
    if highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
        return None
    values = dict(zip(highs.getLp().col_names_, highs.getSolution().col_value))
    return np.array([int(k[2:-1]) for k, v in values.items() if k.startswith("x(") and v > 0.5])


@pytest.mark.parametrize("ending", ["mps", "lp"])
@pytest.mark.parametrize("name", OBJECTIVES)
def test_a_written_file_solved_elsewhere_gives_the_optimum(name, ending, tmp_path):
    for seed in range(10):
        case = Case.draw(np.random.default_rng(seed), 8, name, CONSTRAINTS[seed % 5])
        case.problem(2, 6).write(path := tmp_path / f"model.{ending}")
        found = solve_file(path)
        value = -np.inf if found is None else case.value(found, 2, 6)
        assert value == pytest.approx(case.optimum(np.arange(8), 2, 6), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_users_objective_and_constraint(unit):
    rng = np.random.default_rng(0)
    z = pd.DataFrame({"cost": rng.integers(1, 12, 12), "group": rng.choice(list("abc"), 12)})
    solution = divsel.solve(divsel.Problem(z, CheapAndMany(unit), 3, 7, [PairsOnly()]))
    x = naive.subsets(12)
    x = x[(x @ ((z.group == "a") * 1 - (z.group == "b")) == 0) & (abs(x.sum(axis=1) - 5) <= 2)]
    assert solution.status == "optimal"
    assert solution.value == pytest.approx((x @ (6 - z.cost)).max() * unit)


def test_an_objective_whose_model_and_value_disagree_is_refused():
    class Wrong(CheapAndMany):
        def bind(self, z):
            bound = super().bind(z)
            bound.value = len
            return bound

    with pytest.raises(divsel.InputError, match="value and formulate disagree"):
        divsel.solve(divsel.Problem(pd.DataFrame({"cost": [1, 2, 9]}), Wrong()))


@pytest.mark.parametrize("seed", range(4))
def test_maxmin_on_a_line_equals_the_greedy_scan(seed):
    """On a line, taking each first point that is far enough away gives the most points."""
    x = np.sort(np.random.default_rng(seed).normal(size=120))

    def fits(gap):
        last, count = x[0], 1
        for point in x:
            last, count = (point, count + 1) if point - last >= gap else (last, count)
        return 0.5 if count >= 12 else -0.5

    solution = divsel.solve(divsel.Problem(x, divsel.MaxMin(), 12))
    assert solution.status == "optimal"
    assert np.diff(x[solution.indices]).min() == pytest.approx(optimize.bisect(fits, 1e-6, 9))


def test_sharpe_by_group_is_the_root_of_the_number_of_groups():
    groups = np.random.default_rng(0).integers(17, size=400)
    solution = divsel.solve(divsel.Problem(groups, divsel.Sharpe("group"), min_size=40))
    assert solution.status == "optimal" and solution.value == pytest.approx(17**0.5)


@pytest.mark.parametrize("seed", range(3))
def test_presolve_and_a_quadratic_solver_agree_on_sixty_rows(seed):
    gurobipy = pytest.importorskip("gurobipy")
    bits = np.random.default_rng(seed).binomial(1, 0.2, (60, 40))
    matrix, model = naive.tanimoto(bits), gurobipy.Model(env=gurobipy.Env(params={"OutputFlag": 0}))
    x, model.Params.MIPGap = model.addMVar(60, vtype="B"), 1e-9
    model.addConstr(x.sum() == 30)
    model.setObjective(x @ matrix @ x)
    model.optimize()
    solution = divsel.solve(divsel.Problem(bits, divsel.Sharpe("tanimoto"), 30, 30))
    assert solution.status == "optimal" and solution.value == pytest.approx(30 / model.ObjVal**0.5)


@pytest.mark.parametrize("objective", [divsel.Sharpe(), divsel.MaxMin()], ids=repr)
def test_no_time_at_all_still_gives_a_valid_set_and_a_true_bound(objective):
    problem = divsel.Problem(np.random.default_rng(0).normal(size=(60, 4)), objective, 8, 12)
    hurried, proven = divsel.solve(problem, time_limit=0), divsel.solve(problem)
    assert hurried.status == "feasible" and problem.check(hurried.indices).valid
    assert hurried.value <= proven.value <= hurried.bound


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
@pytest.mark.parametrize("objective", ["Sharpe", "MaxMin"])
def test_ctrl_c_stops_presolve(objective):
    script = (
        "import divsel, numpy; z = numpy.random.default_rng(0).random((1500, 200)) < 0.1\n"
        f"of = lambda n: divsel.Problem(z[:n], divsel.{objective}('tanimoto'), n // 20, n // 20)\n"
        "divsel.solve(of(80)); print(flush=True); divsel.solve(of(1500), time_limit=600)"
    )
    assert "KeyboardInterrupt" in stderr_after_ctrl_c(script, delay=2)


def test_check_names_each_fault():
    problem = divsel.Problem([3, 4, 5], min_size=2, constraints=[divsel.Budget(7)])
    assert problem.check([0, 1]).valid
    assert "needs at least 2" in problem.check([0]).reason
    assert "Budget(limit=7" in problem.check([1, 2]).reason
    for indices, fault in (([0, 0], "repeated"), ([3], "range"), ([-1], "range"), ([True], "mask")):
        with pytest.raises(divsel.InputError, match=fault):
            problem.check(indices)


def test_limits_hold_to_the_written_decimal():
    assert divsel.solve(divsel.Problem([0.1, 0.2], constraints=[divsel.Budget(0.3)])).value == 2
    assert divsel.solve(divsel.Problem([1e9, 1e9 + 1], constraints=[divsel.Budget(2e9)])).value == 1
    quota = divsel.Quota(min_share={"a": 0.3})
    assert divsel.solve(divsel.Problem(["a"] * 3 + ["b"] * 20, constraints=[quota])).value == 10


@pytest.mark.parametrize("presolve", [True, False])
def test_costs_of_both_signs_that_cancel_only_up_to_rounding(presolve):
    z = pd.DataFrame({"x": [0, 5, 10, 10.1, 10.2], "cost": [0.1, 0.2, -0.3, 0, 0]})
    problem = divsel.Problem(z, divsel.Sharpe(on="x"), 3, 3, [divsel.Budget(0, "cost")])
    assert list(divsel.solve(problem, presolve=presolve).indices) == [0, 1, 2]


def test_a_budget_on_many_rows_takes_the_cheapest():
    costs = np.random.default_rng(0).random(3000)
    solution = divsel.solve(divsel.Problem(costs, constraints=[divsel.Budget(300)]))
    assert (solution.status, solution.value) == ("optimal", (np.sort(costs).cumsum() <= 300).sum())


def test_many_rows_of_few_kinds_need_no_large_matrix():
    problem = divsel.Problem(np.arange(8000) % 5, divsel.Sharpe("group"), max_size=20)
    assert divsel.solve(problem).value == pytest.approx(5**0.5)
    assert "matrix" not in vars(problem.measure.similarity)


@pytest.mark.parametrize("seed", range(2))
def test_a_free_size_equals_the_best_fixed_size(seed):
    bits = np.random.default_rng(seed).binomial(1, 0.15, (70, 60))
    free, *fixed = (
        divsel.solve(divsel.Problem(bits, divsel.Sharpe("tanimoto"), *sizes))
        for sizes in [(1, 70), *((k, k) for k in range(1, 71))]
    )
    assert free.status == "optimal"
    assert free.value == pytest.approx(max(solution.value for solution in fixed), rel=1e-6)
