"""Any input gives a valid result or a clear error."""

import json

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import divsel
from divsel.results.record import Record
from tests import naive
from tests.conftest import SCALE

FINITE = st.one_of(st.integers(-2, 2), st.floats(allow_nan=False, allow_infinity=False))
JUNK = st.sampled_from(
    [None, np.nan, np.inf, "", "a", -1, 0, 0.5, 2, 1e300, True, [], [[1, 2]], {}]
)
SIMILARITY = st.sampled_from(["rbf", "cosine", "tanimoto", "group"])
OBJECTIVES = st.one_of(
    st.sampled_from([None, divsel.Underrepresentation("g"), divsel.Coverage("g")]),
    st.builds(divsel.Sharpe, SIMILARITY, st.just(["x", "cost"])),
    st.builds(divsel.MaxMin, SIMILARITY, st.just(["x", "cost"])),
    st.builds(divsel.Markowitz, SIMILARITY, gamma=st.floats(1e-9, 1e9), on=st.just("x")),
)
CONSTRAINTS = st.one_of(
    st.builds(divsel.Quota, st.floats(0, 1), max_count=st.integers(0, 5), on=st.just("g")),
    st.builds(divsel.Budget, FINITE, st.just("cost"), final_only=st.booleans()),
    st.builds(divsel.Apart, st.floats(0, 1), on=st.just("x")),
)


@st.composite
def calls(draw):
    n, m = draw(st.integers(0, 14)), draw(st.integers(0, 7))
    row = st.tuples(FINITE, st.booleans(), FINITE, FINITE, st.sampled_from("abc"))
    rows = draw(st.lists(row, min_size=n + m, max_size=n + m))
    table = pd.DataFrame(rows, columns=["pred", "good", "x", "cost", "g"])
    cal, new = table[:n], table[n:]
    return {
        **{
            "pred_cal": cal.pred,
            "y_cal": cal.good,
            "pred_new": new.pred,
            "z_cal": cal,
            "z_new": new,
        },
        "fdr": draw(st.sampled_from([0.9, 0.5, 1 / 3, 1e-9])),
        "objective": draw(OBJECTIVES),
        "constraints": draw(st.lists(CONSTRAINTS, max_size=2)),
        "max_size": draw(st.none() | st.integers(1, 9)),
        "forecast": draw(st.sampled_from(["informed", "exchangeable"])),
        "order": draw(st.sampled_from(["prediction"] * 4 + ["balanced"])),
    }


def assert_valid_or_refused(call):
    try:
        result = divsel.select(**call)
    except (divsel.InputError, divsel.SolverError) as error:
        assert len(str(error).split()) > 3
        return
    assert result.status in ("optimal", "empty", "feasible") and result.check(result.indices).valid
    assert bool(result.reason) == (not len(result)) and result.value <= result.bound
    if len(result):
        n, m, bad = len(call["y_cal"]), len(result.eligible), result.step - result.eligible.sum()
        assert result.eligible[result.indices].all()
        assert len(set(result.indices)) >= naive.required_size(int(bad), n, m, call["fdr"])
    assert result.summary() and len(result.to_frame()) == len(result.eligible)
    assert json.loads(record := result.to_json())["status"] == result.status
    assert Record.loads(record).check(list(map(str, result.ids))).valid


@settings(max_examples=round(300 * SCALE))
@given(calls())
def test_any_numbers(call):
    assert_valid_or_refused(call)


@settings(max_examples=round(300 * SCALE))
@given(calls(), st.data())
def test_junk_in_any_argument(call, data):
    others = [
        "good_above",
        "best",
        "min_size",
        "draws",
        "size_bonus",
        "solver",
        "time_limit",
        "seed",
    ]
    assert_valid_or_refused(call | {data.draw(st.sampled_from([*call, *others])): data.draw(JUNK)})
