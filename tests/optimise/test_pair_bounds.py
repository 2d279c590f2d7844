"""The bounds on the sum over pairs, against eigenvalues, SciPy and every subset."""

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.optimize import minimize

import divsel
from divsel.optimise.kinds import Kinds
from divsel.optimise.native import branch, shift
from tests import naive
from tests.cases import random_matrix


def tuned(matrix, total, room=1):
    n = len(matrix)
    start, safe = np.full(n, total / n), shift.uniform_shift(matrix)
    return shift.best_shift(matrix, np.zeros(n), np.full(n, room), float(total), start, safe)


def least_curvature(matrix, diagonal):
    along = null_space(np.ones((1, len(matrix))))
    return np.linalg.eigvalsh(along.T @ (matrix - np.diag(diagonal)) @ along)[0]


@pytest.mark.parametrize("room", [1, 3])
def test_a_tuned_shift_is_always_valid(room, repeats):
    for seed in range(repeats(150)):
        rng = np.random.default_rng(seed)
        matrix = random_matrix(rng, int(rng.integers(2, 50)))
        total = int(rng.integers(room * len(matrix) + 1))
        assert least_curvature(matrix, tuned(matrix, total, room)) > -1e-14


@pytest.mark.parametrize("estimate", [np.nan, np.inf, 5.0])
def test_no_bound_rests_on_the_estimate(estimate, monkeypatch):
    monkeypatch.setattr(shift, "estimate_shift", lambda matrix, *_: np.full(len(matrix), estimate))
    matrix = naive.rbf(np.random.default_rng(0).normal(size=(12, 4)))
    with np.errstate(invalid="ignore"):
        assert least_curvature(matrix, tuned(matrix, 4)) == pytest.approx(0, abs=1e-11)


@pytest.mark.parametrize("seed", range(3))
def test_a_tuned_shift_nearly_reaches_the_semidefinite_bound(seed):
    """The bound of a shift is a convex program, and so is the best bound. SciPy solves both."""
    n, total = 10, 4
    matrix = naive.tanimoto(np.random.default_rng(seed).binomial(1, 0.3, (n, 20)))

    def least(cost, start, *zeros, **options):
        rows = [{"type": "eq", "fun": zero} for zero in zeros]
        return minimize(cost, start, constraints=rows, tol=1e-10, **options).fun

    def bound(diagonal):
        convex = matrix - np.diag(diagonal)
        return least(
            lambda x: x @ convex @ x + diagonal @ x,
            np.full(n, total / n),
            lambda x: x.sum() - total,
            bounds=[(0, 1)] * n,
        )

    best = least(
        lambda w: np.sum(matrix * (w.reshape(n, 4) @ w.reshape(n, 4).T)),
        np.random.default_rng(0).normal(0.2, 0.2, 4 * n),
        lambda w: (w.reshape(n, 4) ** 2).sum(axis=1) - w[::4],
        lambda w: w.reshape(n, 4).sum(axis=0) - [total, 0, 0, 0],
        options={"maxiter": 500},
    )
    uniform = bound(np.full(n, shift.uniform_shift(matrix)))
    assert uniform + 0.9 * (best - uniform) < bound(tuned(matrix, total)) < best + 1e-6


def test_keys_sort_as_their_merits_and_name_their_variables():
    merits = [-np.inf, -3.0, -1e-300, 0.0, 1e-9, 1.0, 1 + 1e-12, np.inf]
    mask = getattr(branch._index_bits, "py_func", branch._index_bits)(len(merits))
    key = getattr(branch._key, "py_func", branch._key)
    keys = [key(merit, 7 - place, mask) for place, merit in enumerate(merits)]
    assert keys == sorted(keys) and [7 - (each & mask) for each in keys] == list(range(8))


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_of_shifts_agrees_with_highs_where_rows_repeat(seed):
    rng = np.random.default_rng(seed)
    bits = rng.binomial(1, 0.2, (48, 40))[[*range(48), *rng.integers(48, size=8)]]
    problem = divsel.Problem(bits, divsel.Sharpe("tanimoto"), 6, 9)
    ours, theirs = (divsel.solve(problem, solver) for solver in ("native", "highs"))
    assert (ours.proved_by, theirs.proved_by) == ("native", "highs")
    assert ours.value == pytest.approx(theirs.value, rel=1e-9)


@pytest.mark.parametrize("size", range(1, 11))
def test_rounded_limits_are_the_tightest_that_keep_every_valid_set(size):
    z = {"x": np.arange(10.0), "g": list("aaaabbbccc"), "cost": [1, 2, 4, 1, 2, 4, 1, 2, 4, 4]}
    constraints = [divsel.Quota(0.18, 0.55, on="g"), divsel.Budget(14.5, "cost")]
    kinds = Kinds(divsel.Problem(z, divsel.Sharpe(on="x"), constraints=constraints))
    every = naive.subsets(10)
    uses = every[every.sum(axis=1) == size] @ kinds.rows[0].toarray().T
    plain, rounded = kinds.arrays.limits, kinds.limits_at(size)
    assert ((uses <= rounded) == (uses <= plain)).all() and rounded[-1] == plain[-1]
    for use, limit in zip(uses.T[:-1], rounded):
        if use.min() <= limit < use.max():
            assert limit == pytest.approx(use[use <= limit].max(), abs=1e-6)


@pytest.mark.parametrize("failure", [([np.nan], 0), ([0.9], 1)])
def test_a_failed_eigenvalue_gives_a_shift_that_is_valid_anyway(failure, monkeypatch):
    monkeypatch.setattr(shift.lapack, "dsyevr", lambda *_, **__: failure)
    matrix = np.kron([[0, 1], [1, 0]], np.ones((6, 6))) + np.eye(12)
    assert least_curvature(matrix, np.full(12, shift.uniform_shift(matrix))) >= 0


@pytest.mark.parametrize("solver", ["native", "highs", "no presolve"])
def test_rows_that_are_all_one_kind(solver):
    problem = divsel.Problem(np.ones((3, 3)), divsel.Markowitz("precomputed", gamma=0.5))
    options = {"presolve": False} if solver == "no presolve" else {"solver": solver}
    solution = divsel.solve(problem, **options)
    assert (solution.status, solution.value, len(solution.indices)) == ("optimal", 1.0, 2)


@pytest.mark.parametrize("quick", [0, 500])
def test_the_uniform_shift_is_the_least_curvature(quick, monkeypatch):
    monkeypatch.setattr(shift, "QUICK_EIGENVALUE", quick)
    matrix = naive.tanimoto(np.random.default_rng(0).binomial(1, 0.3, (20, 30)))
    assert shift.uniform_shift(matrix) == pytest.approx(least_curvature(matrix, np.zeros(20)))
