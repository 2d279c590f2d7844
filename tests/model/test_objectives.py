"""The one list of objectives, and the groups that an objective or a quota names."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import divsel
from divsel.cli import main
from divsel.data.attributes import take
from divsel.data.grouping import Grouping, GroupLabels
from divsel.model.objectives import OBJECTIVES, Listed
from divsel.results.record import Record


def test_an_objective_needs_only_its_file_and_a_line_in_the_list(monkeypatch, tmp_path):
    monkeypatch.setitem(OBJECTIVES, "roomy", Listed("tests.model.toy", "Roomy", "Room"))
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 2)).round(6), columns=["pred", "x"])
    table["y"] = table.pred + rng.normal(size=120) / 2
    cal, new = table[:90], table[90:].drop(columns="y").reset_index(drop=True)
    result = divsel.select(
        *(cal.pred, cal.y, new.pred),
        **{"fdr": 0.3, "good_above": 0, "z_cal": cal, "z_new": new},
        objective=divsel.Roomy(on="x"),
    )
    rows = np.isin(result.problem.positions, result.indices)
    value = 2 * rows.sum() - result.problem.similarity[rows][:, rows].sum() / 10
    assert rows.any() and result.value == pytest.approx(value)

    monkeypatch.chdir(tmp_path)
    cal.to_csv("cal.csv", index=False)
    new.to_csv("new.csv", index_label="id")
    flags = "--prediction pred --outcome y --good-above 0 --fdr 0.3 --features x --objective roomy"
    assert main(f"select cal.csv new.csv {flags} --record run.json --out picks.csv".split()) == 0
    assert sorted(pd.read_csv("picks.csv").id) == sorted(result.indices)
    text = (tmp_path / "run.json").read_text(encoding="utf-8")
    record, stored = Record.loads(text), json.loads(text)
    assert stored["problem"]["objective"]["name"] == "roomy"
    assert record.problem.measure.name == "room"
    assert record.check(list(map(str, stored["ids"]))).value == pytest.approx(value)


def test_the_commands_help_lists_the_objectives_without_loading_them():
    script = (
        "import atexit, sys; from divsel.cli import main; "
        "atexit.register(lambda: print({'numba', 'numpy', 'pandas'} & set(sys.modules))); "
        "main(['select', '--help'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, errors="replace")
    assert all(name in printed for name in OBJECTIVES) and printed.endswith("set()\n")


@pytest.mark.parametrize(
    ("block", "labels"),
    [
        (np.array(["a", "b", "c"], dtype=object), ["a", "b", "c"]),
        (np.array([[1, 1], [1, 2], [2, 1]]), [(1, 1), (1, 2), (2, 1)]),
        (pd.DataFrame({"g": [5, 6, 7], "h": "x"}), [(5, "x"), (6, "x"), (7, "x")]),
    ],
)
def test_a_named_group_outlasts_its_rows_and_no_other_does(block, labels):
    part = take(take(GroupLabels.of(block, labels[2:]), np.array([1, 0])), np.array([1]))
    assert Grouping.of(part, labels[2:]).labels == (labels[0], labels[2])
    assert Grouping.of(part).labels == (labels[0],)
    with pytest.raises(divsel.InputError, match="there is no group 'z'"):
        GroupLabels.of(block, ["z"])
