"""Full plates: brute force, the level, the estimate, and the lists."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import divsel
from divsel.cleaning import large_library
from divsel.results.record import Record
from tests import naive
from tests.cases import draw_predictions, select_split
from tests.conformal.trust_cases import how_plates_fare

N, M, SIZE = 40, 13, 5
COLUMNS = ["x", "y"]


def laplace(a, b):
    """It needs no scaling, so the reference can compute it on any rows."""
    return np.exp(-np.abs(a[:, None].astype(float) - b).sum(axis=2))


OBJECTIVES = {
    "none": None,
    "distinct": divsel.DistinctHits(laplace, COLUMNS, close=0.2),
    "sharpe": divsel.Sharpe(laplace, COLUMNS),
    "markowitz": divsel.Markowitz(laplace, gamma=3, on=COLUMNS),
    "maxmin": divsel.MaxMin(laplace, COLUMNS),
    "coverage": divsel.Coverage("group"),
    "underrepresentation": divsel.Underrepresentation("group"),
}


def rows(rng, size):
    table = pd.DataFrame(rng.normal(size=(size, 2)), columns=COLUMNS)
    return table.assign(group=rng.permutation(size) % 3, cost=rng.integers(1, 9, size))


def value(name, plate, owned, chance):
    union = pd.concat([plate, owned])
    matrix, size = laplace(*[union[COLUMNS].to_numpy()] * 2), len(plate)
    pairs = np.triu(matrix, 1)[:size]
    if name in ("none", "distinct"):
        return chance.sum() - (name == "distinct") * np.clip((pairs - 0.2) / 0.8, 0, 1).sum()
    if name == "coverage":
        return len(set(plate.group) - set(owned.group))
    if name == "maxmin":
        return 1 - pairs.max()
    facts = {"matrix": matrix, "groups": union.group.to_numpy(), "n_groups": 3, "gamma": 3}
    return naive.values(name, np.ones((1, len(union))), **facts)[0]


@pytest.mark.parametrize("name", OBJECTIVES)
def test_small_plates_equal_brute_force(name, repeats):
    filled = 0
    for seed in range(repeats(6)):
        rng = np.random.default_rng(seed)
        (pred, good), z = draw_predictions(rng, N + M), rows(rng, N + M)
        new, owned = z[N:], rows(rng, 2 * (seed % 2) * (name != "none"))
        limits = [divsel.Budget(22, "cost"), divsel.Quota(max_count=3, on="group")] * (seed % 3 > 0)
        lists = {"include": [N + 1] * (seed > 1), "exclude": [N + 4]}
        asked = {"objective": OBJECTIVES[name], "constraints": limits, **lists}
        result = select_split(
            pred, good, z, N, size=SIZE, owned=owned if len(owned) else None, **asked
        )

        cost, group, forced = new.cost.to_numpy(), new.group.to_numpy(), {1} if seed > 1 else set()
        valid = [
            list(plate)
            for plate in combinations(set(range(M)) - {4}, SIZE)
            if forced <= set(plate)
            and not (
                limits
                and (cost[list(plate)].sum() > 22 or np.bincount(group[list(plate)]).max() > 3)
            )
        ]
        if not valid:
            assert result.status == "empty" and "No plate can be filled" in result.reason
            continue
        floor = 0.9 * max(result.chance[plate].sum() for plate in valid)
        allowed = [
            plate
            for plate in valid
            if result.chance[plate].sum() >= floor - 1e-12
            and result.eligible[list(set(plate) - forced)].all()
        ]
        best = max(value(name, new.iloc[p], owned, result.chance[p]) for p in allowed)
        assert sorted(result.indices) in map(sorted, allowed) and result.status == "optimal"
        assert result.value == pytest.approx(best) and result.check(result.indices).valid
        if result.level is not None:
            hidden = result.step - result.eligible.sum()
            assert result.level == pytest.approx(M * (1 + hidden) / (N + 1) / (SIZE - len(forced)))
        filled += 1
    assert filled > 3


@pytest.mark.parametrize("objective", [None, divsel.Sharpe()], ids=["none", "sharpe"])
@pytest.mark.parametrize("kind", ["useful", "useless", "tied", "tiny"])
def test_at_least_the_level_and_the_interval_hold(kind, objective, repeats):
    runs = how_plates_fare(kind, range(repeats(60)), objective=objective)
    assert runs["FDP / level"].mean() < 1 + 2 * runs["FDP / level"].sem()
    assert runs["wrong for the worst list"].mean() <= 0.1 + 2 * (0.09 / len(runs)) ** 0.5
    assert runs["wrong"].mean() <= 0.1 and runs["covered"].mean() >= 0.85
    assert kind != "useful" or runs["at least"].mean() > 2


def test_they_hold_with_learning_and_with_wild_predictions(repeats):
    for kind in ("learned", "wild"):
        runs = how_plates_fare(kind, range(repeats(20)))
        assert runs["wrong"].mean() <= 0.1 and runs["covered"].mean() >= 0.85


def test_a_recruiters_twenty_places_with_a_quota():
    certified = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        z = rng.choice(["woman", "man"], 700, p=[0.2, 0.8])
        pred, good = draw_predictions(rng, 700, base=-1)
        quota = divsel.Quota(min_share={"woman": 0.5})
        result = select_split(pred, good, z, 400, size=20, constraints=[quota])
        assert len(result) == 20 and (z[400:][result.indices] == "woman").sum() >= 10
        certified.append(result.level is not None)
    assert np.mean(certified) >= 0.95


def test_a_plate_from_outside_the_screen_has_no_level():
    pred, good = draw_predictions(np.random.default_rng(0), 300)
    price = np.where(pred[100:] > np.quantile(pred[100:], 0.1), 9, 1)
    budget = divsel.Budget(6, final_only=True)
    result = divsel.select(
        pred[:100], good[:100], pred[100:], size=6, z_new=price, constraints=[budget]
    )
    assert list(price[result.indices]) == [1] * 6 and result.level is None
    assert "No guarantee" in result.summary() and not result.e_values.any()
    assert Record.loads(result.to_json()).level is None


def test_a_level_of_one_or_more_is_called_no_guarantee():
    pred, good = draw_predictions(np.random.default_rng(0), 3020)
    result = select_split(pred, good, None, 20, size=10)
    summary = " ".join(result.summary().split())
    assert result.level >= 3000 / 21 / 10 and list(result.indices) == list(result.best_predicted)
    assert "at least 0 of these 10" in summary and "pilot" in summary and "Guarantee" not in summary


def test_with_fdr_it_is_that_size_or_nothing():
    pred, good = draw_predictions(np.random.default_rng(0), 300)
    full, none = (
        select_split(pred, good, None, 200, fdr=0.2, size=k, include=[3]) for k in (30, 95)
    )
    assert len(full) == 30 and 3 in full.indices and full.level is None
    assert full.required_size <= 29 and not full.check(full.indices[full.indices != 3])
    assert not len(none) and "size with no fdr" in none.reason


def test_the_chances_use_the_numbers_and_approach_the_truth():
    errors = np.zeros(2)
    for seed in range(20):
        rng = np.random.default_rng(seed)
        pred = rng.normal(size=900)
        y = pred + rng.logistic(size=900) / 2
        truth = 1 / (1 + np.exp(2 * (2.5 - pred[300:])))
        for i, (outcomes, told) in enumerate([(y, {"good_above": 2.5}), (y > 2.5, {})]):
            result = select_split(pred, outcomes, None, 300, size=30, **told)
            errors[i] += np.abs(result.chance - truth)[result.indices].mean() / 20
    assert errors[0] < 0.1 and errors[0] < errors[1]


@pytest.mark.parametrize("case", ["rounded copy", "rounded candidates", "replicates"])
def test_owning_the_measured_rows_changes_nothing_that_the_screen_does(case):
    rng = np.random.default_rng(0)
    (pred, good), z = draw_predictions(rng, 200), rng.normal(size=(200, 6))
    z[140:] = z[140:].round(0 if case == "rounded candidates" else 99)
    cal = pd.DataFrame(z[:140]).assign(pred=pred[:140], good=good[:140]).rename("c{}".format)
    if case == "replicates":
        cal = pd.concat([cal, cal])
        cal.iloc[140:, :6] += rng.normal(size=(140, 6)) / 5
    tables = {"z_cal": cal.iloc[:, :6], "z_new": pd.DataFrame(z[140:])}
    asked = {"fdr": 0.3, "objective": divsel.Sharpe(), "solver": "native", **tables}
    plain, owning = (
        divsel.select(cal.pred, cal.good, pred[140:], owned=owned, **asked)
        for owned in (None, cal.iloc[:, :6].round(2))
    )
    assert len(owning) and list(plain.eligible) == list(owning.eligible)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_those_included_take_every_well(name):
    rng = np.random.default_rng(0)
    asked = {"objective": OBJECTIVES[name], "size": 2, "include": [N, N + 5]}
    result = select_split(*draw_predictions(rng, N + M), rows(rng, N + M), N, **asked)
    assert sorted(result.indices) == [0, 5] and result.at_least == 0


def test_learning_fills_a_plate():
    x = np.random.default_rng(0).normal(size=(400, 3))
    selector = divsel.DiverseSelector(
        LinearRegression(), divsel.DistinctHits(), size=10, good_above=1
    )
    result = selector.screen(x[:150], x[:150, 0], x[150:])
    assert len(result) == 10 and (x[150:, 0][result.indices] > 1).mean() >= 0.8 and result.level < 1


def test_of_a_huge_library_only_the_best_part_is_parsed(monkeypatch):
    monkeypatch.setattr(large_library, "FEWEST_EXAMINED", 60)
    pred, good = draw_predictions(np.random.default_rng(0), 400)
    smiles = np.array([f"F{'C' * (i % 20)}O{'C' * (i // 20)}" for i in range(400)], dtype=object)
    smiles[100:][pred[100:] < -0.5] = "never parsed"
    result = select_split(
        pred,
        good,
        smiles,
        100,
        size=4,
        objective=divsel.DistinctHits("tanimoto"),
        assume_random=True,
    )
    hidden = result.step - result.eligible.sum()
    assert result.level == pytest.approx(300 * (1 + hidden) / 101 / 4) and result.left_out.empty
    assert 200 < result.to_frame().reason.str.contains("examined").sum() <= 240
    assert "Warning" not in result.summary()
    np.testing.assert_array_equal(
        result.p_values, select_split(pred, good, None, 100, size=4).p_values
    )
    assert (
        np.isfinite(result.chance).all() and json.loads(result.to_json())["level"] == result.level
    )


def test_a_huge_library_keeps_what_a_quota_needs(monkeypatch):
    monkeypatch.setattr(large_library, "FEWEST_EXAMINED", 60)
    pred, good = draw_predictions(np.random.default_rng(0), 400)
    smiles = [f"F{'C' * (i % 20)}O{'C' * (i // 20)}" for i in range(400)]
    z = pd.DataFrame({"smiles": smiles, "poor": pred < -1.5})
    asked = {"objective": divsel.Sharpe("tanimoto", "smiles"), "size": 4}
    quota = divsel.Quota(min_count={True: 1}, on="poor")
    result = select_split(pred, good, z, 100, constraints=[quota], **asked)
    assert len(result) == 4 and z.poor[result.ids].sum() == 1 and result.level is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give size"),
        ({"size": 3, "max_size": 4}, "not both"),
        ({"fdr": 0.2, "min_yield": 0.5}, "min_yield applies only"),
        ({"size": 3, "rewards": "exact"}, "rewards applies only"),
        ({"size": 1, "include": [0, 1]}, "room for 1"),
        ({"size": 2, "include": [0], "exclude": [0]}, "both include and exclude"),
        ({"size": 2, "exclude": [7]}, "no candidate has"),
        ({"size": 2, "owned": [1]}, "needs an objective"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(divsel.InputError, match=message):
        divsel.select([0, 1], [0, 1], [0, 1, 2], **options)
