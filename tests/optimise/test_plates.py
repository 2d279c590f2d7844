"""Every objective beside owned rows, with forced rows and a floor on chances, by brute force."""

import json
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

import divsel
from divsel.conformal.stopping.rewards.cells import Cells
from divsel.conformal.stopping.rewards.scarcest import Scarcest
from divsel.model.constraints import Rows
from divsel.model.objectives.hits import ExpectedHits
from divsel.model.storage import load_problem, store_problem
from divsel.optimise.job import Job
from divsel.optimise.kinds import Kinds
from divsel.optimise.routes import distinct_hits
from divsel.optimise.search import search
from tests import naive
from tests.model.test_problem import solve_file


class Spread:
    """A user's objective that reads the size, and which rows are in."""

    def bind(self, z):
        self.merit = z.x.to_numpy()
        return self

    def value(self, indices):
        return self.merit[indices].sum() + 0.3 * len(indices)

    def formulate(self, block, x, size):
        return sum(float(merit) * chosen for merit, chosen in zip(self.merit, x)) + 0.3 * size


OBJECTIVES = {
    "none": None,
    "expected-hits": None,
    "underrepresentation": divsel.Underrepresentation("group"),
    "coverage": divsel.Coverage("group"),
    "sharpe": divsel.Sharpe(on=["x", "y"]),
    "markowitz": divsel.Markowitz(gamma=0.3, on=["x", "y"]),
    "maxmin": divsel.MaxMin(on=["x", "y"]),
    "distinct-hits": divsel.DistinctHits(on=["x", "y"], close=0.2),
    "own": Spread(),
}


@dataclass
class Plate:
    """A problem, and the φ of each of its valid sets."""

    problem: divsel.Problem
    values: dict


def draw(name, seed, n_rows=9, *, constrained=True):
    rng = np.random.default_rng([seed, list(OBJECTIVES).index(name)])
    total = n_rows + int(rng.choice([0, 1, 3, 6]))
    points = rng.normal(size=(total, 2))[rng.integers(0, total, total)]
    groups = np.unique(rng.integers(0, rng.integers(2, 6), total), return_inverse=True)[1]
    chances = rng.choice([0, 0.5, 1, *rng.uniform(size=6)], total)
    order = rng.permutation(total)
    rows, owned = order[:n_rows], order[n_rows:]
    low = int(rng.integers(1, n_rows))
    high = int(rng.choice([low, low, low + 2, n_rows]))

    lines = [(np.zeros(n_rows), 0.0)]
    if constrained:
        lines += [(-np.eye(n_rows)[i], -1) for i in rng.permutation(n_rows)[: rng.integers(3)]]
        if rng.integers(2):
            lines.append((-chances[rows], -0.83 * np.sort(chances[rows])[-low:].sum()))
        if rng.integers(2):
            lines.append((rng.integers(1, 4, n_rows), 2 * low + 1))
    weights, limits = (np.array(part, float) for part in zip(*lines))
    limited = Rows(sparse.csr_array(weights), limits, np.zeros(len(limits), int), ("rows",))

    z = {"x": points[:, 0], "y": points[:, 1], "group": groups}
    whole = divsel.Problem(z, OBJECTIVES[name]).measure
    whole = ExpectedHits.of(chances) if name == "expected-hits" else whole.with_chances(chances)
    measure = whole.take_beside(rows[::-1], owned).take(np.arange(n_rows)[::-1])
    matrix = naive.rbf(points)
    overlap = np.clip((matrix - 0.2) / 0.8, 0, 1)

    def value(picks):
        union = np.concatenate([picks, owned])
        pairs = [*combinations(picks, 2), *((i, j) for i in picks for j in owned)]
        if name in ("none", "expected-hits"):
            return len(picks) if name == "none" else chances[picks].sum()
        if name == "distinct-hits":
            return chances[picks].sum() - sum(overlap[pair] for pair in pairs)
        if name == "maxmin":
            return min((1 - matrix[pair] for pair in pairs), default=None)
        if name == "coverage":
            return len(set(groups[picks]) - set(groups[owned]))
        if name == "own":
            return points[union, 0].sum() + 0.3 * len(union)
        x = np.bincount(union, minlength=total)[None] * 1.0
        known = {"matrix": matrix, "groups": groups, "n_groups": groups.max() + 1, "gamma": 0.3}
        return naive.values(name, x, **known)[0]

    values = {
        picks: value(rows[list(picks)])
        for size in range(low, high + 1)
        for picks in combinations(range(n_rows), size)
        if (weights[:, picks].sum(axis=1) <= limits + 1e-12).all()
    }
    problem = divsel.Problem.of(measure, Rows.stack([limited], n_rows), low, high)
    return Plate(problem, {picks: v for picks, v in values.items() if v is not None})


def assert_best(plate, **options):
    solution = divsel.solve(plate.problem, **options)
    assert solution.status == ("optimal" if plate.values else "infeasible")
    if plate.values:
        best = pytest.approx(max(plate.values.values()), abs=1e-7)
        assert (solution.value, plate.values[tuple(solution.indices)]) == (best, best)
    return solution


@pytest.mark.parametrize("name", OBJECTIVES)
@pytest.mark.parametrize("route", ["auto", "highs", "no presolve", "native", "native first"])
def test_every_route_finds_the_best_plate(route, name, monkeypatch, repeats):
    options = {"presolve": False} if route == "no presolve" else {"solver": route}
    if route == "native first":
        monkeypatch.setattr("divsel.optimise.solve.HIGHS_ROWS", 0)
        options = {}
    for seed in range(repeats(4 if route == "no presolve" else 10)):
        plate = draw(name, seed)
        try:
            solution = assert_best(plate, **options)
        except divsel.InputError as error:
            assert route == "native" and "needs a MILP solver" in str(error)
            assert name == "own" or len(plate.problem.rows)
            assert name not in ("sharpe", "markowitz", "distinct-hits")
        else:
            assert route != "highs" or solution.proved_by in ("highs", "presolve")


@pytest.mark.parametrize("name", OBJECTIVES)
def test_closed_forms_with_nothing_but_owned_rows(name, repeats):
    for seed in range(repeats(15)):
        assert_best(draw(name, seed, 7, constrained=False))


@pytest.mark.parametrize("solver", divsel.available_solvers())
@pytest.mark.parametrize("dense", [False, True])
def test_pairs_are_added_as_they_matter(dense, solver, monkeypatch, repeats):
    monkeypatch.setattr(distinct_hits, "FEW_PAIRS", 0)
    monkeypatch.setattr(distinct_hits, "ROOM", 0.5)
    monkeypatch.setattr(distinct_hits, "DENSE", 0 if dense else 100)
    monkeypatch.setattr("divsel.model.objectives.hits.FEW_ROWS", 0)
    monkeypatch.setattr(Job, "search", lambda *_, **__: None)
    for seed in range(repeats(15 if solver == "highs" else 2)):
        plate = draw("distinct-hits", seed)
        assert assert_best(plate, solver=solver).proved_by == solver
        assert dense or "matrix" not in vars(plate.problem.measure.likeness)


@pytest.mark.parametrize("name", [name for name in OBJECTIVES if name != "own"])
def test_search_the_export_and_the_record_agree(name, tmp_path, repeats):
    for seed in range(repeats(8)):
        plate = draw(name, seed)
        problem, kinds = plate.problem, Kinds(plate.problem)
        if not plate.values:
            continue
        found, sizes = kinds.count[None].copy(), np.array([[problem.min_size], [problem.max_size]])
        (value,) = search(kinds.arrays, found, *sizes, 0 * kinds.count, 64, 5)
        if value > -np.inf:
            assert value == pytest.approx(plate.values[tuple(kinds.members(found[0]))], abs=1e-7)
        problem.write(path := tmp_path / "model.mps")
        exported = plate.values[tuple(sorted(solve_file(path)))]
        assert exported == pytest.approx(max(plate.values.values()), rel=1e-4, abs=1e-6)
        text = json.dumps(store_problem(problem), default=np.ndarray.tolist)
        loaded = load_problem(json.loads(text), problem.n_rows)
        for picks in list(plate.values)[::7]:
            assert loaded.value(picks) == pytest.approx(plate.values[picks], abs=1e-7)


def test_the_scarcest_groups_rewards_count_the_owned_rows(repeats):
    for seed in range(repeats(12)):
        measure = draw("underrepresentation", seed, 6, constrained=False).problem.measure
        chance = np.random.default_rng(seed).uniform(0.2, 0.8, 6)
        cells = Cells(*np.array([[5, 1, 1, 4], [6, 1, 2, 3], [6, 2, 3, 4]]).T)
        for (step, count, low, high), reward in zip(
            zip(*cells), Scarcest(measure, 2).estimate(cells, chance)[0]
        ):
            mean = 0
            for way, weight in naive.labellings(chance / (1 - chance), step, count):
                left = [row for row in range(step) if row not in way]
                sets = (s for size in range(low, high + 1) for s in combinations(left, size))
                mean += weight * max(measure.value(np.array(picks)) for picks in sets)
            assert reward == pytest.approx(mean)


def test_the_likeliest_of_many_rows_need_no_solver():
    chances, n_rows = np.random.default_rng(0).uniform(size=200_000), 200_000
    forced = sparse.csr_array(([-1.0], ([0], [chances.argmin()])), (1, n_rows))
    rows = Rows(forced, np.array([-1.0]), np.zeros(1, int), ("include",))
    solution = divsel.solve(divsel.Problem.of(ExpectedHits.of(chances), rows, 96, 96))
    assert solution.proved_by == "closed form"
    assert solution.value == pytest.approx(np.sort(chances)[-95:].sum() + chances.min())


def test_auto_leaves_sparse_pairs_to_highs_and_dense_ones_to_native():
    points = np.random.default_rng(0).normal(size=(70, 5))
    for close, prover in ((0.7, "highs"), (0.0, "native")):
        problem = divsel.Problem(points, divsel.DistinctHits(close=close), 60, 60)
        assert divsel.solve(problem).proved_by == prover
