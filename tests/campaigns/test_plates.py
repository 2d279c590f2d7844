"""What a campaign orders: random plates, learned ones, pilots and shortlists."""

import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import divsel
from divsel.cli import main
from divsel.model.objectives.new_hits import KNOWN_HIT_WORTH
from tests.campaigns.conftest import ASKED, measured, rows


def test_plates_never_repeat_and_learn(campaign, truth):
    second, third = campaign.next(20), campaign.next(20, min_yield=1)  # the second is still out
    assert len({*campaign.results.id, *second.ids, *third.ids}) == 70
    assert second.status == "optimal" and second.at_least is second.level is None
    score = campaign.add(measured(truth, second)).squeeze()
    assert score.hits == (measured(truth, second).y > 1).sum() > 7
    assert (score.plate, score.expected) == (2, second.expected_good)
    assert campaign.status().returned.tolist() == [30, 20, 0]
    assert campaign.status().kind.tolist() == ["random", "learned", "learned"]
    assert campaign.status(plate=3).equals(third.picks.astype(campaign.status(plate=3).dtypes))
    assert "Guarantee" not in third.summary() and "Plate 3" in third.to_html()


def test_a_plate_has_the_most_new_distinct_hits_by_brute_force(truth):
    truth = rows(32)
    campaign = divsel.Campaign.start(
        "small", truth.drop(columns="y"), close=0.5, **ASKED | {"good_above": 0}
    )
    campaign.add(first := measured(truth, campaign.next(14)))
    pending, plate = campaign.next(3), campaign.next(4, min_yield=0.7)
    assert plate.status == "optimal"

    scaled = plate.candidates.measure.likeness  # its scale includes the owned rows
    spread = np.ptp(truth[["a", "b"]].iloc[plate.data.positions], axis=0) / np.ptp(
        scaled.features[plate.candidates.place[plate.data.positions]], axis=0
    )
    x = (truth[["a", "b"]] / spread).to_numpy()
    alike = np.exp(-((x[:, None] - x) ** 2).sum(axis=2) / 2)
    shared, p = np.clip((alike - 0.5) * 12 + 0.5, 0, 1), plate.chance
    new = p * (1 - shared[:, first.index[first.y > 0]]).prod(axis=1)
    new *= (1 - shared[:, pending.indices] * pending.chance[pending.indices]).prod(axis=1)

    def value(members):
        pairs = sum(shared[i, j] * new[i] * new[j] for i, j in combinations(members, 2))
        return (new + KNOWN_HIT_WORTH * (p - new))[list(members)].sum() - pairs

    free = np.flatnonzero(~np.isnan(p))
    floor = 0.7 * np.sort(p[free])[-4:].sum()
    best = max(value(each) for each in combinations(free, 4) if p[list(each)].sum() >= floor)
    assert len(free) == 15 and plate.value == pytest.approx(best) == value(plate.indices)


@pytest.mark.parametrize("is_first", [True, False])
def test_constraints_and_lists_hold(is_first, campaign, truth):
    if is_first:
        campaign.undo(), campaign.undo()
    wanted, barred = truth.id[~truth.id.isin(campaign.results.id)].to_numpy()[[0, 1]]
    limits = {"group": "site", "min_share": {"north": 0.75}, "budget": {"price": 40}}
    plate = campaign.next(12, include=[wanted], exclude=[barred], **limits).picks
    assert len(plate) == 12 and (plate.site == "north").sum() >= 9 and plate.price.sum() <= 40
    assert wanted in set(plate.id) and barred not in set(plate.id)
    count = len(campaign.status())
    assert not len(campaign.next(12, budget={"price": 5})) and len(campaign.status()) == count


def test_the_same_file_and_call_give_the_same_plate_in_python_and_the_command(campaign):
    shutil.copy(campaign.path, "moved")
    campaign.next(10, out="python.csv")
    assert main(["campaign", "next", "moved", "--size", "10", "--out", "command.csv"]) == 0
    assert main(["campaign", "status", "moved", "--plate", "2", "--out", "again.csv"]) == 0
    assert len({Path(f"{n}.csv").read_bytes() for n in ("python", "command", "again")}) == 1


def test_a_history_starts_the_model_and_gives_no_estimate(truth):
    history = rows(40, seed=1).assign(id=[f"h{i}" for i in range(40)])
    campaign = divsel.Campaign.start("new", truth.drop(columns="y"), history=history, **ASKED)
    first = campaign.next(20, min_yield=1)
    assert first.picks.a.mean() > 1 and np.isnan(first.expected_good)
    campaign.add(measured(truth, first))
    second = campaign.next(20, min_yield=1)
    assert second.chance[truth.a.idxmin()] < 0.1  # no plate has had such a row
    assert second.expected_good > 5 and campaign.results.history.sum() == 40


def test_a_pilot_is_uniform_and_is_drawn_again_after_an_undo(campaign):
    drawn = []
    for seed in [0, *range(40)]:
        pilot = campaign.next(10, pilot=True, top=20, seed=seed)
        drawn.append(sorted(pilot.indices))
        campaign.undo()
    best = np.argsort(np.nan_to_num(-pilot.predictions, nan=np.inf))[:20]
    counts = pd.Series(np.ravel(drawn[1:])).value_counts()
    assert drawn[0] == drawn[1] and set(counts.index) == set(best) and counts.between(9, 31).all()


def test_a_shortlist_keeps_its_fdr_after_several_plates(tmp_path, repeats):
    shares, sizes = [], []
    for seed in range(repeats(20)):
        truth = rows(500, seed)
        campaign = divsel.Campaign.start(
            tmp_path / str(seed), truth.drop(columns="y"), **ASKED | {"good_above": 0.6}
        )
        for asked in (
            {"size": 20},
            {"size": 10},
            {"size": 10},
            {"size": 60, "pilot": True, "top": 200},
        ):
            campaign.add(measured(truth, campaign.next(min_yield=1, **asked)))
        chosen = measured(truth, campaign.shortlist(fdr=0.25, objective="none"))
        shares.append((chosen.y <= 0.6).sum() / max(len(chosen), 1))
        sizes.append(len(chosen))
    assert 0.1 < np.mean(shares) < 0.25 + 2 * pd.Series(shares).sem() and np.mean(sizes) > 20


def test_the_rules_of_a_shortlist(campaign, truth):
    def refused(words):
        with pytest.raises(divsel.InputError, match=words):
            campaign.shortlist(fdr=0.5)

    campaign.next(10)
    refused("new pilot")
    pilot = campaign.next(60, pilot=True, top=140)
    refused("no results yet")
    campaign.add((results := measured(truth, pilot))[3:])
    first = campaign.shortlist(fdr=0.5)
    assert (first.data.n, first.data.m) == (60, 80) and first.data.good.sum() == (
        results.y[3:] > 1
    ).sum()
    assert len(first) and "different" not in first.summary()

    # Neither a retest nor a candidate's own result reaches the screen.
    tried = truth.loc[truth.id == first.ids[0], ["id", "y"]]
    earlier = campaign.results[["id", "y"]][:10]
    campaign.add(pd.concat([results[3:].assign(y=9), tried, earlier.assign(y=-earlier.y)]))
    second = campaign.shortlist(fdr=0.5)
    np.testing.assert_array_equal(second.p_values, first.p_values)
    assert list(second.promise.eligible) == list(first.promise.eligible)
    assert first.ids[0] not in second.ids and "2 different shortlists" in " ".join(
        str(second).split()
    )
    campaign.undo(), campaign.undo()
    assert "2 different shortlists" in " ".join(str(campaign.shortlist(fdr=0.5)).split())
    assert campaign.shortlist(size=10).at_least is not None


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"top": 50}, "needs pilot"),
        ({"pilot": True, "top": 5}, "above size"),
        ({"pilot": True, "exclude": ["c1"]}, "uniform draw"),
        ({"group": "town"}, "no column 'town'"),
        ({"out": "my.campaign"}, "an input file"),
    ],
)
def test_refusals_order_nothing(asked, message, campaign):
    before = campaign.path.read_bytes()
    with pytest.raises(divsel.InputError, match=message):
        campaign.next(10, **asked)
    assert campaign.path.read_bytes() == before


def test_a_replay_beats_random_plates(truth, capsys):
    truth.drop(columns="id").to_csv("all.csv", index=False)
    line = "simulate all.csv --features a,b --outcome y --good-above 1 --size 20 --plates 2"
    assert main([*line.split(), "--repeats", "2", "--out", "runs.csv"]) == 0
    hits = pd.read_csv("runs.csv").groupby(["plate", "way"]).hits.mean()
    assert hits[1].nunique() == 1 and hits[2, "divsel"] > 2 * hits[2, "random"]
    assert "distinct hits" in capsys.readouterr().out
