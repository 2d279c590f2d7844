"""`solve` against every subset."""

import numpy as np
import pytest

import divsel
from divsel.optimise import job
from divsel.optimise.routes import pair_sum
from tests import naive
from tests.cases import CONSTRAINTS, OBJECTIVES, Case


def draw(seed, name, kinds, most_rows):
    rng = np.random.default_rng([seed, OBJECTIVES.index(name), len(kinds)])
    n_rows = int(rng.integers(1, most_rows + 1))
    low = int(rng.integers(1, n_rows // (2 if kinds else 1) + 2))
    high = [None, low, low + int(rng.integers(4))][rng.integers(3)]
    return Case.draw(rng, n_rows, name, kinds), low, high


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


@pytest.mark.parametrize("kinds", CONSTRAINTS, ids="+".join)
@pytest.mark.parametrize("name", OBJECTIVES)
@pytest.mark.parametrize("presolve", [True, False])
def test_same_optimum(presolve, name, kinds, repeats):
    for seed in range(repeats(60 if presolve else 8)):
        assert_optimal(*draw(seed, name, kinds, 16), presolve=presolve)


@pytest.mark.parametrize("name", OBJECTIVES)
@pytest.mark.parametrize("presolve", [True, False])
def test_optimum_survives_a_poor_incumbent(presolve, name, monkeypatch, repeats):
    def first_rows_only(self, *_, **__):
        self.offer_rows(np.arange(self.problem.min_size))

    monkeypatch.setattr(job.Job, "search", first_rows_only)
    for seed in range(repeats(100 if presolve else 5)):
        assert_optimal(*draw(seed, name, CONSTRAINTS[seed % 5], 14), presolve=presolve)


@pytest.mark.parametrize("name", ["sharpe", "markowitz"])
def test_shift_split_and_solver_when_probing_gives_up(name, monkeypatch, repeats):
    """Small problems never get that far, so give probing no time."""
    probe = pair_sum._Proof.probe
    monkeypatch.setattr(pair_sum._Proof, "probe", lambda self, part, _: probe(self, part, 1))
    monkeypatch.setattr(pair_sum, "SOLVER_KINDS", 6)
    monkeypatch.setattr(job.Job, "search", lambda *_, **__: None)
    calls = 0
    for seed in range(repeats(40)):
        calls += assert_optimal(*draw(seed, name, CONSTRAINTS[seed % 5], 12)).solver_calls
    assert calls > 40


@pytest.mark.parametrize("name", ["none", "underrepresentation", "coverage"])
@pytest.mark.parametrize("kinds", [(), ("quota",)], ids="+".join)
@pytest.mark.parametrize("presolve", [True, False])
def test_largest_then_most_even_then_first(presolve, kinds, name, repeats):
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

            found = divsel.solve(case.problem(low, high), presolve=presolve).indices
            assert merit(found) == max(map(merit, optima))
