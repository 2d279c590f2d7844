"""Bad input gets an error that names the cause."""

import numpy as np
import pandas as pd
import pytest

import divsel
from divsel import Apart, Budget, Quota, Sharpe, Underrepresentation

CAL = pd.DataFrame(
    {"pred": [0.0, 1, 2, 3], "y": [0, 0, 1, 1], "x": [1.0, 2, 3, 5], "g": list("abab"), "s": "CCO"},
    index=list("pqrs"),
)
NEW = CAL.drop(columns="y").set_axis(list("tuvw")).assign(price=3)
SQUARE = np.full((8, 8), 0.5) + np.eye(8) / 2


def changed(frame, column, value):
    frame = frame.astype({column: object})
    frame.loc[frame.index[2], column] = value
    return frame.infer_objects()


def matrix(square):
    return {"objective": Sharpe("precomputed"), "z_cal": square[:4], "z_new": square[4:]}


def with_entry(value):
    square = SQUARE.copy()
    square[5, 1] = value
    return matrix(square)


BY_GROUP, BY_X = Underrepresentation("g"), Sharpe(on="x")
REFUSALS = [
    ({"pred_new": changed(NEW, "pred", np.nan).pred}, "pred_new.*missing.* at row 'v'"),
    ({"pred_cal": [0, 1, np.inf, 2]}, "pred_cal.*infinite.* at row 'r'"),
    ({"y_cal": changed(CAL, "y", np.nan).y, "good_above": 0}, "y_cal.*missing.* at row 'r'"),
    ({"y_cal": pd.array([True, None, False, True])}, "y_cal.*missing.* at row 'q'"),
    ({"z_new": changed(NEW, "x", np.inf), "objective": BY_X}, "z_new column 'x'.* at row 'v'"),
    ({"z_cal": changed(CAL, "x", np.nan), "objective": BY_X}, "z_cal column 'x'.* at row 'r'"),
    ({"z_new": changed(NEW, "x", "n/a"), "objective": BY_X}, "column 'x'.*text"),
    ({"z_new": changed(NEW, "g", None), "objective": BY_GROUP}, "missing group at row 'v'"),
    ({"z_new": changed(NEW, "g", "A "), "objective": BY_GROUP}, "differs from .* only in spelling"),
    (with_entry(np.nan), "z_new.*missing.* at row 'u'"),
    ({"fdr": np.nan}, "fdr must be a finite number"),
    ({"fdr": 0}, "strictly between 0 and 1"),
    ({"fdr": 1}, "strictly between 0 and 1"),
    ({"fdr": 20}, "for 20%, write 0.2"),
    ({"y_cal": [0, 1]}, "lengths differ.*pred_cal has 4, y_cal has 2"),
    ({"z_new": NEW[:3]}, "lengths differ"),
    ({"y_cal": CAL.y[::-1]}, "different indexes"),
    ({"pred_new": np.ones((4, 2))}, r"predict_proba.*\[:, 1\]"),
    ({"y_cal": CAL.x}, "needs a threshold"),
    ({"y_cal": CAL.g}, "which value is good"),
    ({"good_above": 1, "good_below": 2}, "not both"),
    (matrix(1 - SQUARE), "If these are distances"),
    (with_entry(0.9), "not symmetric"),
    (with_entry(-0.2), "negative similarity"),
    (matrix(SQUARE[:, :4]), "a column for each of the 8 rows"),
    ({"objective": Sharpe(), "z_cal": CAL[["x"]], "z_new": NEW[["price"]]}, "columns differ"),
    ({"objective": Sharpe(), "z_cal": np.eye(4), "z_new": np.eye(4, 3)}, "same columns"),
    ({"objective": Sharpe(), "z_cal": None}, "pass z_cal and z_new"),
    ({"pred_new": NEW.pred.set_axis(list("tutw")), "z_new": None}, "repeated ID at row 't'"),
    (
        {"objective": Sharpe("tanimoto", "s"), "z_new": changed(NEW, "s", "C1CC")},
        "z_new column 's' has a SMILES that does not parse at row 'v'",
    ),
    ({"objective": Sharpe(on=["x", "y"]), "z_new": NEW.assign(y=1)}, "would leak"),
    ({"objective": Underrepresentation("y"), "z_new": NEW.assign(y=1)}, "would leak"),
    ({"objective": Underrepresentation("h")}, "no column 'h'"),
    ({"objective": Sharpe}, "objective must be None or an object"),
    ({"constraints": [Quota(min_share={"c": 0.2}, on="g")]}, "no group 'c'"),
    ({"constraints": [Budget(5, "price")]}, "final_only=True.*max_size"),
    ({"constraints": [Budget(5, "cost")]}, "no column 'cost'"),
    ({"order": "balanced"}, "needs groups"),
    (
        {"order": "balanced", "objective": BY_GROUP, "constraints": [Quota(0.1, on="x")]},
        "two different",
    ),
    ({"min_size": 3, "max_size": 2}, "above max_size"),
    ({"forecast": "psychic"}, "'informed' or 'exchangeable'"),
    ({"pred_new": np.broadcast_to(0.0, 6_000_000), "z_new": None}, "limit is 5,000,000"),
]


@pytest.mark.parametrize(("changes", "message"), REFUSALS, ids=[text for _, text in REFUSALS])
def test_select_refuses(changes, message):
    given = {"pred_cal": CAL.pred, "y_cal": CAL.y, "pred_new": NEW.pred, "z_cal": CAL, "z_new": NEW}
    with pytest.raises(divsel.InputError, match=message):
        divsel.select(**given | {"fdr": 0.5} | changes)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Quota(), "needs one of"),
        (lambda: Quota(min_share=40), "between 0 and 1"),
        (lambda: Quota(max_count={"a": 1.5}), "whole number"),
        (lambda: Budget(np.nan), "finite"),
        (lambda: Apart(1.5), "between 0 and 1"),
        (lambda: Sharpe("euclid"), "similarity must be"),
        (lambda: divsel.Markowitz(gamma=0), "above 0"),
    ],
)
def test_a_term_refuses_its_own_settings(make, message):
    with pytest.raises(divsel.InputError, match=message):
        make()


def test_an_exact_mode_that_would_take_days_is_refused():
    pred, z = np.random.default_rng(0).normal(size=(2, 8000))
    options = {"z_cal": z[:4000], "z_new": z[4000:], "objective": Sharpe(), "rewards": "exact"}
    with pytest.raises(divsel.InputError, match="rewards='fast'"):
        divsel.select(pred[:4000], pred[:4000] > 0, pred[4000:], fdr=0.2, **options)


def test_a_price_that_only_the_candidates_have():
    limit = Budget(6, "price", final_only=True)
    result = divsel.select([0] * 9, [0] * 9, NEW.pred + 1, fdr=0.3, z_new=NEW, constraints=[limit])
    assert list(result.ids) == ["w", "v"]
