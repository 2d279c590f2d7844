"""The file stays whole: under a kill, a full disk, two commands at once, damage, and time."""

import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import divsel
from divsel.api import picking
from divsel.campaigns import campaign as module
from tests.campaigns.conftest import ASKED, measured

pytestmark = pytest.mark.skipif(os.name == "nt", reason="they send signals and set limits")

# A tiny page cache makes SQLite write to the file itself before the transaction ends.
KILLED = """
import os, sys
from divsel.campaigns.store import Store
from divsel.cli import main
append = Store.append
def dying(store, kind, facts):
    store.connection.execute("PRAGMA cache_size = 1")
    append(store, kind, facts | {"padding": "x" * 500_000})
    os.kill(os.getpid(), 9)
Store.append = dying
main(sys.argv[1:])
"""
FULL_DISK = """
import os, resource, sys
from divsel.cli import main
size = os.path.getsize("my.campaign")
resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
sys.exit(main(sys.argv[1:]))
"""


def command(line, script=None):
    how = ["-c", script] if script else ["-m", "divsel"]
    return subprocess.run(
        [sys.executable, *how, "campaign", *line.split()], capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "line", ["add my.campaign all.csv", "next my.campaign --size 9 --out p.csv"]
)
def test_a_kill_in_the_middle_of_writing_leaves_the_file_without_the_step(line, campaign, truth):
    truth.to_csv("all.csv", index=False)
    before = campaign.path.read_bytes()
    assert command(line, KILLED).returncode == -9 and campaign.path.read_bytes() != before
    assert len(campaign.results) == 30 and campaign.path.read_bytes() == before
    assert not Path("p.csv").exists()


def test_a_full_disk_changes_nothing(campaign, truth):
    truth.to_csv("all.csv", index=False)
    ran = command("add my.campaign all.csv", FULL_DISK)
    assert ran.returncode == 2 and "was not changed" in ran.stderr and len(campaign.results) == 30


def test_a_plate_is_in_the_file_before_it_is_written_out(campaign, monkeypatch):
    def full(files):
        raise OSError(28, "No space left on device", "plate.csv")

    monkeypatch.setattr(module, "deliver", full)
    with pytest.raises(divsel.InputError, match="Plate 2 is in the campaign"):
        campaign.next(9, out="plate.csv")
    monkeypatch.setattr(module, "deliver", picking.deliver)
    campaign.status(plate=2, out="plate.csv")
    assert len(pd.read_csv("plate.csv")) == 9


def test_two_commands_at_once_take_turns(campaign, truth):
    with ThreadPoolExecutor() as pool:
        lines = [f"next my.campaign --size 9 --out {name}.csv" for name in "ab"]
        assert [ran.returncode for ran in pool.map(command, lines)] == [0, 0]
        both = pd.concat(pd.read_csv(f"{name}.csv") for name in "ab")
        list(pool.map(campaign.add, [truth[truth.id.isin(both.id)]] * 4))
    assert both.id.nunique() == 18 and len(campaign.results) == 48


def test_damage_is_refused_or_harmless_and_the_file_is_left_alone(campaign, repeats):
    whole, expected, rng = campaign.path.read_bytes(), campaign.results, np.random.default_rng(0)
    cases = [b"", b"id,y\n", whole[:100], whole[: len(whole) // 2], whole[:-1000]]
    for place in rng.integers(len(whole), size=repeats(150)):
        cases.append(whole[:place] + bytes([whole[place] ^ 0x14]) + whole[place + 1 :])
    refused = 0
    for content in cases:
        campaign.path.write_bytes(content)
        try:
            assert campaign.results.equals(expected)  # the byte was not in use
        except divsel.InputError:
            refused += 1
            with pytest.raises(divsel.InputError):
                campaign.undo()
        assert campaign.path.read_bytes() == content
    assert refused > 20


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 2", "upgrade divsel"),
        ("PRAGMA application_id = 0", "no divsel campaign"),
        ("CREATE TRIGGER t AFTER INSERT ON steps BEGIN DELETE FROM steps; END", "damaged"),
        ("DELETE FROM steps WHERE number = 1", "damaged"),
        ("DELETE FROM parts WHERE name = 'column 1'", "damaged"),
    ],
)
def test_a_later_or_edited_file_is_refused(change, message, campaign):
    with closing(sqlite3.connect(campaign.path, autocommit=True)) as connection:
        connection.execute(change)
    before = campaign.path.read_bytes()
    with pytest.raises(divsel.InputError, match=message):
        divsel.Campaign.open(campaign.path).next(5)
    assert campaign.path.read_bytes() == before


def test_start_never_overwrites_and_leaves_nothing_if_it_fails(campaign, truth):
    with pytest.raises(divsel.InputError, match="never overwrites"):
        divsel.Campaign.start(campaign.path, truth, **ASKED)
    with pytest.raises(divsel.InputError, match="no number"):
        divsel.Campaign.start("other", truth, history=truth.assign(y="high"), **ASKED)
    assert list(Path().iterdir()) == [campaign.path] and len(campaign.results) == 30


def test_a_file_of_format_1_opens_whole(truth):
    shutil.copy(Path(__file__).with_name("format_1.campaign"), "old")
    campaign = divsel.Campaign.open("old")
    assert campaign.status().kind.tolist() == ["random", "learned", "pilot"]
    assert (len(campaign.results), campaign.results.withdrawn.sum()) == (110, 10)
    assert len(campaign.shortlist(size=5)) == 5 and len(measured(truth, campaign.next(5))) == 5
