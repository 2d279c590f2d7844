import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

OUT = "--out pilot.csv --rest rest.csv"


def written():
    return [pd.read_csv(f, dtype=str, keep_default_na=False) for f in ("pilot.csv", "rest.csv")]


@pytest.mark.parametrize("best", ["high", "low"])
def test_pilot_and_rest_are_the_best_rows_as_written(best, command):
    ran = command(f"sample cal.csv --size 9 --prediction pred --top 110 --best {best} {OUT}")
    pilot, rest = written()
    table = pd.read_csv("cal.csv", dtype=str, keep_default_na=False)
    top = table.loc[table.pred.astype(float).sort_values(ascending=best == "low").index[:110]]
    assert len(pilot) == 9 and list(pilot) == list(rest) == list(table)
    assert sorted(pd.concat([pilot, rest]).to_numpy().tolist()) == sorted(top.to_numpy().tolist())
    assert "divsel select pilot.csv rest.csv" in ran.err and "can certify" in ran.err


def test_the_seed_matters_and_the_order_of_the_rows_does_not(command, tables):
    table, drawn = tables[0].round({"pred": 0}), []
    for rows, seed in ((table, 0), (table[::-1], 0), (table, 1)):
        rows.to_csv("all.csv", index=False)
        command(f"sample all.csv --size 10 --prediction pred --top 50 --seed {seed} {OUT}")
        drawn.append([part.id.tolist() for part in written()])
    assert drawn[0] == drawn[1] != drawn[2]


def test_rows_tied_at_the_cut_off_are_as_likely_in_the_pilot_as_in_the_rest(command):
    pd.DataFrame({"id": range(4000), "p": [1] * 500 + [0] * 3500}).to_csv("t.csv", index=False)
    command(f"sample t.csv --size 500 --prediction p --top 1000 {OUT}")
    for part in written():
        tied = part.id.astype(int)[part.p == "0"]
        assert abs(len(tied) - 250) < 32 and abs(tied.mean() - 2250) < 260  # four deviations


@pytest.mark.parametrize("header", ["id,x", ",x", "My library\nid,x"])
def test_without_predictions_every_row_is_used(header, command):
    Path("t.csv").write_text(header + "".join(f"\n00{i},-1.{i}0" for i in range(9)))
    assert command(f"sample t.csv --size 3 {OUT}").status == 0
    assert sorted(pd.concat(written()).x) == [f"-1.{i}0" for i in range(9)]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--size 120", "leave no candidates"),
        ("--size 0", "--size"),
        ("--size 5 --seed -1", "--seed"),
        ("--size 5 --top 9", "--top needs --prediction"),
        ("--size 5 --prediction pred", "needs --top"),
        ("--size 5 --prediction pred --top 5", "above --size"),
        ("--size 5 --prediction site --top 9", "no number"),
    ],
)
def test_refusals(flags, message, command):
    assert message in command(f"sample cal.csv {flags} {OUT}").refusal
    assert not Path("pilot.csv").exists()


def test_it_loads_no_slow_library_that_it_does_not_use(tables):
    tables[0].drop(columns="smiles").to_parquet("cal.parquet")
    script = (
        "import sys; from divsel.cli import main; status = main(sys.argv[1:]); "
        "print(status, {'bs4', 'joblib', 'numba', 'scipy.stats', 'scipy.sparse'} & "
        "set(sys.modules))"
    )
    line = [sys.executable, "-c", script, *f"sample cal.parquet --size 9 {OUT}".split()]
    assert subprocess.run(line, capture_output=True, text=True).stdout == "0 set()\n"


@pytest.mark.parametrize("column", ["smiles", "id"])
@pytest.mark.parametrize("top", ["", "--prediction p --top 300"])
def test_it_draws_compounds_and_not_rows(column, top, command):
    """One compound in five is active, and is listed six times, as salts or under its ID."""
    salts = ["", ".Cl", ".O", ".Br", ".OC(=O)C(F)(F)F", ".Cl.Cl"]
    rows = [
        (f"C{i}", f"F{'C' * (i // 20 + 1)}N{'C' * (i % 20 + 1)}{salt}", i % 5 == 0, i * 7 % 400, i)
        for i in range(400)
        for salt in (salts if i % 5 == 0 else salts[:1])
    ]
    library = pd.DataFrame(rows, columns=["id", "smiles", "active", "p", "number"])
    library[[column, "active", "p", "number"]].to_csv("t.csv", index=False)
    shares = []
    for seed in range(6):
        assert "Left out" in command(f"sample t.csv --size 100 --seed {seed} {top} {OUT}").err
        both = pd.concat(written())
        assert both.number.is_unique and len(both) == (300 if top else 400)
        shares.append((both.active[:100] == "True").mean())
    assert abs(sum(shares) / 6 - 0.2) < 0.05  # of the rows, 0.6 are active
