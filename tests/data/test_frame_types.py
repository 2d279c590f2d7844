"""A column means the same whichever library holds it."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import divsel
from divsel.data.attributes import as_table, read
from divsel.similarity.rbf import Rbf

RNG = np.random.default_rng(0)
PLAIN = pd.DataFrame({"x": RNG.normal(size=120), "t": RNG.choice(["ab", "cd", "ef"], 120)})


def arrow_backed(kind):
    table = pa.table({"x": PLAIN.x.tolist(), "t": pa.array(PLAIN.t.tolist(), kind)})
    return table.to_pandas(types_mapper=pd.ArrowDtype)


def picks(z):
    x, objective = PLAIN.x.to_numpy(), divsel.MaxMin(on=["x", "t"])
    given = {"z_cal": z[:90], "z_new": z[90:], "objective": objective, "size": 4}
    return list(divsel.select(x[:90], x[:90] > 0, x[90:], **given).indices)


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()])
def test_arrow_backed_text(kind):
    assert picks(arrow_backed(kind)) == picks(PLAIN)


def test_arrow_backed_text_to_learn_from():
    def learned(z):
        selector = divsel.DiverseSelector(size=4)
        return list(selector.screen(z[:90], PLAIN.x.to_numpy()[:90] > 0, z[90:]).indices)

    assert learned(arrow_backed(pa.string())) == learned(PLAIN)


def test_an_arrow_table():
    assert picks(pa.table(PLAIN)) == picks(PLAIN)


@pytest.mark.parametrize(
    "frame",
    [
        lambda v: pl.DataFrame({"c": pl.Series(v, dtype=pl.Categorical)}),
        lambda v: pl.DataFrame({"c": pl.Series(v, dtype=pl.Enum(["10", "20", "900"]))}),
        lambda v: pd.DataFrame({"c": pd.Categorical(v)}),
        lambda v: pd.DataFrame(
            {"c": pd.arrays.ArrowExtensionArray(pa.array(v).dictionary_encode())}
        ),
    ],
)
def test_categories_that_look_like_numbers(frame):
    tables = {"z_cal": frame(["10", "20"]), "z_new": frame(["900"])}
    block = read(divsel.MaxMin(on="c"), {name: as_table(z, name) for name, z in tables.items()})
    rbf = Rbf.of(block)
    similar = rbf.compare(rbf.features, rbf.features)
    assert similar[0, 1] == similar[0, 2] == pytest.approx(np.exp(-3))


DAYS = pd.Series(pd.date_range("2024-01-01", periods=120))


@pytest.mark.parametrize(
    "days",
    [
        DAYS,
        DAYS.dt.as_unit("ns"),
        DAYS.dt.date,
        DAYS - DAYS[0],
        DAYS.dt.to_period(),
        DAYS.astype(str),
    ],
)
def test_a_date_is_called_one(days):
    with pytest.raises(divsel.InputError, match="a date or a time"):
        divsel.solve(divsel.Problem(PLAIN.assign(t=days), divsel.MaxMin(on=["x", "t"]), 3, 3))
