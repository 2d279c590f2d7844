"""`solve` against every subset."""

import os
from dataclasses import dataclass

import numpy as np
import pytest

import divsel
from divsel.optimise import job
from divsel.optimise.routes import pair_sum
from divsel_solvers import BACKENDS
from tests import cases, naive
from tests.cases import CONSTRAINTS, Case

OBJECTIVES = [*cases.OBJECTIVES, *cases.ON_DISTANCES]


def draw(seed, name, kinds, most_rows):
    rng = np.random.default_rng([seed, OBJECTIVES.index(name), len(kinds)])
    n_rows = int(rng.integers(1, most_rows + 1))
    low = int(rng.integers(1, n_rows // (2 if kinds else 1) + 2))
    high = [None, low, low + int(rng.integers(4))][rng.integers(3)]
    return Case.draw(rng, n_rows, name, kinds), low, high


@dataclass
class Counting:
    """A real solver, with a count of its calls."""

    name: str
    calls: int = 0

    def solve(self, model, *, start, time_limit):
        self.calls += 1
        return divsel.get_solver(self.name).solve(model, start=start, time_limit=time_limit)


def assert_optimal(case, low, high, **options):
    solution = divsel.solve(case.problem(low, high), time_limit=None, **options)
    optimum = case.optimum(np.arange(len(case.z)), low, high)
    if optimum == -np.inf:
        assert (solution.status, len(solution.indices)) == ("infeasible", 0)
        return solution
    assert solution.status == "optimal"
    assert case.value(solution.indices, low, high) == pytest.approx(solution.value, rel=1e-11)
    assert solution.value == pytest.approx(optimum, rel=1e-9, abs=1e-12)
    assert solution.bound >= optimum - 1e-11 * abs(optimum) - 1e-13
    return solution


def shared_problems(name, seeds):
    """The problems that every route gets: each objective, under each kind of constraint."""
    return [draw(seed, name, kinds, 16) for kinds in CONSTRAINTS for seed in range(seeds)]


@pytest.mark.parametrize("name", OBJECTIVES)
@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_named_solver_is_called_and_proves_the_optimum(backend, presolve, name, repeats):
    if not (BACKENDS[backend]().installed() or os.environ.get("DIVSEL_ALL_SOLVERS")):
        pytest.skip(f"{backend} is not installed")
    for case, low, high in shared_problems(name, repeats(3 if backend == "highs" else 1)):
        solver, problem = Counting(backend), case.problem(low, high)
        solution = assert_optimal(case, low, high, solver=solver, presolve=presolve)
        assert solution.solver_calls == solver.calls
        if problem.min_size > problem.max_size or (presolve and problem.min_size == len(case.z)):
            assert solution.proved_by == "presolve"
        else:
            assert solution.proved_by == backend and solver.calls > 0
            assert presolve or solution.fixed == 0


@pytest.mark.parametrize("name", OBJECTIVES)
def test_auto_proves_the_optimum(name, repeats):
    for case, low, high in shared_problems(name, repeats(8)):
        solution = assert_optimal(case, low, high)
        assert solution.proved_by in ("highs", "closed form", "presolve")
        assert (solution.proved_by == "highs") == (solution.solver_calls > 0)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_native_proves_the_optimum_or_refuses(name, repeats):
    for case, low, high in shared_problems(name, repeats(60)):
        try:
            solution = assert_optimal(case, low, high, solver="native")
        except divsel.InputError as error:
            assert "needs a MILP solver" in str(error)
            assert case.kinds and name not in ("sharpe", "markowitz", "maxsum")
        else:
            assert solution.proved_by in ("native", "closed form", "presolve")
            assert solution.solver_calls == 0


@pytest.mark.parametrize("name", OBJECTIVES)
@pytest.mark.parametrize("route", ["highs", "no presolve", "native first"])
def test_optimum_survives_a_poor_incumbent(route, name, monkeypatch, repeats):
    def first_rows_only(self, *_, **__):
        self.offer_rows(np.arange(self.problem.min_size))

    monkeypatch.setattr(job.Job, "search", first_rows_only)
    monkeypatch.setattr("divsel.optimise.solve.HIGHS_ROWS", 0)
    options = {"highs": {"solver": "highs"}, "no presolve": {"presolve": False}}.get(route, {})
    for seed in range(repeats({"highs": 20, "no presolve": 5, "native first": 100}[route])):
        assert_optimal(*draw(seed, name, CONSTRAINTS[seed % 5], 14), **options)


@pytest.mark.parametrize("name", ["sharpe", "markowitz"])
@pytest.mark.parametrize("solver", ["native", "highs"])
def test_splits_and_tangents_when_probing_gives_up(solver, name, monkeypatch, repeats):
    """Small problems never get that far, so give probing no time."""
    probe = pair_sum._Proof.probe
    monkeypatch.setattr(
        pair_sum._Proof, "probe", lambda self, part, _, **how: probe(self, part, 1, **how)
    )
    monkeypatch.setattr("divsel.optimise.pair_milp.FEW_PRODUCTS", 0)
    monkeypatch.setattr(job.Job, "search", lambda *_, **__: None)
    for seed in range(repeats(25)):
        assert_optimal(*draw(seed, name, CONSTRAINTS[seed % 5], 12), solver=solver)


@pytest.mark.parametrize("name", ["none", "underrepresentation", "coverage"])
@pytest.mark.parametrize("kinds", [(), ("quota",)], ids="+".join)
@pytest.mark.parametrize("solver", ["auto", "highs"])
def test_largest_then_most_even_then_first(solver, kinds, name, repeats):
    for seed in range(repeats(40)):
        case, low, high = draw(seed, name, kinds, 10)
        rows, n_groups = np.arange(len(case.z)), case.groups.max() + 1
        every = naive.subsets(len(rows))
        values = case.values(every, rows, low, high)
        if values.max() > -np.inf:
            optima = [np.flatnonzero(x) for x in every[values == values.max()]]

            def merit(members, case=case, n_groups=n_groups):
                evenness = naive.ascending_counts(case.groups, members, n_groups)
                return len(members), [] if name == "none" else evenness, -members.sum()

            found = divsel.solve(case.problem(low, high), solver).indices
            assert merit(found) == max(map(merit, optima))
