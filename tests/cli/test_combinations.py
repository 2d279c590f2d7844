"""Chemical files together with lists, records, groups and the rows that are left out."""

from pathlib import Path

import pandas as pd
import pytest

from divsel.files import sdf
from divsel.files.reading import read_table

pytest.importorskip("rdkit")
PLATE = "select cal.csv {} --prediction pred --outcome y --good-above 1 --size 6 --smiles smiles"


def write_sdf(name, table):
    fields = [[("pred", value)] for value in table.pred]
    Path(name).write_bytes(sdf.content(sdf.drawn(table.smiles, table.id), fields))


@pytest.mark.parametrize(
    ("lines", "asked", "names"),
    [
        (["acetic acid", "ethyl amine", "wood spirit"], [], None),
        (["Compound 1", "Compound 2", "Compound 3"], [], None),
        (["a 7.1", "b >5", "c 6"], [], ["a", "b", "c"]),
        (["a east", "b west", "c east"], ["3"], ["a", "b", "c"]),
    ],
)
def test_names_of_two_words_stay_whole(lines, asked, names, tmp_path):
    (path := tmp_path / "a.smi").write_text("".join(f"CCO {line}\n" for line in lines))
    assert read_table(str(path), ["smiles", *asked]).text("name").tolist() == (names or lines)


def test_an_empty_selection_as_an_sdf_is_an_empty_list(select, command):
    assert select("--fdr 0.001 --id id --out none.sdf --record run.json").status == 0
    assert command("check run.json none.sdf").out.startswith("Valid: these 0 picks")
    assert select("--id id --exclude none.sdf").out == select("--id id").out


def test_lists_name_an_sdfs_records_by_their_titles(command, tables):
    write_sdf("new.sdf", tables[1])
    best = tables[1].nlargest(3, "pred").id.tolist()
    Path("list.txt").write_text("\n".join(best), encoding="utf-8")
    picks = command(PLATE.format("new.sdf") + " --exclude list.txt").table
    assert len(picks) == 6 and not picks.name.isin(best).any()


def test_an_owned_row_that_is_left_out_has_its_file_and_row(command, tables):
    smiles = [*tables[0].smiles[:30], "C1CC"]
    Path("owned.csv").write_text("\n".join(["smiles", "", *smiles]))
    assert command(PLATE.format("new.csv") + " --owned owned.csv --left-out gone.csv").status == 0
    assert pd.read_csv("gone.csv")[["file", "row"]].to_numpy().tolist() == [["owned.csv", 33]]


def test_the_summary_has_the_shares_of_every_column_of_groups(command):
    flags = " --group site --group cost --max-count site:=4 --max-count cost:=2"
    ran = command(PLATE.format("new.csv") + flags)
    for column in ("site", "cost"):
        for group, share in ran.table[column].value_counts(normalize=True).items():
            assert f"share of {column}: {group} {share:.3f}" in " ".join(ran.err.split())


def test_candidates_without_the_column_of_structures_are_told_the_flag(command, tables):
    tables[1].rename(columns={"smiles": "drawing"}).to_csv("new.csv", index=False)
    assert "give --candidate-smiles" in command(PLATE.format("new.csv")).refusal


def test_a_warning_follows_the_claims_that_it_weakens(command, tables):
    for name, table in zip(("cal.csv", "new.csv"), tables):
        table.assign(pred=-table.pred).to_csv(name, index=False)
    said = command(PLATE.format("new.csv")).err
    assert said.index("Estimate, not") < said.index("Warning:") < said.index("Good means")
