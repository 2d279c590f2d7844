import io
import shlex
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from divsel.cli import main
from tests.cases import draw_predictions

ENDS = ["N", "c1ccccc1", "C1CC1", "C1CCOC1"]


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), dtype=str, keep_default_na=False)

    @property
    def refusal(self):
        assert (self.status, self.out) == (2, "")
        return self.err.splitlines()[-1]


@pytest.fixture
def tables(tmp_path, monkeypatch):
    """Calibration rows and candidates, also saved as cal.csv and new.csv in the working folder."""
    rng = np.random.default_rng(1)
    pred, good = draw_predictions(rng, 160)
    table = pd.DataFrame(
        {
            "id": [f"é{i}" for i in range(160)],
            "pred": pred.round(4),
            "y": np.where(good, 2.25, 0.5),
            "site": rng.choice(["NA", "None", "Zürich", "Zürich"], 160),
            "x": (pred + rng.normal(size=160)).round(2),
            "cost": rng.integers(1, 9, 160),
            "smiles": [f"F{'C' * (i // 4 % 8)}N{'C' * (i // 32)}{ENDS[i % 4]}" for i in range(160)],
        }
    )
    cal, new = table[:120], table[120:].drop(columns="y")
    monkeypatch.chdir(tmp_path)
    cal.to_csv("cal.csv", index=False)
    new.to_csv("new.csv", index=False)
    return cal, new


@pytest.fixture
def command(capsys, tables):
    def run(line):
        try:
            status = main(shlex.split(line) if '"' in line else line.split())
        except SystemExit as stop:
            status = stop.code
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture
def select(command):
    def run(flags="", cal="cal.csv", new="new.csv", good="--good-above 1"):
        fdr = "" if "--fdr" in flags else "--fdr 0.25"
        return command(f"select {cal} {new} --prediction pred --outcome y {good} {fdr} {flags}")

    return run
