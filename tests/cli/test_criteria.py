"""--good, --missing, --where and several --group, against tables that were cleaned by hand."""

import csv

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def run(command):
    return lambda flags: command(f"select cal.csv new.csv --prediction pred --fdr 0.4 {flags}")


def save(table, name="cal.csv", **options):
    table.to_csv(name, index=False, **options)


def test_several_criteria_with_awkward_names(run, select, tables):
    cal = tables[0]
    save(cal.assign(y=2 * ((cal.y >= 2.25) & (cal.cost < 8) & (cal.cost != 3))))
    expected = select("--fdr 0.4")
    save(cal.rename(columns={"y": "% left (t>1 h)"}))
    flags = '--good "% left (t>1 h) >= 2.25" --good "cost<8" --good "cost!=3"'
    assert "--best high or --best low" in run(flags).refusal
    ran = run(f"{flags} --best high")
    assert ran.out == expected.out and len(ran.table)
    assert "at least 2.25 and cost below 8 and cost is not 3" in " ".join(ran.err.split())


def test_best_follows_the_comparisons(run, select, tables):
    expected = select("--fdr 0.4").table.id
    save(tables[0].assign(y=-tables[0].y, pred=-tables[0].pred))
    save(tables[1].assign(pred=-tables[1].pred), "new.csv")
    assert run('--good "y<-1" --good "cost<=99"').table.id.equals(expected)


def test_a_chembl_export(run, select, tables):
    cal, odd = tables[0], tables[0].query("y > 1").nlargest(3, "pred").index
    save(cal.assign(y=cal.y.mask(cal.index.isin(odd), 0)))
    as_bad = select("--fdr 0.4").out
    save(cal.drop(odd))
    dropped = select("--fdr 0.4").out
    columns = {"Type": "IC50", "Relation": "'='", "Value": cal.y, "Units": "nM"}
    raw = cal[["id", "pred"]].assign(**{f"Standard {k}": v for k, v in columns.items()})
    raw.iloc[odd[0], 3:] = ["", np.nan, ""]
    raw.iloc[odd[1], 3], raw.iloc[odd[2], 5] = "'<'", "ug.mL-1"
    save(raw, sep=";", quoting=csv.QUOTE_ALL)
    flags = '--good "Standard Value>1"'
    assert '--where "Standard Units=nM"' in run(f"{flags} --missing bad").refusal
    flags += ' --where "Standard Units=nM"'
    assert "--missing bad" in run(flags).refusal and "--missing drop" in run(flags).refusal
    assert run(f"{flags} --missing bad").out == as_bad != dropped
    assert run(f"{flags} --missing drop --left-out gone.csv").out == dropped
    assert pd.read_csv("gone.csv").row.tolist() == sorted(odd + 2)
    assert "qualifies an outcome" in run(f"""{flags} --where "Standard Relation='='" """).refusal
    raw.iloc[5, 2] = "Ki"
    save(raw)
    assert "mixes types of measurement" in run(f"{flags} --missing bad").refusal


def test_a_pubchem_export(run, select, tables):
    cal = tables[0]
    save(cal[3:])
    expected = select("--fdr 0.4").out
    verdict = np.where(cal.index < 3, "Inconclusive", np.where(cal.y > 1, "Active", "Inactive"))
    head = pd.DataFrame({"id": ["RESULT_TYPE", "RESULT_UNIT"], "pred": ["FLOAT", "NONE"]})
    save(pd.concat([head, cal.assign(verdict=verdict)]))
    assert run("--good verdict=Active --missing drop").out == expected
    assert "derived from" in run('--good "y>1" --where verdict!=Inactive').refusal


def test_a_filter_on_both_tables(select, command, tables):
    ran = select('--where "cost<7" --where site!=None --left-out gone.csv --fdr 0.4')
    study = 'simulate cal.csv --prediction pred --good "y>1" --repeats 2 --jobs 1 --out '
    assert command(f'{study} a.csv --where "cost<7" --where site!=None').status == 0
    kept = [table.query("cost < 7 and site != 'None'") for table in tables]
    save(kept[0])
    save(kept[1], "new.csv")
    assert ran.out == select("--fdr 0.4").out and len(ran.table)
    assert len(pd.read_csv("gone.csv")) == 160 - sum(map(len, kept))
    command(f"{study} b.csv")
    assert pd.read_csv("a.csv").equals(pd.read_csv("b.csv"))


def test_each_criterion_has_its_relation(run, tables):
    save(tables[0].assign(mark=["<"] + ["="] * 119, w=5))
    flags = '--good "y>0" --good "w>1" --relation'
    assert "OUTCOME=mark" in run(f"{flags} mark").refusal
    assert "column 'w' has a censored" in run(f"{flags} w=mark --relation y=none").refusal
    assert run(f"{flags} none").status == 0


def test_quotas_on_two_columns(select):
    flags = "--group site --group cost --objective none --fdr 0.5 --max-count cost:=2"
    picks = select(f"{flags} --max-count site:zürich=4").table
    assert picks.cost.value_counts().max() == 2 and (picks.site == "Zürich").sum() <= 4
    assert select(f"{flags} --max-count Zürich=4").table.equals(picks)
    assert "must name its column" in select(f"{flags} --min-count 1").refusal
    assert "COL:GROUP=X" in select(f"{flags} --min-count Paris=1").refusal


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--good y", "quotation marks"),
        ('--good "y>1+1"', "not a number"),
        ('--good "y>1" --good-above 1', "need --outcome"),
        ('--good "y>1" --good "x>0" --features x', "would leak"),
        ('--good "y>1" --where "Y>0"', "is an outcome"),
        ('--good "x>1" --where "power>1"', "derived from the outcome 'x'"),
        ('--good "y>1" --where "price<5"', "no column 'price'"),
        ('--good "y>1" --where site=Paris', "no row of cal.csv is left"),
        ('--good "site!=Paris"', "never occurs"),
    ],
)
def test_refusals(flags, message, run, tables):
    save(tables[0].assign(power=10 ** -tables[0].x))
    assert message in run(flags).refusal


def test_the_help_leads_with_the_main_job(command):
    main = command("select --help").out.split("the main job")[1].split("\n\n")[0]
    flags = [line.split()[0] for line in main.splitlines() if line.startswith("  --")]
    assert " ".join(flags[:7]) == "--smiles --outcome --good-above --good-below --size --fdr --out"


@pytest.mark.parametrize("name", ["Units", "Conc. unit", "Assay units"])
def test_mixed_molar_units_are_refused_however_far_from_an_ic50(name, command, tables):
    cal = tables[0].rename(columns={"y": "IC50"}).assign(**{name: ["uM"] * 2 + ["nM"] * 118})
    cal.to_csv("cal.csv", index=False)
    line = "select cal.csv new.csv --prediction pred --good IC50>1 --fdr 0.3"
    assert "mixes units" in command(line).refusal
    cal.assign(Value=1, Conc=1, Assay=1).to_csv("cal.csv", index=False)  # they are another's
    assert command(line).status == 0


def test_a_code_for_a_gap_is_no_measurement(select, tables):
    cal = tables[0].assign(y=[-999, *tables[0].y[1:]])
    cal.to_csv("cal.csv", index=False)
    assert "seems to stand for a gap at row 2" in select().refusal
    cal.assign(y=[-999, -870, *cal.y[2:]]).to_csv("cal.csv", index=False)
    assert select().status == 0
