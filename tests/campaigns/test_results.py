"""Results as labs send them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import divsel
from divsel.campaigns.cache import cache_of
from divsel.cli import main
from tests.campaigns.conftest import ASKED, measured

SMILES = [f"F{'C' * (i % 6 + 1)}N{'C' * (i // 6 + 1)}c1ccccc1" for i in range(30)]


@pytest.fixture
def compounds(truth):
    library = pd.DataFrame({"id": range(32), "smiles": [*SMILES, f"{SMILES[0]}.Cl", "not one"]})
    asked = {"id": "id", "smiles": "smiles", "outcome": "IC50", "good_below": 10}
    return divsel.Campaign.start("kinase", library, **asked)


def test_partial_late_repeated_censored_and_failed_results(campaign):
    a, b, c, d, e = campaign.next(5).ids
    Path("first.csv").write_text(f"Run 7\n\nID;Y\n{a};2,5\n{b};>3\n{c};failed\n{d};\n{a};2,5\n")
    assert campaign.add("first.csv")[["returned", "hits"]].to_numpy().tolist() == [[3, 2]]
    late = pd.DataFrame({"id": [d, e, a, a, a], "y": [4, 0, 0, 0.5, 0.25]})
    assert campaign.add(late)[["returned", "hits"]].to_numpy().tolist() == [[5, 2]]
    assert campaign.results.y[30:].tolist() == [2.5, ">3", "failed", 2.5, 4, 0, 0, 0.5, 0.25]
    assert set(campaign.results.plate[30:]) == {2}


def test_the_same_results_twice_change_nothing_in_any_format(campaign, truth):
    results = measured(truth, campaign.next(10)).assign(day="Monday")
    campaign.add(results[:6])
    campaign.add(results)  # the lab's file has grown
    before = campaign.path.read_bytes()
    results[::-1].to_excel("again.xlsx", index=False)
    assert campaign.add("again.xlsx").empty and campaign.path.read_bytes() == before
    assert len(campaign.results) == 40
    campaign.add(results.assign(day="Friday"))  # a retest with equal values
    assert len(campaign.results) == 50


def test_undo_withdraws_and_loses_nothing(campaign, truth):
    plate, before = campaign.next(10), campaign.status()
    campaign.add(measured(truth, plate).assign(y=99))
    assert "10 results" in campaign.undo() and campaign.status().equals(before)
    campaign.status(out="all.csv")
    assert pd.read_csv("all.csv").query("withdrawn").y.tolist() == [99] * 10
    assert "plate 2" in campaign.undo() and list(campaign.next(10).ids) == list(plate.ids)
    campaign.undo(), campaign.undo(), campaign.undo()
    with pytest.raises(divsel.InputError, match="no step to undo"):
        campaign.undo()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": ["c1", "DMSO"], "y": [1, 2]}, "not in the library"),
        ({"id": ["c1", ""], "y": [1, 2]}, "no ID"),
        ({"id": ["c1", "c2"], "y": [1, "high"]}, "no number"),
        ({"id": ["c1", "c2"], "y": [1, -999]}, "stand for a gap"),
        ({"id": ["c1"], "result": [1]}, "'y'"),
        ({"id": ["c1"], "y": [1], "a": [50], "b": [0]}, "other features"),
        ({"id": ["c1", "c2"], "y": [1, 2], "y units": ["nM", "uM"]}, "mixes units"),
    ],
)
def test_bad_results_change_nothing(columns, message, campaign):
    before = campaign.path.read_bytes()
    with pytest.raises(divsel.InputError, match=message):
        campaign.add(pd.DataFrame(columns))
    assert campaign.path.read_bytes() == before


def test_other_units_than_before_are_refused(compounds):
    compounds.add(pd.DataFrame({"id": [1], "IC50": [5], "units": ["nM"]}))
    with pytest.raises(divsel.InputError, match="one threshold cannot serve both"):
        compounds.add(pd.DataFrame({"id": [2], "IC50": [5], "units": ["µM"]}))


def test_a_compound_is_known_by_its_structure(compounds):
    with pytest.raises(divsel.InputError, match="another structure"):
        compounds.add(pd.DataFrame({"id": [2], "IC50": [5], "smiles": [SMILES[3]]}))
    given = {"name": ["30", "theirs", "new"], "value": [1, 1, 1]}
    given["smiles"] = ["", f"O.{SMILES[5]}", "c1ccncc1"]
    compounds.add(pd.DataFrame(given), id="name", outcome="value")
    plate = compounds.next(28)
    assert sorted(plate.ids) == sorted(set(range(30)) - {0, 5})
    assert list(compounds.results.id) == given["name"]


@pytest.mark.parametrize("cache", [b"", b"PK rubbish", None])
def test_the_cache_changes_nothing(cache, compounds):
    first = compounds.next(12).picks
    compounds.add(first.assign(IC50=first.smiles.str.len() - 8))
    expected = compounds.next(6).picks
    compounds.undo()
    cache_of(compounds.path).unlink() if cache is None else cache_of(compounds.path).write_bytes(
        cache
    )
    assert compounds.next(6).picks.equals(expected) and "nearest_measured" in expected


def test_distinct_hits_are_counted_once_over_all_plates(truth):
    x = np.repeat([0, 10, 20, 30], 10) + np.arange(40) / 1000
    library = pd.DataFrame({"id": [f"<i>{i}" for i in range(40)], "x": x})
    campaign = divsel.Campaign.start(
        "series", library, id="id", features="x", outcome="y", good_value="hit"
    )
    for wells in ([0, 1, 10], [11, 20, 21], [30]):
        plate = campaign.next(len(wells), include=list(library.id[wells]))
        campaign.add(plate.picks.assign(y="miss" if wells == [30] else "hit"))
    assert campaign.status().new_distinct_hits.tolist() == [2, 1, 0]
    assert main(["campaign", "status", "series", "--report", "page.html"]) == 0
    page = Path("page.html").read_text(encoding="utf-8")
    assert "Distinct hits: 3" in page and "&lt;i&gt;21" in page and "<i>" not in page


def test_several_criteria_in_per_cent(truth):
    good = ["inhibition>50%", "verdict!=toxic"]
    campaign = divsel.Campaign.start(
        "two", truth.drop(columns="y"), id="id", features="a", good=good
    )
    results = campaign.next(3).picks.assign(
        inhibition=["70%", "70%", "20%"], verdict=["fine", "toxic", "fine"]
    )
    assert campaign.add(results).hits.tolist() == [1]


def test_an_export_goes_back_in_without_what_was_withdrawn(campaign, truth):
    campaign.add(measured(truth, campaign.next(10, min_yield=1)).assign(y=99, note="wrong"))
    campaign.undo()
    campaign.status(out="all.csv")
    assert (
        "nan" not in Path("all.csv").read_text(encoding="utf-8") and campaign.add("all.csv").empty
    )
    again = divsel.Campaign.start("again", truth, history="all.csv", **ASKED)
    assert len(again.results) == 30 and "y" not in again.next(5, min_yield=1).picks


def test_a_history_needs_no_ids_and_does_not_hide_a_retest(truth):
    library = pd.DataFrame({"name": range(30), "smiles": SMILES})
    history = pd.DataFrame({"smiles": SMILES[:12], "hit": [0, 1] * 6})
    asked = {"id": "id", "candidate_id": "name", "smiles": "smiles", "good": "hit>0"}
    campaign = divsel.Campaign.start("new", library, history=history, **asked)
    plate = campaign.next(6, include=[0], scaffolds=True, record="run.json", out="plate.csv").picks
    assert sorted(plate.name)[1] >= 12 and main(["check", "run.json", "plate.csv"]) == 0
    results = plate.assign(name=plate.name.astype(str) + ".0", active=0)
    assert campaign.add(results, outcome="active").returned.tolist() == [6]


@pytest.mark.parametrize(
    ("where", "message"), [("y>0", "the outcome"), ("rol=sample", "no column")]
)
def test_a_filter_on_the_outcome_or_on_no_column_is_refused(where, message, campaign, truth):
    with pytest.raises(divsel.InputError, match=message):
        campaign.add(truth, where=where)


def test_a_pilots_first_results_go_by_criterion_and_ignore_retests_in_the_same_table(truth):
    campaign = divsel.Campaign.start(
        "new", truth.drop(columns="y"), id="id", features="a", good=["y>0", "s>0"]
    )
    first = measured(truth, campaign.next(60, record="run.json", out="plate.csv"))
    assert main(["check", "run.json", "plate.csv"]) == 0
    retests = first[first.y < 0].assign(y=9)
    campaign.add(pd.concat([first, retests, retests]).assign(s="pending"))
    campaign.add(first.assign(y="", s=1))
    data = campaign.shortlist(size=5, min_yield=1).data
    assert sum(part.good.sum() for part in (data, *data.history)) == (first.y > 0).sum()


def test_an_earlier_table_is_withdrawn_by_its_step(campaign, truth):
    campaign.add(measured(truth, campaign.next(10, min_yield=1)).assign(plate="A", plate_2="B"))
    assert "30 results" in campaign.undo(number=campaign.results.step[0])
    assert campaign.status().returned.tolist() == [0, 10]
    assert campaign.results.iloc[-1][["plate", "plate_2", "plate_2_2"]].tolist() == [2, "A", "B"]
    with pytest.raises(divsel.InputError, match="added no results"):
        campaign.undo(number=1)
