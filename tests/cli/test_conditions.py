"""Rows that are no replicates: other targets, other concentrations, and control wells."""

import pandas as pd
import pytest

TARGETS = ["Target Name", "target_chembl_id", "tgt_chembl_id", "targetname", "protacxn", "Gene"]
TARGETS += ["Target Source Organism According to Curator or DataSource", "Target Accession"]
DOSES = ["Concentration", "Conc. (µM)", "test_conc_uM", "Dose"]


def save_two(cal, name, first, second, **changes):
    other = cal.assign(y=cal.y - 10, **{name: second}, **changes)
    pd.concat([cal.assign(**{name: first}), other]).to_csv("cal.csv", index=False)


@pytest.mark.parametrize("name", TARGETS + DOSES)
def test_one_compound_under_two_conditions(name, select, tables):
    expected = select("--id id").out
    first, second = ("10", "0.1") if name in DOSES else ("EGFR", "hERG")
    save_two(tables[0], name, first, second)
    assert f'--where "{name}={first}"' in select("--id id").refusal
    assert select(f'--id id --where "{name}={first}"').out == expected


def test_a_compound_is_known_by_its_structure_too(select, tables):
    save_two(tables[0], "Target", "EGFR", "hERG", smiles=tables[0].smiles + ".Cl")
    assert "mixes targets" in select("--smiles smiles").refusal


def test_columns_that_pool_nothing_are_let_be(select, tables):
    cal, expected = tables[0], select("--id id").out
    first = cal.assign(Gene=["A", "B"] * 60, Dose="10", target=0, **{"Target price": "low"})
    second = first.assign(Dose="10.0", target=1, **{"Target price": "high"})
    pd.concat([first, second, first.assign(Gene="C", y=None)]).to_csv("cal.csv", index=False)
    assert select("--id id").out == expected


@pytest.mark.parametrize(
    "control", [{"smiles": ""}, {"smiles": "buffer"}, {"smiles": "", "id": "", "pred": None}]
)
def test_control_wells(control, select, command, tables):
    flags = "--id id --smiles smiles --objective none"
    expected, cal = select(flags).out, tables[0].assign(role="sample")
    controls = cal[:16].assign(**{"role": "control", "id": "DMSO"} | control)
    pd.concat([cal, controls]).to_csv("cal.csv", index=False)
    assert select(f"{flags} --where role=sample --left-out gone.csv").out == expected != ""
    assert set(range(122, 138)) <= set(pd.read_csv("gone.csv").row)
    study = "simulate cal.csv --prediction pred --good y>1 --repeats 2 --jobs 1 --where role=sample"
    assert command(f"{study} {flags}").status == 0


def test_a_date_as_a_feature(select, tables):
    for name, table in zip(("cal.csv", "new.csv"), tables):
        days = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.index, "D")
        table.assign(day=days).to_csv(name, index=False)
    assert "holds a date" in select("--features x,day --fdr 0.9").refusal
