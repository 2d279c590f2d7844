"""Plates through the command."""

from pathlib import Path

import pandas as pd

import divsel

PLATE = "select cal.csv new.csv --outcome y --good-above 1 --smiles smiles --id id --size 8"


def test_it_gives_what_the_library_gives(command, tables):
    cal, new = (table.set_index("id") for table in tables)
    Path("in.txt").write_text(new.index[0], encoding="utf-8")
    new.nlargest(2, "pred").to_csv("out.csv")
    pd.DataFrame({"smiles": ["c1ccccc1CCN", "C1CC1CCF"]}).to_csv("own.csv")
    ran = command(f"{PLATE} --prediction pred --include in.txt --exclude out.csv --owned own.csv")
    expected = divsel.select(
        *(cal.pred, cal.y, new.pred),
        **{"size": 8, "good_above": 1, "z_cal": cal, "z_new": new, "owned": pd.read_csv("own.csv")},
        **{"include": new.index[:1], "exclude": new.pred.nlargest(2).index},
        objective=divsel.DistinctHits("tanimoto", "smiles"),
    )
    assert list(ran.table.id) == list(expected.ids) and new.index[0] in expected.ids
    assert list(ran.table.chance.astype(float)) == list(expected.chance[expected.indices].round(4))


def test_learning_a_record_and_a_check(command):
    ran = command(f"{PLATE} --assume-random --record run.json --out picks.csv --plot plate.png")
    assert ran.status == 0 and "Estimate, not guaranteed" in ran.err and "best predicted" in ran.err
    assert command("check run.json picks.csv").out.startswith("Valid: these 8 picks")
    pd.read_csv("picks.csv")[1:].to_csv("few.csv")
    assert command("check run.json few.csv").status == 1


def test_what_no_training_can_mend_is_said_first(command, caplog):
    ran = command(f"{PLATE.replace('8', '1')} --fdr 0.2 --assume-random")
    assert ran.table.empty and "No training can help" in caplog.text and "--size" in ran.err
