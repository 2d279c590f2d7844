"""Figures that would mislead: an edited record, a score as a count, an estimate of nothing."""

import json

import numpy as np
import pytest

import divsel
from divsel.cli import main

RNG = np.random.default_rng(3)
PRED = RNG.normal(size=700)
GOOD = RNG.normal(3 * PRED) > 0


@pytest.fixture
def check(tmp_path, capsys):
    def run(record, picks):
        (tmp_path / "run.json").write_text(json.dumps(record))
        (tmp_path / "picks.txt").write_text("\n".join(map(str, picks)))
        status = main(["check", str(tmp_path / "run.json"), str(tmp_path / "picks.txt")])
        return status, capsys.readouterr().out

    return run


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("edited", [0.001, 0.9, None])
def test_a_records_level_is_computed_afresh(edited, version, check):
    plate = divsel.select(PRED[:300], GOOD[:300], PRED[300:], size=40, include=[1, 2])
    record = json.loads(plate.to_json()) | {"level": edited, "version": version}
    assert f"level of {plate.level:.2g} " in check(record, plate.ids)[1]


def test_a_records_required_size_is_computed_afresh(check):
    result = divsel.select(PRED[:300], GOOD[:300], PRED[300:], fdr=0.2)
    record = json.loads(result.to_json()) | {"required_size": 1}
    record["problem"]["min_size"] = 1
    assert check(record, result.ids)[0] == 0
    status, said = check(record, result.ids[:3])
    assert status == 1 and f"at least {result.required_size} " in said


def test_a_plate_from_one_series_shows_a_count_of_distinct_hits(check):
    z = np.column_stack([np.ones((700, 12)), RNG.random((700, 12)) < 0.3])
    asked = {"objective": divsel.DistinctHits("tanimoto"), "z_cal": z[:300], "z_new": z[300:]}
    plate = divsel.select(PRED[:300], GOOD[:300], PRED[300:], size=20, time_limit=0, **asked)
    assert plate.value < -50 and plate.gap <= 1
    said = check(json.loads(plate.to_json()), plate.ids)[1]
    assert 1 <= float(said.split("Distinct good picks (estimate): ")[1].split(".\n")[0]) <= 20


def test_a_gap_is_at_most_one():
    problem = divsel.Problem([0, 0, 0, 9], divsel.DistinctHits(), min_size=1)
    found = divsel.compare(problem, {"all": lambda _: range(4), "copies": lambda _: range(3)})
    alike = divsel.Problem([0] * 6 + [9], divsel.DistinctHits())
    worst = divsel.compare(alike, {"all": lambda _: range(7)})
    assert found.gap.tolist() == [0.5, 1] and (worst.value[0], worst.gap[0]) == (-8, 1)


@pytest.mark.parametrize("asked", [{"size": 6}, {"fdr": 0.2}])
def test_no_measured_rows_are_refused(asked):
    with pytest.raises(divsel.InputError, match="first plate"):
        divsel.select([], [], PRED, **asked)


def test_a_large_table_teaches_its_rare_good_rows():
    """Each good row marks one kind of candidate as good, so a kind is found only if it is used."""
    rng = np.random.default_rng(0)
    kinds = rng.normal(size=(30, 40))
    x = np.vstack([np.repeat(kinds, 3, axis=0), rng.normal(size=(20_000, 40))])
    new = np.vstack([kinds, rng.normal(size=(2_000, 40))])
    x, new = (rows + rng.normal(0, 0.05, rows.shape) for rows in (x, new))
    plate = divsel.DiverseSelector(size=30).screen(x, np.arange(len(x)) < 90, new)
    assert (plate.indices < 30).sum() >= 26
