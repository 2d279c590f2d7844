"""Solves that stop before a proof, and the shortcuts for many rows."""

import math

import numpy as np
import pytest
from numba.core import event

import divsel
from divsel.optimise import job, packing, patience
from divsel.optimise.routes import counts, pair_sum
from divsel.support import jit
from divsel_solvers import Highs, Status
from divsel_solvers.backend import run_interruptibly
from tests.manual import python


def points(n_rows, seed=0):
    return np.random.default_rng(seed).normal(size=(n_rows, 3))


def test_a_gap_stalls_only_if_it_is_slow_and_the_tree_grows():
    def verdicts(time_limit, *looks):
        counter, found = patience.Patience(time_limit), []
        for gap, n_open in looks:
            counter.spend(5.0)
            found.append(counter.has_stalled(gap, n_open))
        return found

    looks = (1.0, 5), (0.5, 9), (0.49, 7), (0.48, 8)
    assert verdicts(30, *looks) == verdicts(1, *looks) == [False, False, False, True]
    assert verdicts(math.inf, *looks) == [False] * 4


def test_a_hopeless_proof_stops_with_a_true_bound_unless_there_is_no_limit(monkeypatch):
    monkeypatch.setattr(pair_sum, "TREE_SHIFTS", 1e9)
    problem = divsel.Problem(points(90), divsel.Sharpe(), 8, 8)
    stopped, proven = (divsel.solve(problem, time_limit=limit) for limit in (30, None))
    assert (stopped.status, stopped.proved_by, proven.status) == ("feasible", None, "optimal")
    assert stopped.value <= proven.value + 1e-12 <= stopped.bound


def test_a_better_set_found_late_can_rule_out_every_size(monkeypatch):
    search = job.Job.search

    def poor_until_perturbed(self, perturbations, **_):
        if self.members is None:
            self.offer_rows(np.arange(45))
        elif perturbations:
            search(self, perturbations)

    monkeypatch.setattr(job.Job, "search", poor_until_perturbed)
    monkeypatch.setattr(pair_sum, "SHARED_SHIFTS", 1e9)
    monkeypatch.setattr(pair_sum, "MOST_TABU", 0.1)
    for seed in range(10):
        groups = np.random.default_rng(seed).integers(20, size=60)
        solution = divsel.solve(
            divsel.Problem(groups, divsel.Markowitz("group", gamma=1)), "native"
        )
        assert solution.value == len(set(groups)) / 2 <= solution.bound


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("max_size", [None, 9])
def test_annealing_and_prices_enclose_the_largest_set_apart(seed, max_size, monkeypatch):
    problem = divsel.Problem(points(70, seed), None, 1, max_size, [divsel.Apart(0.7)])
    optimum = divsel.solve(problem, "highs").value
    monkeypatch.setattr(counts, "LARGE", 0)
    monkeypatch.setattr(packing, "STAGES", 100)
    assert divsel.solve(problem).value == optimum
    monkeypatch.setattr(packing, "is_hopeless", lambda job: True)
    stopped = divsel.solve(problem)
    assert problem.check(stopped.indices).valid and stopped.solver_calls == 0
    assert optimum - 1 <= stopped.value <= optimum <= stopped.bound <= optimum + 2
    assert divsel.solve(problem, "highs").proved_by == "highs"


@pytest.mark.parametrize(("solver", "prover"), [("auto", "closed form"), ("highs", "highs")])
def test_the_cheapest_rows_fill_a_budget(solver, prover):
    costs = np.random.default_rng(0).uniform(1, 9, 400)
    solution = divsel.solve(divsel.Problem(costs, None, constraints=[divsel.Budget(500)]), solver)
    assert (solution.value, solution.proved_by) == ((np.sort(costs).cumsum() <= 500).sum(), prover)


def test_a_stalled_highs_proves_nothing():
    problem = divsel.Problem(points(20), divsel.Sharpe(), 6, 6)
    model = problem.to_pyomo()
    model.objective.set_value(-model.objective.expr)
    model.objective.sense = 1
    outcome = Highs(has_stalled=lambda nodes, gap: gap < math.inf).solve(
        model, start=None, time_limit=30
    )
    assert outcome.status is Status.FEASIBLE
    assert outcome.bound < (6 / divsel.solve(problem, "native").value) ** 2


def test_a_solver_past_its_deadline_is_stopped_and_left():
    from threading import Event

    told = Event()
    assert not run_interruptibly(told.wait, told.set, deadline=-math.inf) and told.is_set()


def test_the_clock_stands_still_while_compiling():
    with event.trigger_event("numba:compiler_lock"):
        before = jit.clock()
        sum(range(100_000))
        assert jit.clock() == before
    sum(range(100_000))
    assert jit.clock() > before


def test_a_factorisation_that_is_left_behind_ends_before_the_process(tmp_path):
    script = """
import time, numpy as np, divsel
from divsel.optimise import pair_bounds

def slow(matrix):
    time.sleep(1.5)
    print("factorised")

pair_bounds.uniform_shift = slow
problem = divsel.Problem(np.random.default_rng(0).normal(size=(320, 3)), divsel.Sharpe(), 9, 9)
print(divsel.solve(problem, time_limit=0.5).status)
"""
    assert python("-c", script, folder=tmp_path).split() == ["feasible", "factorised"]
