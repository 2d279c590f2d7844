"""The objectives on distances, past the sizes of brute force; and what is refused."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import divsel
from divsel.cli import main
from divsel.optimise.job import Job, Policy
from divsel.optimise.native import independent
from divsel.optimise.tabu import search_tabu
from divsel.results.record import Record
from tests import naive
from tests.cases import CONSTRAINTS, ON_DISTANCES, Case, draw_predictions, select_split

POINTS = np.random.default_rng(0).normal(size=(90, 3))
MATRIX = squareform(pdist(POINTS))


@pytest.mark.parametrize("name", ON_DISTANCES)
@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("quota", [True, False])
def test_our_own_proof_agrees_with_a_solvers(name, whole, quota):
    z = pd.DataFrame((10 * MATRIX).round() if whole else MATRIX).assign(side=POINTS[:, 0] > 1)
    limits = [divsel.Quota(min_count={True: 4}, on="side")] * quota
    problem = divsel.Problem(
        z, ON_DISTANCES[name](on=range(90), metric="precomputed"), 7, 7, limits
    )
    ours, theirs = divsel.solve(problem), divsel.solve(problem, "highs")
    assert (ours.status, theirs.proved_by) == ("optimal", "highs")
    assert ours.value == pytest.approx(theirs.value, rel=1e-6)
    assert divsel.solve(problem, time_limit=0).bound >= ours.value


@pytest.mark.parametrize("name", ON_DISTANCES)
@pytest.mark.parametrize(
    "metric", ["euclidean", "seuclidean", "mahalanobis", "cosine", "chebyshev"]
)
def test_a_metric_equals_its_matrix(name, metric):
    matrix = squareform(pdist(POINTS[:25], metric))
    by_name, given = (
        divsel.solve(divsel.Problem(z, ON_DISTANCES[name](metric=how), 5, 5), "native")
        for z, how in ((POINTS[:25], metric), (matrix, "precomputed"))
    )
    expected = naive.on_distances(name, np.ones((1, 5)), matrix, by_name.indices)[0]
    assert by_name.value == pytest.approx(expected) == given.value


@pytest.mark.parametrize("name", ON_DISTANCES)
def test_the_exported_model_has_the_same_optimum(name, tmp_path):
    for seed, kinds in enumerate(CONSTRAINTS):
        case = Case.draw(np.random.default_rng(seed), 9, name, kinds)
        model = (problem := case.problem(2, 4)).to_pyomo()
        model.objective.expr, model.objective.sense = -model.objective.expr, 1
        point = divsel.get_solver("highs").solve(model, start=None, time_limit=60).point
        members = [i for i in range(9) if point and point[model.x[i]] > 0.5]
        found = case.value(np.array(members), 2, 4) if members else -np.inf
        assert found == pytest.approx(case.optimum(np.arange(9), 2, 4), rel=1e-5)
    problem.write(tmp_path / "model.mps")


def test_a_matrix_with_no_names_or_with_numbers_for_names(tmp_path):
    matrix = (3 * MATRIX[:6, :6]).round()
    for names in (True, False):
        pd.DataFrame(matrix, range(1, 7), range(1, 7)).to_csv(
            tmp_path / "d.csv", header=names, index=names
        )
        read = divsel.read_distances(tmp_path / "d.csv")
        assert (read.to_numpy() == matrix).all() and list(read) == list("123456")


def test_the_tree_finds_a_set_just_if_there_is_one(repeats):
    for seed in range(repeats(150)):
        rng = np.random.default_rng(seed)
        close = np.triu(rng.random((13, 13)) < rng.uniform(0.1, 0.7), 1)
        every = naive.subsets(13)
        largest = int(every[((every @ close) * every).sum(axis=1) == 0].sum(axis=1).max())
        for need in (largest, largest + 1):
            alives, takens = np.zeros((2, 15, 1), np.uint64)
            alives[0], depth = independent.packed(np.ones(13, bool)), np.ones(1, np.int64)
            bits = independent.packed(close | close.T | np.eye(13, dtype=bool))
            ending = independent.branch(bits, alives, takens, depth, need, 10_000)
            assert ending == (independent.FOUND if need == largest else independent.NONE)
            if need == largest:
                taken = independent.unpacked(takens[depth[0] - 1], 13)
                assert taken.sum() == need and not close[taken][:, taken].any()


@pytest.mark.parametrize("name", ["sharpe", "maxsum", "representative"])
def test_tabu_search_alone_reaches_the_optimum_under_constraints(name):
    for seed in range(10):
        case = Case.draw(np.random.default_rng(seed), 14, name, ("budget",) * (seed % 2))
        search_tabu(job := Job(case.problem(4, 4), Policy(), math.inf), 0.02)
        assert job.value == pytest.approx(case.optimum(np.arange(14), 4, 4), rel=1e-7)


def test_a_huge_distance_that_no_set_may_use_proves_nothing_false():
    z = pd.DataFrame(MATRIX[:12, :12].copy()).assign(cost=[9] + [1] * 11)
    z.iloc[0, 1] = z.iloc[1, 0] = 1e13
    best = max(MATRIX[np.ix_(s, s)].sum() / 2 for s in combinations(range(1, 12), 4))
    problem = divsel.Problem(
        z, divsel.MaxSum(on=range(12), metric="precomputed"), 4, 4, [divsel.Budget(4, "cost")]
    )
    for options in ({"solver": "native"}, {"presolve": False}):
        solution = divsel.solve(problem, time_limit=2, **options)
        assert solution.bound >= best and (
            solution.status == "feasible" or solution.value == pytest.approx(best)
        )


@pytest.mark.parametrize("name", ON_DISTANCES)
def test_select_takes_a_matrix_or_a_metric_and_owned_items(name):
    pred, good = draw_predictions(np.random.default_rng(0), 90)
    asked = {"fdr": 0.3, "min_size": 4, "max_size": 6, "assume_random": True}
    given = select_split(
        pred, good, MATRIX, 60, objective=ON_DISTANCES[name](metric="precomputed"), **asked
    )
    assert given.value == pytest.approx(
        naive.on_distances(name, np.ones((1, len(given))), MATRIX, 60 + given.indices)[0]
    )
    assert (
        "mean distance" in given.summary() and "nearest_distance" in given.picks and given.to_html()
    )
    stored = Record.loads(given.to_json()).check(list(map(str, given.ids)))
    assert stored.valid and (name == "representative" or stored.value == pytest.approx(given.value))

    objective = ON_DISTANCES[name](metric="euclidean")
    plate = select_split(
        pred[:87], good[:87], POINTS[:87], 60, size=3, objective=objective, owned=POINTS[87:]
    )
    members, distances = np.append(60 + plate.indices, [87, 88, 89]), MATRIX.copy()
    if name == "dispersion":  # a pair of owned items does not count
        distances[87:, 87:] = np.inf
    assert plate.value == pytest.approx(
        naive.on_distances(name, np.ones((1, 6)), distances, members)[0]
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d[:, :5], "a column for each"),
        (lambda d: np.triu(d), "not symmetric"),
        (lambda d: -d, "negative"),
        (lambda d: d + 1, "diagonal"),
        (lambda d: np.where(d > 3, np.inf, d), "infinite"),
        (lambda d: np.where(d > 3, np.nan, d), "missing"),
    ],
)
def test_a_bad_matrix_is_refused(change, message):
    with pytest.raises(divsel.InputError, match=message):
        divsel.Problem(change(MATRIX), divsel.MaxSum(metric="precomputed"))


@pytest.mark.parametrize(
    "objective", [divsel.MaxMin(), divsel.Sharpe(), divsel.MaxSum(metric="euclidean")]
)
def test_distances_are_refused_as_features(objective):
    with pytest.raises(divsel.InputError, match="matrix of distances"):
        divsel.Problem(pd.DataFrame(MATRIX), objective, 3, 3)
    with pytest.raises(divsel.InputError, match="matrix of distances"):
        select_split(np.arange(90), np.arange(90) > 9, MATRIX, 60, fdr=0.2, objective=objective)


@pytest.mark.parametrize(
    "form", ["square", "triangle", "shuffled", "pairs", "bare pairs", "xlsx", "features"]
)
def test_the_command_reads_each_form(form, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = [f"p{i}" for i in range(12)]
    square = pd.DataFrame(MATRIX[:12, :12], names, names)
    upper = square.where(np.triu(np.ones((12, 12), bool), 1))
    pairs = upper.stack().dropna().rename_axis(["a", "b"]).rename("distance")
    table = pd.DataFrame(POINTS[:12], columns=list("xyz")).assign(name=names, cost=range(12))
    table[::-1].to_csv("rows.csv", index=False)
    path = "d.xlsx" if form == "xlsx" else "d.csv"
    {
        "square": lambda: square.to_csv(path, sep=";", decimal=","),
        "triangle": lambda: upper.to_csv(path),
        "shuffled": lambda: square[names[::-1]].to_csv(path),
        "pairs": lambda: pairs.to_csv(path),
        "bare pairs": lambda: pairs.to_csv(path, sep=" ", header=False),
        "xlsx": lambda: square.to_excel(path),
        "features": lambda: None,
    }[form]()
    given = "--features x,y,z --metric euclidean" if form == "features" else f"--distances {path}"
    assert (
        main(
            f"solve rows.csv --id name {given} --objective maxsum --size 3 --budget cost=9".split()
        )
        == 0
    )
    allowed = (s for s in combinations(range(12), 3) if sum(s) <= 9)
    best = max(MATRIX[np.ix_(s, s)].sum() / 2 for s in allowed)
    assert f"sum of distances: {best:.6g} (proven" in capsys.readouterr().err
    if form != "features":
        assert main(f"solve {given} --objective representative --size 2".split()) == 0
        assert len(capsys.readouterr().out.split()) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,d\nx,y,1\nx,z,2\n", "no distance between 'y' and 'z'"),
        ("a,b,d\nx,y,1\nx,y,2\n", "another row gives otherwise"),
        ("a,b,d\nx,y,1\ny,x,2\n", "not symmetric at 'x'"),
        (",a,b,c\nx,0,4,5\ny,4,0,6\nz,5,6,0\n", "same names along its top"),
        (",x,y\nx,0,far\ny,1,0\n", "no number"),
    ],
)
def test_a_bad_file_is_refused(text, message, tmp_path, capsys):
    (path := tmp_path / "d.csv").write_text(text)
    assert main(["solve", "--distances", str(path), "--objective", "maxmin", "--size", "2"]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("name", ["maxsum", "dispersion"])
@pytest.mark.parametrize("metric", ["sqeuclidean", "russellrao"])
def test_a_far_calibration_row_blurs_no_value(name, metric):
    points = (
        POINTS.copy() if metric == "sqeuclidean" else np.tile(POINTS > 0, 3) ^ (np.arange(9) < 2)
    )
    points[0] = 1e8
    pred, good = draw_predictions(np.random.default_rng(0), 87)
    objective = ON_DISTANCES[name](metric=metric)
    plate = select_split(
        pred,
        good,
        points[:87],
        60,
        size=4,
        objective=objective,
        owned=points[87:],
        assume_random=True,
    )
    distances = squareform(pdist(points, metric))
    if name == "dispersion":
        distances[87:, 87:] = np.inf
    truth = naive.on_distances(
        name, np.ones((1, 7)), distances, np.append(60 + plate.indices, [87, 88, 89])
    )[0]
    assert plate.status == "optimal" and plate.value == pytest.approx(truth, rel=1e-9)
    assert Record.loads(plate.to_json()).check(list(map(str, plate.ids))).value == pytest.approx(
        truth
    )


def test_corners():
    lone_pair = np.zeros((6, 6))
    lone_pair[0, 1] = lone_pair[1, 0] = 0.3
    assert (
        divsel.solve(divsel.Problem(lone_pair, divsel.MaxSum(metric="precomputed"), 2)).value == 0.3
    )
    one = divsel.Problem([0, 1, 5, 1e7], divsel.MaxSum(metric="euclidean"), 1, 1)
    assert divsel.solve(one, "highs").status == "optimal"
    for metric in (
        "mahalanobis",
        "seuclidean",
    ):  # a column's scale, or a constant one, changes nothing
        stretched = divsel.Problem(
            np.c_[POINTS * [1e8, 1, 1], np.ones(90)], divsel.MaxMin(metric=metric)
        )
        np.testing.assert_allclose(
            stretched.distances, squareform(pdist(POINTS, metric)), atol=1e-9
        )


@pytest.mark.parametrize(
    "text",
    [
        "A,B,5\nA,C,7\nB,C,9",
        "1,2,5\n1,3,7\n2,3,9",
        "0,,\n5,0,\n7,9,0",
        "a,b,c\na,0,5,7\nb,5,0,9\nc,7,9,0",
    ],
)
def test_three_rows_are_not_misread(text, tmp_path):
    (path := tmp_path / "d.csv").write_text(text)
    assert squareform(divsel.read_distances(path).to_numpy()).tolist() == [5, 7, 9]
