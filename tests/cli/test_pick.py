"""`pick` and the command are one product: the same table, or the same refusal."""

import io
import pickle
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge

import divsel
from divsel.support.wording import Keyword, spell
from tests.custom import PairsOnly

USUAL = {"id": "id", "prediction": "pred", "outcome": "y", "good_above": 1}
LEARNED = {"prediction": None}
GROUPS_OF_KEYWORDS = {
    "fdr": {"fdr": 0.25},
    "no IDs": {"size": 6, "id": None},
    "plate": {"size": 6, "smiles": "smiles", "min_yield": 0.7, "close": 0.4},
    "learned from structures": {"size": 6, "smiles": "smiles", **LEARNED},
    "learned from features": {"fdr": 0.3, "features": ["x", "site"], "seed": 3, **LEARNED},
    "criteria": {"fdr": 0.3, "outcome": None, "good_above": None, "good": ["y>1", "cost>=1"]},
    "labels": {"size": 5, "good_above": None, "good_value": "2.25"},
    "low": {"size": 5, "good_above": None, "good_below": "100%", "best": "low"},
    "filters": {"size": 5, "where": ["cost<7", "site!=NA"], "missing": "bad"},
    "groups": {"fdr": 0.3, "group": "site", "order": "balanced"},
    "quotas": {"size": 8, "group": ["site", "cost"], "max_count": ["cost:=2", "Zürich=4"]},
    "scaffolds": {"fdr": 0.3, "smiles": "smiles", "scaffolds": True, "max_size": 12},
    "limits": {"size": 5, "features": "x", "budget": ["cost=20"], "apart": 0.999},
    "markowitz": {"fdr": 0.3, "features": "x,cost", "objective": "markowitz", "gamma": 0.1},
    "rule": {"fdr": 0.3, "features": "x", "forecast": "exchangeable", "draws": 3, "n_jobs": 1},
    "solving": {"size": 4, "features": "x", "solver": "highs", "presolve": False, "time_limit": 9},
    "lists": {"size": 6, "features": "x", "include": "in.txt", "owned": "cal.csv"},
    "refused: no column": {"size": 6, "features": "z"},
    "refused: leak": {"size": 6, "features": "y"},
    "refused: no question": {},
    "refused: objective": {"size": 6, "objective": "coverage"},
    "refused: comparison": {"size": 6, "where": "cost"},
    "refused: two limits": {"size": 6, "group": "site", "max_count": [2, 3]},
}
SHARED_FILES = {
    "files/ChEMBL_hERG.csv.gz": {"smiles": "canonical_smiles", "outcome": "standard_value"},
    "files/CHEMBL208.smi": {"smiles": "smiles", "outcome": "3"},
    "files/bindingdb_patent.sdf.gz": {"smiles": "smiles", "outcome": "IC50 (nM)"},
    "files/docked_poses.sdf.gz": {"smiles": "smiles", "outcome": "vina_energy"},
    "files/chembl_layout.csv": {
        "smiles": "Smiles",
        "outcome": "Standard Value",
        "where": "Standard Units=nM",
    },
    "files/pubchem_layout.csv": {
        "smiles": "PUBCHEM_EXT_DATASOURCE_SMILES",
        "outcome": "PUBCHEM_ACTIVITY_OUTCOME",
        "good_value": "Active",
        "good_below": None,
    },
    "adme/calibration.csv": {"smiles": "smiles", "outcome": "measured", "good_below": 1.5},
}


def flags(keywords):
    words = []
    for name, value in keywords.items():
        for each in value if isinstance(value, list) else [] if value is None else [value]:
            words += [Keyword(name).as_flag()] + [str(each)] * (not isinstance(each, bool))
    return " ".join(f'"{word}"' if set(word) & set(" <>") else shlex.quote(word) for word in words)


def assert_one_product(command, paths, sources, keywords):
    ran = command(f'select "{paths[0]}" "{paths[1]}" {flags(keywords)}')
    if ran.status:
        with pytest.raises(divsel.InputError) as refusal:
            divsel.pick(*sources, **keywords)
        if sources is paths:
            assert ran.refusal == f"divsel: error: {spell(refusal.value.text, as_flags=True)}"
        return None
    picks = divsel.pick(*sources, **keywords).picks
    written, again = (io.StringIO(text) for text in (ran.out, picks.to_csv(index=False)))
    pd.testing.assert_frame_equal(pd.read_csv(again), pd.read_csv(written), check_dtype=False)
    return picks


@pytest.mark.parametrize("name", GROUPS_OF_KEYWORDS)
def test_each_group_of_flags(name, command, tables):
    Path("in.txt").write_text("é130\n", encoding="utf-8")
    paths, keywords = ["cal.csv", "new.csv"], USUAL | GROUPS_OF_KEYWORDS[name]
    polars = [pl.DataFrame(table.to_dict("list")) for table in tables]
    for sources in (paths, list(tables), polars):
        picks = assert_one_product(command, paths, sources, keywords)
        assert (picks is None) == name.startswith("refused")
        assert picks is None or len(picks) > 3


@pytest.mark.parametrize("missing", [None, "bad"])
@pytest.mark.parametrize("name", SHARED_FILES)
def test_each_real_file(name, missing, command, adme):
    paths = [str(adme.parent / name), "new.csv"]
    keywords = {"size": 5, "good_below": 1000, "missing": missing, "candidate_smiles": "smiles"}
    picks = assert_one_product(command, paths, paths, keywords | SHARED_FILES[name])
    assert missing is None or len(picks) == 5


def test_picks_keep_a_frames_types_and_an_index_is_a_column(tables):
    cal, new = (
        t.assign(id=t.index, day=pd.Timestamp("2026-01-02")).set_index("id") for t in tables
    )
    plate = divsel.pick(cal, new, size=5, include=[130], exclude=np.array([131]), **USUAL)
    assert plate.picks.id.tolist() == list(plate.ids) and 130 in plate.ids
    assert plate.picks.dtypes[list(new)].equals(new.dtypes)
    assert list(plate.picks)[-2:] == ["p_value", "chance"]


def test_objects_and_an_estimator(tables):
    asked = USUAL | {"size": 6, "features": ["x"]}
    by_name = divsel.pick(*tables, **asked, objective="maxmin", budget={"cost": 20})
    as_objects = {"objective": divsel.MaxMin(), "constraints": [divsel.Budget(20, "cost")]}
    assert divsel.pick(*tables, **asked, **as_objects).picks.equals(by_name.picks)
    renamed = [table.rename(columns={"site": "group"}) for table in tables]
    assert len(divsel.pick(*renamed, **asked, constraints=[PairsOnly()])) == 6
    for described in ({}, {"features": None, "smiles": "smiles"}):
        assert len(divsel.pick(*tables, **asked | LEARNED | described, estimator=Ridge())) == 6
    with pytest.raises(divsel.InputError, match="frozen"):
        divsel.pick(*tables, **asked | LEARNED, estimator=FrozenEstimator(Ridge()))
    with pytest.raises(divsel.InputError, match="would leak"):
        divsel.pick(*tables, **asked, constraints=[divsel.Budget(20, "y")])


def test_without_an_id_a_frames_index_names_the_picks(tables):
    cal, new = (table.sample(frac=1, random_state=0) for table in tables)
    plate = divsel.pick(cal, new, size=5, features="x", **USUAL | {"id": None})
    assert new.loc[plate.ids].id.tolist() == plate.picks.id.tolist()
    nearest = cal.loc[plate.picks.nearest_measured]
    assert nearest.y.tolist() == plate.picks.nearest_outcome.tolist()


@pytest.mark.parametrize(
    "described", [{"smiles": "smiles"}, {"features": "x,cost", "similarity": "cosine"}]
)
def test_an_object_takes_the_similarity_that_the_keywords_name(described, tables):
    one, other = (
        divsel.pick(*tables, size=6, objective=objective, **described, **USUAL)
        for objective in ("maxmin", divsel.MaxMin())
    )
    assert one.value == other.value and one.picks.equals(other.picks)


def test_a_group_does_not_change_how_an_object_reads_its_column(tables):
    quota = divsel.Quota(max_count={4: 0}, on="cost")
    plate = divsel.pick(*tables, size=6, group="cost", constraints=[quota], **USUAL)
    assert len(plate) == 6 and 4 not in plate.picks.cost.tolist()


def test_odd_columns_are_passed_through(tables):
    cal, new = tables
    big, odd = [2**60 + 1] * 39 + [None], [{"a": 1}] * 40
    polars = pl.DataFrame(new.to_dict("list") | {"big": big, "odd": odd})
    assert set(divsel.pick(cal, polars, size=40, **USUAL).picks.big.dropna()) == {2**60 + 1}
    divsel.pick(cal, new.assign(mixed=[1, "a"] * 20), size=40, out="a.parquet", **USUAL)
    assert set(pd.read_parquet("a.parquet").mixed) == {"1", "a"}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"prediction": pd.Series([1, 2])}, "takes one name"),
        ({"good_above": {"x": 0}}, "need no outcome"),
        ({"include": "é999"}, "no candidate has"),
        ({"presolve": "no"}, "True or False"),
        ({"estimator": Ridge, "features": "x", **LEARNED}, "such as Ridge"),
    ],
)
def test_bad_keywords_are_named(keywords, message, tables):
    with pytest.raises(divsel.InputError, match=message):
        divsel.pick(*tables, size=5, **USUAL | keywords)


def test_files_are_written_only_when_asked(tables, capsys):
    divsel.pick(*tables, size=5, **USUAL)
    assert len(list(Path().iterdir())) == 2 and not capsys.readouterr().out
    plate = divsel.pick(*tables, size=5, **USUAL, out=Path("a.parquet"), record="run.json")
    pd.testing.assert_frame_equal(pd.read_parquet("a.parquet"), plate.picks)


@pytest.mark.parametrize("asked", [{"size": 5}, {"fdr": 0.3}])
def test_a_selection_is_a_frozen_value_that_survives_pickling(asked, tables):
    one = divsel.pick("cal.csv", "new.csv", **USUAL | LEARNED, features="x", **asked)
    Path("new.csv").unlink()
    other = pickle.loads(pickle.dumps(one))
    assert (one.summary(), one.to_json()) == (other.summary(), other.to_json())
    assert one.picks.equals(other.picks) and one.to_frame().equals(other.to_frame())
    assert other.check(one.indices).valid and ("size" in asked or len(other.path()))
    with pytest.raises(AttributeError):
        one.indices = []


@pytest.mark.parametrize("gap", [-999, "n.d."])
def test_python_takes_a_gap_as_the_command_does(gap):
    outcomes, said = [gap, 5, 50] * 10, "stand for a gap" if gap == -999 else "missing outcome"
    with pytest.raises(divsel.InputError, match=said):
        divsel.select(range(30), outcomes, range(9), size=2, good_below=10)


def test_an_empty_measured_table_points_to_a_first_plate(command, tables):
    tables[0][:0].to_csv("cal.csv", index=False)
    assert "first plate" in command(f"select cal.csv new.csv --size 5 {flags(USUAL)}").refusal


def test_sample_is_the_commands(command, tables):
    command("sample cal.csv --size 9 --prediction pred --top 50 --out pilot.csv --rest rest.csv")
    for source in ("cal.csv", tables[0]):
        drawn = divsel.sample(source, size=9, prediction="pred", top=50)
        for part, name in zip(drawn, ("pilot.csv", "rest.csv")):
            assert part.id.tolist() == pd.read_csv(name).id.tolist()
