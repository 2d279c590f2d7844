import numpy as np
import pandas as pd
import pytest

import divsel

ASKED = {"id": "id", "features": "a,b", "outcome": "y", "good_above": 1}


def rows(size=300, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(size, 2)).round(4), columns=["a", "b"])
    table.insert(0, "id", [f"c{i}" for i in range(size)])
    table = table.assign(site=rng.choice(["north", "south"], size), price=rng.integers(1, 9, size))
    return table.assign(y=rng.normal(table.a, 0.5).round(3))


def measured(truth, plate):
    return truth.loc[truth.id.isin(plate.ids), ["id", "y"]]


@pytest.fixture
def truth(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return rows()


@pytest.fixture
def campaign(truth):
    """Its first plate, of 30, is back."""
    begun = divsel.Campaign.start("my.campaign", truth.drop(columns="y"), **ASKED)
    begun.add(measured(truth, begun.next(30)))
    return begun
