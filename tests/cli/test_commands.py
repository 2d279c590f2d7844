"""Each command gives what the library gives."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import divsel
from divsel import Apart, Budget, Quota, Sharpe, Underrepresentation

REQUESTS = {
    "": {},
    "--group site": {"objective": Underrepresentation("site")},
    "--group site --order balanced": {
        "objective": Underrepresentation("site"),
        "order": "balanced",
    },
    "--features x,cost --seed 3": {"objective": Sharpe(on=["x", "cost"]), "seed": 3},
    "--features x --features site --max-size 9": {
        "objective": Sharpe(on=["x", "site"]),
        "max_size": 9,
    },
    "--smiles smiles": {"objective": Sharpe("tanimoto", "smiles")},
    "--smiles smiles --scaffolds --max-size 6": {
        "objective": divsel.Coverage("ring"),
        "max_size": 6,
    },
    "--features x --objective markowitz --gamma 0.1 --forecast exchangeable": {
        "objective": divsel.Markowitz(gamma=0.1, on="x"),
        "forecast": "exchangeable",
    },
    "--features x --objective maxmin --min-size 6": {
        "objective": divsel.MaxMin(on="x"),
        "min_size": 6,
    },
    "--group site --objective none --min-share 0.1 --min-share na=40% --max-count None=5": {
        "constraints": [
            Quota({"NA": 0.4, "None": 0.1, "Zürich": 0.1}, max_count={"None": 5}, on="site")
        ]
    },
    "--features x --objective none --apart 0.99 --budget cost=40": {
        "constraints": [Apart(0.99, on="x"), Budget(40, "cost")]
    },
}


@pytest.mark.parametrize("flags", REQUESTS)
def test_select(flags, select, tables):
    cal, new = (table.assign(ring=divsel.scaffolds(table.smiles)) for table in tables)
    expected = divsel.select(
        cal.pred, cal.y, new.pred, fdr=0.25, good_above=1, z_cal=cal, z_new=new, **REQUESTS[flags]
    )
    ran = select(flags)
    assert len(expected) and list(ran.table.id) == list(new.id[expected.ids])
    assert list(ran.table)[:7] == [*tables[1], "p_value"] and "proven optimal" in ran.err
    assert list(ran.table.p_value.astype(float)) == list(expected.p_values[expected.indices])


def test_an_empty_selection_is_a_header_and_a_reason(select):
    ran = select("--max-size 1")
    assert ran.table.empty and "--max-size is 1" in ran.err


def test_a_budget_on_a_column_that_only_the_candidates_have(select, tables):
    tables[0].drop(columns="cost").to_csv("cal.csv", index=False)
    ran = select("--budget cost=60 --max-size 12")
    assert 0 < ran.table.cost.astype(int).sum() <= 60 and "Only the candidates have" in ran.err


@pytest.mark.parametrize("described", ["--features pred,site", "--smiles smiles"])
def test_without_predictions_a_model_is_trained(described, command, tables):
    cal, new = (table.assign(pred=table.smiles.str.contains("c1|O") * 1) for table in tables)
    new.to_csv("new.csv", index=False)
    picks, described = [], f"{described} --assume-random"  # the SMILES follow the rows' order
    for rows in (cal, cal[::-1]):
        rows.assign(y=np.where(rows.pred, "hit", "miss")).to_csv("cal.csv", index=False)
        picks.append(
            command(
                f"select cal.csv new.csv --outcome y --good-value HIT --fdr 0.1 --id id {described}"
            )
        )
    assert picks[0].out == picks[1].out and "share of 24 measured" in picks[0].err
    assert (picks[0].table.pred == "1").mean() > 0.85


def test_check(select, command, tables):
    tables[1].assign(id="=" + tables[1].id).to_csv("new.csv", index=False)
    assert select("--features x --record run.json --out picks.csv").status == 0
    picks = pd.read_csv("picks.csv")
    ran = command("check run.json picks.csv")
    assert ran.status == 0 and "0.00% below the best" in ran.out
    Path("bare.txt").write_text("\n".join(picks.id.str[1:]), encoding="utf-8")
    assert command("check run.json bare.txt").out == ran.out
    picks[:2].to_csv("few.csv", sep=";")
    ran = command("check run.json few.csv")
    assert ran.status == 1 and "needs at least" in ran.out
    ran = command("check run.json new.csv")
    assert ran.status == 1 and "not eligible" in ran.out
    picks.iloc[[0, 0]].to_csv("twice.csv")
    assert "repeated ID" in command("check run.json twice.csv").refusal
    assert "not a run record" in command("check picks.csv run.json").refusal


def test_solve(command, tables):
    ran = command("solve new.csv --features x,cost --size 5 --write model.lp")
    expected = divsel.solve(divsel.Problem(tables[1], Sharpe(on=["x", "cost"]), 5, 5))
    assert list(ran.table.id) == list(tables[1].id.iloc[expected.indices])
    assert "proven optimal" in ran.err and "x(39)" in Path("model.lp").read_text()
    ran = command("solve new.csv --size 5 --budget cost=4")
    assert ran.table.empty and "Infeasible" in ran.err and "Budget" in ran.err


def test_simulate(command, tables):
    flags = "--prediction pred --outcome y --good-above 1 --group site --repeats 8"
    ran = command(f"simulate cal.csv {flags} --fdr 0.2,0.3 --out runs.csv --plot study.png")
    cal, options = tables[0], {"good_above": 1, "objective": Underrepresentation(), "repeats": 8}
    study = divsel.simulate(cal.pred, cal.y, cal.site, fdr=[0.2, 0.3], **options)
    assert ran.out == f"{study}\n" and Path("study.png").read_bytes().startswith(b"\x89PNG")
    pd.testing.assert_frame_equal(pd.read_csv("runs.csv"), study.runs)


def test_solvers(command):
    assert command("solvers").out.startswith("highs   works\n")


@pytest.mark.parametrize("name", ["select", "check", "solve", "simulate", "solvers"])
def test_help_has_an_example(name, command):
    assert f"    divsel {name}" in command(f"{name} --help").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--group site --features x", "--objective"),
        ("--features x,Y", "would leak"),
        ("--group site --group cost", "does nothing"),
        ("--group y", "would leak"),
        ("--group sight", "cal.csv has no column 'sight'; did you mean 'site'?"),
        ("--group site --min-share Paris=0.2", "no group 'Paris'"),
        ("--min-share 0.2", "needs --group"),
        ("--features x --gamma 1", "needs --objective markowitz"),
        ("--smiles site", "cal.csv column 'site' has a SMILES that does not parse at row 2"),
        ("--id site", "repeated ID"),
        ("--min-size 99999999999999999999", "--min-size must be between"),
        ("--solver mosek", "unknown solver"),
        ("--min-size 5 --max-size 2", "--min-size (5) is above --max-size (2)"),
        ("--budget 7", "price=500"),
    ],
)
def test_refusals(flags, message, select):
    assert message in select(flags).refusal


def test_an_id_that_names_two_different_rows(select, tables):
    tables[1].replace("é125", "é7").to_csv("new.csv", index=False)
    message = "new.csv column 'id' has an ID that also names a different row at row 7"
    assert message in select("--id id --features x").refusal


def test_the_picks_are_written_though_nobody_reads_the_summary(select):
    line = "select cal.csv new.csv --prediction pred --outcome y --good-above 1 --fdr 0.25"
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as closed:
        arguments = [sys.executable, "-m", "divsel", *line.split(), "--out", "picks.csv"]
        subprocess.run(arguments, stderr=closed, check=True)
    assert pd.read_csv("picks.csv").id.tolist() == select().table.id.tolist() != []
