"""Studies of plates, with a model trained in each split, and with more candidates than rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import divsel
from divsel import plots
from divsel.chem import descriptors
from divsel.cli import main
from tests.cases import draw_predictions

RNG = np.random.default_rng(0)
PRED, GOOD = draw_predictions(RNG, 160)
Z = RNG.normal(size=(160, 2))
SMILES = [f"F{'C' * (i % 16)}c1ccc(cc1){'C' * (i // 16)}" + "O" for i in range(160)]
PLATE = {"n_cal": 80, "n_new": 30, "repeats": 4, "size": 6, "solver": "native", "n_jobs": 1}


def test_a_plates_figures_are_those_of_select():
    table, seen = pd.DataFrame({"pred": PRED, "good": GOOD}), []

    def outside(pred_cal, y_cal, pred_new, **options):
        plate = divsel.select(pred_cal, y_cal, pred_new, **options)
        seen.append((plate, GOOD[pred_new.index], pred_new.to_numpy()))
        return plate

    asked = PLATE | {"objective": divsel.DistinctHits(), "owned": Z[:5] + 0.2}
    runs = divsel.simulate(table.pred, table.good, Z, **asked).runs
    audited = divsel.simulate(table.pred, table.good, Z, method=outside, **asked).runs
    pd.testing.assert_frame_equal(runs, audited)
    for run, (plate, good, pred) in zip(runs.itertuples(), seen, strict=True):
        hits, (low, high) = good[plate.indices].sum(), plate.expected_good_interval
        assert (run.size, run.good, run.covered) == (6, hits, low <= hits <= high)
        assert run.level == plate.level
        assert run.fdp_over_level == pytest.approx((1 - hits / 6) / plate.level)
        assert (run.value, run.expected_good) == pytest.approx((plate.value, plate.expected_good))
        assert run.best_predicted_good == good[np.argsort(-pred)[:6]].sum()
        assert run.best_predicted_value == pytest.approx(plate.value_of(plate.best_predicted))
    assert not runs.filter(regex="alpha|conformal").columns.size
    unowned = divsel.simulate(PRED, GOOD, Z, **asked | {"owned": None}).runs
    assert unowned.value.sum() > runs.value.sum()


def test_fdr_defaults_only_without_a_size_and_both_work_together():
    assert set(divsel.simulate(PRED, GOOD, repeats=2).runs.alpha) == {0.2}
    both = divsel.simulate(PRED, GOOD, fdr=[0.01, 0.5], **PLATE)
    assert both.runs.groupby("alpha")["size"].max().tolist() == [0, 6]
    assert "level" not in both.runs and "conformal_mean" in both.summary()
    assert (both.runs.best_predicted_size == both.runs["size"]).all()
    assert both.runs.covered.isna().equals(both.runs["empty"])


def test_the_verdict_catches_a_level_that_is_too_low():
    def boasting(*tables, **options):
        plate = divsel.select(*tables, **options)
        boast = replace(plate.promise.certificate, m=plate.promise.certificate.m // 4)
        return replace(plate, promise=replace(plate.promise, certificate=boast))

    useless, asked = np.random.default_rng(1).normal(size=160), PLATE | {"repeats": 30}
    assert "ABOVE 1" in str(divsel.simulate(useless, GOOD, method=boasting, **asked))
    ratio = divsel.simulate(useless, GOOD, **asked).runs.fdp_over_level
    assert 0.5 < ratio.mean() < 1 + 2 * ratio.sem()


def test_the_summary_promises_nothing_without_a_level_below_one():
    usual = str(divsel.simulate(PRED, GOOD, **PLATE))
    assert "at_least" in usual and "Estimate, not guaranteed" in usual
    high = divsel.simulate(PRED, GOOD, **PLATE | {"n_cal": 10, "n_new": 150})
    assert (high.runs.level >= 150 / (11 * 6)).all()
    assert not high.runs.at_least.any() and high.runs.at_least_held.all()
    bare = divsel.simulate(PRED, GOOD, method=lambda *_, **__: range(6), **PLATE)
    assert bare.runs.level.isna().all() and not bare.runs.fdp_over_level.any()
    none = divsel.simulate(
        PRED, GOOD, ["a"] * 160, constraints=[divsel.Quota(max_count=2)], **PLATE
    )
    assert "No plate had a level" in str(bare) and "No split filled" in str(none)
    for study in (high, bare, none):
        assert "The guarantee is" not in str(study) and len(plots.overview(study).axes) == 3


def test_a_picker_fills_the_plate_at_divsels_level():
    asked = PLATE | {"objective": divsel.Sharpe()}
    own = divsel.simulate(PRED, GOOD, Z, **asked).runs
    same = divsel.simulate(PRED, GOOD, Z, picker=lambda p: divsel.solve(p).indices, **asked).runs
    short = divsel.simulate(PRED, GOOD, Z, picker=lambda p: range(3), **asked).runs
    pd.testing.assert_frame_equal(same[own.columns], own)
    assert same.valid.all() and not short.valid.any()


def test_more_candidates_than_rows_are_copies_of_the_other_rows():
    def first_six(pred_cal, y_cal, pred_new, **_):
        assert len(pred_new) == 1000 and len(set(pred_new)) == 80
        assert not set(pred_cal) & set(pred_new)
        return range(6)

    asked = PLATE | {"n_cal": None, "n_new": 1000}
    divsel.simulate(PRED, GOOD, method=first_six, **asked)
    study = divsel.simulate(PRED, GOOD, Z, objective=divsel.DistinctHits(), **asked)
    assert (study.runs.level.dropna() >= 1000 / (81 * 6)).all() and study.runs.level.notna().any()
    assert "with replacement from the other 80 rows" in str(study)
    assert "replacement" not in str(divsel.simulate(PRED, GOOD, **PLATE | {"n_new": 80}))


@pytest.mark.parametrize("flag", ["smiles", "features"])
def test_the_command_and_python_train_alike_in_each_split(flag, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"smiles": SMILES, "a": np.arange(160) % 16, "b": Z[:, 0].round(3)})
    table["y"] = (table.a + Z[:, 1]).round(3)
    table.to_csv("t.csv", index=False)
    owned = pd.DataFrame({"smiles": ["c1ccncc1CCO"], "a": [14.5], "b": [0.0]})
    owned.to_csv("owned.csv", index=False)
    parsed, describe = [], descriptors.describe
    monkeypatch.setattr(
        descriptors, "describe", lambda t, **k: parsed.extend(t) or describe(t, **k)
    )

    columns = {"smiles": ["smiles"], "features": ["a", "b"]}[flag]
    line = f"simulate t.csv --{flag} {','.join(columns)} --outcome y --good-above 10 --size 6"
    line += " --n-cal 80 --n-new 30 --repeats 4 --solver native --jobs 1 --owned owned.csv"
    assert main(f"{line} --out runs.csv --plot study.png".split()) == 0
    objective = divsel.DistinctHits("tanimoto" if flag == "smiles" else "rbf")
    asked = PLATE | {"objective": objective, "good_above": 10, "owned": owned[columns]}
    study = divsel.simulate(None, table.y, features=table[columns], **asked)

    assert capsys.readouterr().out == f"{study}\n" and Path("study.png").exists()
    pd.testing.assert_frame_equal(pd.read_csv("runs.csv"), study.runs)
    assert len(parsed) == 2 * 161 * (flag == "smiles")  # once for each of the two studies
    assert study.runs.best_predicted_fdp.mean() < 0.3  # of random picks, two in three are bad


def test_hopeless_sizes_are_said_once_and_not_in_each_split(caplog):
    divsel.simulate(None, GOOD, features=PRED, n_cal=12, n_new=10, fdr=0.01, repeats=3, n_jobs=1)
    assert caplog.text.count("No training can help") == 1


def test_the_pictures_show_the_runs():
    study = divsel.simulate(PRED, GOOD, **PLATE)
    levels, good, _ = plots.overview(study).axes
    assert np.allclose(levels.collections[0].get_offsets(), study.runs[["level", "fdp"]])
    assert [bar.get_height() for bar in good.containers[0] if bar.get_height()] == list(
        study.runs.good.value_counts().sort_index()
    )
    with pytest.raises(divsel.InputError, match=r"plots\.levels"):
        plots.fdr(study)
