import pytest

import divsel
from divsel.chem import descriptors

FLAGS = "--smiles smiles --scaffolds"


@pytest.mark.parametrize("more", ["--max-count 3 --apart 0.99", "--objective sharpe"])
def test_each_smiles_is_parsed_once(more, select, monkeypatch):
    seen, describe = [], descriptors.describe
    monkeypatch.setattr(descriptors, "describe", lambda t, **k: seen.extend(t) or describe(t, **k))
    monkeypatch.setattr(descriptors, "scaffolds", None)
    assert select(f"{FLAGS} {more}").status == 0 and len(seen) == 160


def test_a_named_scaffold_beside_a_limit_for_the_others(select, command):
    limits = "--objective none --max-count 2 --max-count C1CC1=3 --max-count Acyclic=1"
    for ran in (select(f"{FLAGS} {limits} --fdr 0.9"), command(f"solve new.csv {FLAGS} {limits}")):
        counts = divsel.scaffolds(ran.table.smiles).value_counts().to_dict()
        assert counts == {"C1CC1": 3, "c1ccccc1": 2, "C1CCOC1": 2, "acyclic": 1}
    assert "no group 'C1CCC1'" in select(f"{FLAGS} --max-count C1CCC1=1").refusal


def test_simulate_with_a_bad_smiles_and_groups_that_only_the_summary_reads(command, tables):
    tables[0].assign(smiles=["?", *tables[0].smiles[1:]]).to_csv("t.csv", index=False)
    good = "--prediction pred --outcome y --good-above 1 --repeats 2"
    ran = command(f"simulate t.csv {good} {FLAGS} --objective none")
    assert ran.status == 0 and "FDR" in ran.out
