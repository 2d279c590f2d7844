"""Replicates and qualifiers in the measured table."""

import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize(
    "described", ["--smiles smiles", "--features x,pred", "--features x --id id"]
)
def test_training_on_replicates_gives_the_result_of_one_row_each(described, command, tables):
    line = f"select cal.csv new.csv --outcome y --good-above 1 --fdr 0.4 {described}"
    line += " --objective none --id id"
    expected, cal = command(line), tables[0]
    again = [cal.assign(y=cal.y - 0.25), cal.assign(y=cal.y + 0.25), cal[::2]]
    pd.concat(again).sample(frac=1, random_state=0).to_csv("cal.csv", index=False)
    ran = command(f"{line} --left-out gone.csv")
    assert len(expected.table) and ran.table.equals(expected.table) and "180 replicates" in ran.err
    assert len(pd.read_csv("gone.csv").query("table == 'calibration'").row.unique()) == 180


def test_the_fdr_holds_when_training_on_replicates(command, repeats):
    shares = []
    for seed in range(repeats(12)):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(160, 3)), columns=list("aby"))
        pd.concat([table[:80]] * 3).to_csv("cal.csv")
        table[80:].rename(columns={"y": "truth"}).to_csv("new.csv")
        flags = "--outcome y --good-above 0 --fdr 0.2 --features a,b --objective none --jobs 1"
        picks = command(f"select cal.csv new.csv {flags}").table
        shares.append((picks.truth.astype(float) <= 0).sum() / max(len(picks), 1))
    assert np.mean(shares) <= 0.2


def test_a_censored_replicate_votes(select, tables):
    cal = tables[0].astype({"y": str})
    best = cal.loc[[tables[0].query("y > 1").pred.idxmax()]]
    cal.assign(y=cal.y.mask(cal.id == best.id.item(), "0")).to_csv("cal.csv", index=False)
    as_bad = select("--id id").out
    pd.concat([cal, best.assign(y="<0.9")]).to_csv("cal.csv", index=False)
    assert select("--id id").out == as_bad


def test_a_measured_candidate_is_left_out_by_its_id(select, tables):
    expected = select("--id id").out
    pd.concat([tables[1], tables[0].nlargest(3, "pred").drop(columns="y")]).to_csv(
        "new.csv", index=False
    )
    ran = select("--id id")
    assert ran.out == expected and "3 left out: already measured" in ran.err


def with_signs(cal, name, quote=""):
    """Bad rows are recorded as below 5, which on its own would count as good."""
    signs = np.where(cal.y > 1, "=", "<")
    cal = cal.assign(y=np.where(cal.y > 1, 2.25, 1.0))
    cal.insert(2, name, [f"{quote}{sign}{quote}" for sign in signs])
    return cal


@pytest.mark.parametrize("name", ["Modifier", "Operator", "y Qualifier", "Standard Relation"])
def test_a_column_of_signs_qualifies_the_outcome(name, select, tables):
    cal = with_signs(tables[0], name, quote="'" * ("Standard" in name))
    cal.to_csv("cal.csv", index=False)
    expected = select(good="--good-above 1").out
    assert "could be good or bad" in select(good="--good-above 0.5").refusal
    assert select("--relation none", good="--good-above 0.5").table.shape[0] == 40
    cal.assign(y=-cal.y, **{name: cal[name].str.replace("<", ">")}).to_csv("cal.csv", index=False)
    assert select(good="--good-below -1 --best high").out == expected


def test_signs_that_may_belong_to_another_column(command, select, tables):
    cal = with_signs(tables[0], "Modifier")
    cal.insert(2, "other", -np.log(cal.y))
    cal.to_csv("cal.csv", index=False)
    assert "pass --relation 'Modifier'" in select().refusal
    assert len(select("--relation Modifier").table)

    cal.rename(columns={"Modifier": "other_qualifier"}).to_csv("cal.csv", index=False)
    assert "pass --relation" in select().refusal  # y follows from it
    cal.assign(other=cal.cost).rename(columns={"Modifier": "other_qualifier"}).to_csv("cal.csv")
    assert len(select(good="--good-above 0.5").table) == 40

    cal.drop(columns="other").assign(y=-cal.y).rename(columns={"y": "pIC50"}).to_csv("cal.csv")
    line = "select cal.csv new.csv --prediction pred --outcome pIC50 --good-below -1 --fdr 0.2"
    assert "run the other way" in command(line).refusal


def test_signs_as_words_or_apart_from_the_outcome(select, tables):
    cal = with_signs(tables[0], "Qualifier")
    cal.replace({"<": "LT", "=": "EQ"}).to_csv("cal.csv", index=False)
    assert "could be good or bad" in select(good="--good-above 0.5").refusal
    cal.replace({"=": "#NAME?"}).to_csv("cal.csv", index=False)
    assert "a relation that is not" in select().refusal
    cal[["id", "pred", "y", "site", "Qualifier", "cost"]].to_csv("cal.csv", index=False)
    assert "pass --relation" in select().refusal
