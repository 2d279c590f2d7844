"""Several criteria, censored values and gaps, from Python."""

import itertools
import operator

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import divsel
from divsel.data.criteria import Criterion
from divsel.data.outcomes import Outcomes

COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
ASKED = {"good_above": {"a": 0}, "good_below": {"b": 0.5}}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(260, 2)), columns=["u", "v"])
    noise = rng.normal(0, 0.2, (2, 260))
    return x.assign(a=x.u + noise[0], b=x.v + noise[1], pred=np.minimum(x.u, 0.5 - x.v))


def select(table, y, **options):
    return divsel.select(table.pred[y.index], y, table.pred[200:], fdr=0.2, **options)


@pytest.mark.parametrize("comparison", COMPARE)
def test_a_bound_decides_only_if_every_value_within_it_agrees(comparison):
    grid = np.arange(0, 4.5, 0.5)
    for sign, value in itertools.product(["", *COMPARE], [1.0, 2.0, 3.0]):
        possible = grid[COMPARE.get(sign, operator.eq)(grid, value)]
        verdicts = COMPARE[comparison](possible, 2)
        found = Criterion.of_numbers("y", comparison, 2, np.array([value]), np.array([sign]))
        assert (found.passes[0], found.fails[0]) == (verdicts.all(), not verdicts.any())


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        ([1, None], [None, 0], "good"),
        ([1, -1, 1], [0, 0, 9], "good"),
        ([-1], [None], "bad"),
        ([1], [None], "missing"),
        ([1], [">0"], "missing"),
        ([1, 1], [">0", 0.2], "good"),
        ([1, 1], [">0.6", -9], "bad"),
        ([1, 1], [0.6, -9], "good"),
    ],
)
def test_replicates_merge_by_criterion_before_anything_is_missing(a, b, verdict):
    rows = Outcomes.of(pd.DataFrame({"a": a, "b": b}), "y", None, *ASKED.values())
    merged = rows.shared_within(np.zeros(len(a), int))
    assert (merged.good[0], merged.missing[0]) == (verdict == "good", verdict == "missing")
    assert (merged.quality[0] > merged.criteria[0].threshold) == merged.good[0]


def test_a_bad_rows_outcome_moves_no_other_rows_merit(table):
    before = Outcomes.of(table, "y", None, *ASKED.values())
    for row in np.flatnonzero(~before.good)[:10]:
        changed = table.copy()
        changed.loc[row, ["a", "b"]] = 50.0, 70.0
        after = Outcomes.of(changed, "y", None, *ASKED.values())
        assert np.flatnonzero(after.quality != before.quality).tolist() == [row]


def test_criteria_with_gaps_give_what_the_cleaned_labels_give(table):
    y = table[["a", "b"]][:200].copy()
    y.loc[::15, "b"] = np.nan
    good, missing = (y.a > 0) & (y.b < 0.5), (y.a > 0) & y.b.isna()
    with pytest.raises(divsel.InputError, match=r"column 'b' .*missing='bad'.*missing='drop'"):
        select(table, y, best="high", **ASKED)
    as_bad, dropped = (select(table, y, best="high", missing=m, **ASKED) for m in ("bad", "drop"))
    assert list(as_bad.ids) == list(select(table, good).ids) != []
    assert f"undecided: {missing.sum()}." in " ".join(as_bad.summary().split())
    assert "a above 0 and b below 0.5" in " ".join(as_bad.summary().split())
    assert list(dropped.ids) == list(select(table, good[~missing]).ids)
    assert dropped.left_out.id.tolist() == y.index[missing].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (ASKED, "best='high' or best='low'"),
        ({"good_above": {"c": 0}}, "one column 'c'"),
        ({"good_above": {"a": 0}, "good_below": 1}, "good_below must name its columns"),
        ({"good_above": {"a": 0}, "missing": "good"}, "'bad' or 'drop'"),
    ],
)
def test_refusals(options, message, table):
    with pytest.raises(divsel.InputError, match=message):
        select(table, table[:200], **options)


@pytest.mark.parametrize("model", [LinearRegression(), LogisticRegression()])
def test_a_model_learns_from_all_the_criteria(model, table):
    x, y, good = table[["u", "v"]], table[["a", "b"]].copy(), (table.a > 0) & (table.b < 0.5)
    y.loc[::25, "a"] = np.nan
    selector = divsel.DiverseSelector(model, size=8, missing="drop", **ASKED)
    assert good[selector.screen(x[:200], y[:200], x[200:]).ids].sum() >= 6
    selector.fit(x[:100], y[:100]).conformalize(x[100:200], y[100:200])
    assert good[selector.select(x[200:]).ids].sum() >= 6
    with pytest.raises(divsel.InputError, match="leak"):
        selector.screen(table[:200], y[:200], table[200:])


def test_simulate_takes_criteria(table):
    good, options = (table.a > 0) & (table.b < 0.5), {"repeats": 3, "n_jobs": 1}
    study = divsel.simulate(table.pred, table[["a", "b"]], best="high", **ASKED, **options)
    assert study.runs.equals(divsel.simulate(table.pred, good, **options).runs)


def test_a_threshold_is_reported_with_all_its_digits():
    result = divsel.select([1, 2], [1, 2], [1], size=1, good_above=1234567.5)
    assert "Good means an outcome above 1234567.5:" in result.summary()
