"""The check of the tables and what follows from it; weights; history; `fdr` with a confidence."""

import json

import numpy as np
import pandas as pd
import pytest

import divsel
from divsel.results.record import Record
from tests.cases import draw_predictions, select_split
from tests.conformal import trust_cases

ASKED = {"id": "id", "outcome": "y", "good_above": 0.5}


def table(size, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.normal(size=(size, 2)), columns=["pred", "x"])
    return rows.assign(id=[f"r{i}" for i in range(size)], y=rng.normal(rows.pred, 0.5))


@pytest.fixture
def only_the_best():
    rows = table(2_300)
    return rows[:300], rows[300:].nlargest(100, "pred").drop(columns="y")


@pytest.mark.parametrize("kind", trust_cases.SPLITS)
def test_a_random_split_passes(kind, repeats):
    found = [trust_cases.a_random_split_differs(kind, seed) for seed in range(repeats(20))]
    assert sum(found) <= len(found) // 100


@pytest.mark.parametrize("told", [{"prediction": "pred"}, {"features": "pred,x"}])
def test_the_best_predicted_candidates_get_a_plate_and_no_claim(only_the_best, told):
    plate = divsel.pick(*only_the_best, size=10, **told, **ASKED)
    assert len(plate) == 10 and "predictions differ" in plate.differences[0]
    assert plate.at_least is plate.level is plate.check(plate.indices).at_least is None
    assert np.isnan(plate.chance).all() and np.isnan(plate.expected_good)
    assert plate.expected_good_interval == (0, 10) and plate.picks.chance.isna().all()
    for text in (plate.summary(), plate.to_html()):
        assert "divsel campaign" in " ".join(text.split()) and "confidence at least" not in text
    assert Record.loads(plate.to_json()).check(list(plate.ids)).at_least is None


def test_they_get_no_error_rate_but_on_the_users_word(only_the_best):
    asked = {"fdr": 0.2, "prediction": "pred", **ASKED}
    refused = divsel.pick(*only_the_best, **asked)
    assert refused.status == "empty" and not refused.check(range(100)).valid
    assert all(
        word in refused.reason for word in ("%", "library", "pilot", "weight", "assume_random")
    )
    insisted = divsel.pick(*only_the_best, assume_random=True, **asked)
    assert len(insisted) and "your word" in " ".join(insisted.summary().split())


def test_a_column_that_differs_is_named():
    rows = table(600).assign(site=["north"] * 280 + ["south"] * 320)
    plate = divsel.pick(rows[:300], rows[300:], prediction="pred", group="site", size=6, **ASKED)
    assert len(plate.differences) == 1 and "'site'" in plate.differences[0]


def test_weights_keep_the_fdr_of_a_table_rich_in_actives(repeats):
    weighted, unweighted = (
        pd.Series(
            trust_cases.share_of_bad_picks_when_enriched(seed, fdr=0.3, **told)
            for seed in range(repeats(100))
        )
        for told in ({}, {"assume_random": True})
    )
    assert 0.15 < weighted.mean() < 0.3 + 2 * weighted.sem() and unweighted.mean() > 0.4


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1000] + [1] * 99, "would calibrate"),
        ([-1] + [1] * 99, "weight"),
        ([np.nan] * 100, "empty"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    rows = table(150)
    with pytest.raises(divsel.InputError, match=message):
        divsel.pick(
            rows[:100].assign(w=weights), rows[100:], prediction="pred", weight="w", size=5, **ASKED
        )


def test_history_teaches_and_never_calibrates():
    rows = table(700)
    measured, library, history = rows[:100], rows[100:400].drop(columns="y"), rows[398:]
    history = pd.concat([history, rows[:3]])
    plate = divsel.pick(measured, library, history=history, features="pred,x", size=20, **ASKED)
    record = json.loads(plate.to_json())
    assert (record["input"]["n"], record["input"]["m"], record["history"]) == (97, 298, 305)
    assert set(plate.left_out.id) == {"r0", "r1", "r2", "r398", "r399"}
    assert "the history was chosen without their help" in record["condition"]
    assert plate.picks.nearest_measured.isin(history.id).any()


def test_a_confidence_bounds_the_errors_of_each_list(repeats):
    shares = []
    for seed in range(repeats(60)):
        pred, good = draw_predictions(np.random.default_rng(seed), 500)
        result = select_split(pred, good, None, 300, fdr=0.25, confidence=0.9, assume_random=True)
        shares += [1 - good[300:][result.indices].mean()] if len(result) else []
        assert result.at_least >= 0.75 * len(result)
    assert len(shares) > 0.8 * repeats(60) and np.mean(np.array(shares) > 0.25) <= 0.1
    assert select_split(pred, good, None, 300, fdr=0.25).at_least is None


def test_an_edited_list_loses_one_for_each_pick_from_outside():
    rows = table(900)
    plate = divsel.pick(rows[:600], rows[600:], prediction="pred", size=30, **ASKED)
    edited = [*plate.indices[:-3], *np.flatnonzero(~plate.eligible)[:3]]
    record = json.loads(plate.to_json()) | {"at_least": 30}
    from_the_record = Record.loads(json.dumps(record)).check(list(rows.id[600:].iloc[edited]))
    assert plate.check(edited).at_least == from_the_record.at_least == plate.at_least - 3 > 10
    assert f"with 90% confidence at least {plate.at_least} of these 30" in " ".join(
        str(plate).split()
    )


def test_the_evidence_and_the_scores(tmp_path):
    rows = table(500)
    measured, library = rows[:300], rows[300:].drop(columns="y")
    plate = divsel.pick(
        measured, library, features="pred,x", size=8, scores=tmp_path / "all.csv", **ASKED
    )
    picks, spread = plate.picks, rows[["pred", "x"]].std()
    for pick in picks.itertuples():
        apart = (((measured[["pred", "x"]] - [pick.pred, pick.x]) / spread) ** 2).sum(axis=1)
        nearest = measured.loc[apart.idxmin()]
        assert (pick.nearest_measured, pick.nearest_outcome) == (
            nearest.id,
            pytest.approx(nearest.y),
        )
        assert pick.nearest_similarity == pytest.approx(np.exp(-apart.min() / 2), abs=0.01)
    assert abs((picks.predicted_outcome - picks.pred).mean()) < 0.4
    scores = pd.read_csv(tmp_path / "all.csv")
    assert list(scores.id) == list(library.id)
    assert set(scores.id[scores.reason == "selected"]) == set(picks.id)


def test_a_pains_pattern_is_named():
    from divsel.chem.alerts import alerts

    catechol, ethanol = alerts(["CCCc1ccc(O)c(O)c1", "CCO"])
    assert "catechol" in catechol and ethanol == ""


@pytest.mark.parametrize("digits", [99, 4])
def test_a_history_that_repeats_calibration_rows_under_other_ids_gets_no_guarantee_from_them(
    digits,
):
    rows = table(500)
    history = pd.concat([rows[:60], rows[400:]]).round(digits).assign(id=range(160))
    asked = {"features": "pred,x", "objective": "none", "size": 10, **ASKED}
    plate = divsel.pick(rows[:100], rows[100:400], history=history, **asked)
    assert len(plate.left_out) == 60 or "history" in plate.differences[0]
