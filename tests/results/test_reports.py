"""The summary, the check of an edit, the record and the plots."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import divsel
from divsel import plots
from divsel.results.record import Record
from divsel_solvers import Gurobi
from tests.cases import CONSTRAINTS, OBJECTIVES, Case, draw_predictions, select_split

RNG = np.random.default_rng(2)
PRED, GOOD = draw_predictions(RNG, 400)
Z = pd.DataFrame({"x": RNG.normal(size=400), "g": RNG.choice(["<b>", "$\\x$", "c", "c"], 400)})


@pytest.fixture(scope="module")
def result():
    options = {"objective": divsel.Sharpe(on="x"), "constraints": [divsel.Quota(0.2, on="g")]}
    return select_split(PRED, GOOD, Z, 300, fdr=0.2, **options)


def test_check_of_an_edit(result):
    picks, outside = list(result.indices), np.flatnonzero(~result.eligible)[0]
    assert result.check(picks).gap == pytest.approx(0, abs=1e-6) and result.check([]).valid
    assert f"at least {result.required_size}" in result.check(picks[:3]).reason
    assert f"not eligible: {300 + outside}" in result.check([*picks, outside]).reason
    with pytest.raises(divsel.InputError, match="repeated"):
        result.check(picks + picks[:1])


@pytest.mark.parametrize("name", OBJECTIVES)
def test_the_record_and_the_selection_judge_edits_as_the_definition_does(name):
    verdicts = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        case, (pred, good) = (
            Case.draw(rng, 40, name, CONSTRAINTS[seed % 5]),
            draw_predictions(rng, 40),
        )
        asked = {"objective": case.objective, "constraints": case.constraints, "max_size": 6}
        run = select_split(pred, good, case.z, 30, fdr=0.5, **asked)
        record = Record.loads(run.to_json())
        for picks in (rng.permutation(10)[: rng.integers(2, 8)] for _ in range(20)):
            value = case.value(picks + 30, run.required_size, 6)
            valid = run.eligible[picks].all() and value > -np.inf
            for check in (run.check(picks), record.check([str(30 + i) for i in picks])):
                assert check.valid == valid and (
                    not valid or check.value == pytest.approx(value, abs=1e-9, rel=1e-9)
                )
            verdicts.append(valid)
    assert 0 < np.mean(verdicts) < 1


def test_the_record_says_what_was_run(result):
    record = json.loads(result.to_json(), parse_constant=pytest.fail)
    assert (
        record["options"]["constraints"][0]["min_share"] == 0.2 and record["options"]["seed"] == 0
    )
    assert record["libraries"]["numpy"] == np.__version__ and record["ids"] == list(result.ids)
    other = select_split(
        PRED, GOOD, Z.assign(x=-Z.x), 300, fdr=0.2, objective=divsel.Sharpe(on="x")
    )
    assert json.loads(other.to_json())["input"]["sha256"] != record["input"]["sha256"]


def test_a_stored_record_of_version_1_opens():
    record = Record.loads(Path(__file__).with_name("record_v1.json").read_bytes())
    assert record.check(["a", "c", "d"]).value == pytest.approx(3 / 5**0.5)
    assert "Budget" in record.check(["a", "b", "c", "d"]).reason
    assert not record.check(["a"]).valid and not record.check(["a", "c", "e"]).valid


def test_a_stored_record_of_version_2_opens():
    record = Record.loads(Path(__file__).with_name("record_v2.json").read_bytes())
    assert record.level == 5 * (1 + 12) / (20 * 2)
    assert record.check(["a", "c", "d"]).value == pytest.approx(2.7208321368)
    assert "include" in record.check(["a", "b", "c"]).reason


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"format": "divsel run record", "version": 9}'])
def test_what_is_no_record_is_refused(text):
    with pytest.raises(divsel.InputError, match="not a run record"):
        Record.loads(text)


def test_the_summary_shows_both_sets_and_the_guarantee(result):
    text = " ".join(str(result).split())
    assert f"size {len(result)} {len(result)} {len(result.conformal)}" in text
    assert "share of <b>" in text
    assert "average over runs" in text and "Warning" not in text
    assert "share of &lt;b&gt;" in result._repr_html_()


def test_warnings_name_what_differs():
    shifted = Z.assign(x=Z.x + (Z.index >= 300))
    text = select_split(
        PRED, GOOD, shifted, 300, fdr=0.2, objective=divsel.Sharpe(on="x")
    ).summary()
    assert "column 'x' differs" in " ".join(text.split())
    assert "every calibration row counts" in str(select_split(PRED, PRED < 99, None, 300, fdr=0.2))
    assert "wrong way" in select_split(-PRED, GOOD, None, 300, fdr=0.2).summary()


def test_the_balanced_order_shows_each_cut_off():
    options = {"objective": divsel.Underrepresentation("g"), "order": "balanced"}
    run = select_split(PRED, GOOD, Z, 300, fdr=0.2, **options)
    lowest = PRED[300:][run.eligible & (Z.g[300:] == "c")].min()
    assert f"c {lowest:.4g}" in " ".join(run.summary().split())


def test_plots_draw_the_results_own_numbers(result, tmp_path):
    shares, points, sweep = plots.overview(result).axes
    expected = Z.g[result.ids].value_counts(normalize=True).sort_index()
    assert [bar.get_width() for bar in shares.containers[0]] == pytest.approx(list(expected))
    assert len(points.collections[-1].get_offsets()) == len(result)
    assert sweep.lines[-1].get_xdata()[0] == result.step
    shares.figure.savefig(tmp_path / "names with dollars.png")

    study, ax = divsel.simulate(PRED, GOOD, repeats=5, fdr=[0.1, 0.3]), Figure().subplots()
    drawn = plots.fdr(study, ax=ax).containers[1].lines[0].get_ydata()
    assert list(drawn) == list(study.runs.groupby("alpha").fdp.mean())


def test_the_record_holds_no_credentials_of_a_solver(monkeypatch):
    monkeypatch.setattr(Gurobi, "installed", lambda _: True)
    secrets = ["WLSSecret", "WLSAccessID", "WLSToken", "LicenseID", "ServerPassword", "CSAPISecret"]
    secrets += ["CloudSecretKey", "CloudAccessID", "CSAuthToken", "WorkerPassword"]
    solver = Gurobi({"Threads": 2, **dict.fromkeys(secrets, "hunter2")})
    nothing_is_good = select_split(PRED, GOOD & False, Z, 300, fdr=0.01, solver=solver)
    options = json.loads(nothing_is_good.to_json())["options"]["solver"]["options"]
    assert options == {"Threads": 2, **dict.fromkeys(secrets, "hidden")}
    assert "hunter2" not in nothing_is_good.to_html() + nothing_is_good.summary()
