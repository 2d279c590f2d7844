"""`DistinctHits` as users meet it."""

import json

import numpy as np
import pandas as pd
import pytest

import divsel
from divsel.model.storage import load_problem, store_problem
from tests import naive

TABLE = pd.DataFrame({"x": [0, 0.1, 3, 5], "y": [0, 0.2, 1, 2], "p": [0.9, 0.8, 0.5, 0.2]})


@pytest.mark.parametrize(
    ("z", "where"),
    [
        (TABLE, {"chance": "p"}),
        (TABLE, {"chance": "p", "on": ["x", "y"]}),
        (TABLE.to_numpy(), {"chance": 2}),
    ],
)
def test_the_chances_are_no_feature_and_the_plain_similarity_is_shown(z, where):
    problem = divsel.Problem(z, divsel.DistinctHits(close=0.5, **where), 2, 2)
    matrix = naive.rbf(TABLE[["x", "y"]].to_numpy())
    assert problem.similarity == pytest.approx(matrix)
    assert problem.value([0, 1]) == pytest.approx(1.7 - (matrix[0, 1] - 0.5) / 0.5)
    assert divsel.solve(problem).indices.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("z", "options", "message"),
    [
        (TABLE, {"close": 1}, "below 1"),
        (TABLE, {"chance": "x"}, "between 0 and 1"),
        (TABLE, {"chance": "q"}, "no column 'q'"),
        (TABLE, {"chance": "p", "on": ["x", "p"]}, "cannot be a feature"),
        (TABLE[["p"]], {"chance": "p"}, "only the column"),
        (TABLE.assign(p=[1, 1, np.nan, 1]), {"chance": "p"}, "missing"),
    ],
)
def test_bad_input_is_refused(z, options, message):
    with pytest.raises(divsel.InputError, match=message):
        divsel.Problem(z, divsel.DistinctHits(**options))


def test_select_fits_its_own_chances():
    with pytest.raises(divsel.InputError, match="fits its own chances"):
        divsel.select([0], [False], [1], fdr=0.2, objective=divsel.DistinctHits(chance="p"))


def test_too_many_close_pairs_are_refused(monkeypatch):
    monkeypatch.setattr("divsel.model.objectives.hits.MAX_CLOSE_PAIRS", 1000)
    problem = divsel.Problem(np.arange(1100), divsel.DistinctHits(), 5, 5)
    with pytest.raises(divsel.InputError, match="up to 1,000 close pairs"):
        divsel.solve(problem)


def test_the_record_lists_only_the_close_pairs():
    problem = divsel.Problem(np.arange(1200) // 2, divsel.DistinctHits("group"))
    stored = json.loads(json.dumps(store_problem(problem), default=np.ndarray.tolist))
    assert len(stored["objective"]["overlap"]) == 600
    assert load_problem(stored, 1200).value([0, 1, 2, 1199]) == 3


def test_a_score_of_version_1_has_nothing_owned():
    problem = divsel.Problem(TABLE, divsel.Sharpe())
    stored = json.loads(json.dumps(store_problem(problem), default=np.ndarray.tolist))
    del stored["objective"]["score"]["owned"]
    assert load_problem(stored, 4).value([0, 2]) == pytest.approx(problem.value([0, 2]))
