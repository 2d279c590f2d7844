"""The library's messages, as the command says them."""

import pytest


@pytest.mark.parametrize("name", ["time_limit", "min_size", "good_above", "with size"])
def test_an_outcome_keeps_a_name_that_is_also_a_keyword(name, command, tables):
    tables[0].rename(columns={"y": name}).to_csv("cal.csv", index=False)
    line = f'select cal.csv new.csv --prediction pred --outcome "{name}" --good-above 1 --size 5'
    assert f"Good means {name} above 1" in command(line).err


def test_an_option_is_spelled_as_its_flag(select):
    said = " ".join(select("--fdr 0.05 --max-size 2").err.split())
    assert "--max-size is 2" in said and "Giving --size with no --fdr" in said


def test_a_cell_in_a_refusal_stays_as_typed(select, tables):
    new = tables[1].astype(str)
    new.loc[159, "pred"] = "varies with size"
    new.to_csv("new.csv", index=False)
    assert "no number at row 41 ('varies with size')" in select().refusal
