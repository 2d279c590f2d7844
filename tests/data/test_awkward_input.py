"""Inputs that break selection software, each with its right result. Higher is better here."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import divsel
from tests import naive
from tests.cases import draw_predictions, select_split

N, M = 120, 40
PRED, GOOD = draw_predictions(np.random.default_rng(4), N + M)
FEATURES = np.random.default_rng(5).integers(6, size=(N + M, 3))
GROUPS = np.random.default_rng(6).choice(3, N + M, p=[0.6, 0.25, 0.15])


def picks(z, objective, pred=PRED, **options):
    result = select_split(pred, GOOD, z, N, fdr=0.25, objective=objective, **options)
    assert result.status == "optimal"
    return list(result.indices)


def test_a_required_size_of_exactly_five():
    result = divsel.select([0, 1, 2], [0, 0, 0], [10, 11, 12, 13, 14, -1], fdr=0.3)
    assert (sorted(result.indices), result.required_size) == ([0, 1, 2, 3, 4], 5)


def test_the_required_size_that_floats_put_at_six():
    result = divsel.select([5] * 5, [0] * 5, [9] * 5 + [0] * 4, fdr=0.3)
    assert (len(result), result.required_size) == (5, 5)


def test_a_third_as_alpha_does_not_overflow():
    result = select_split(*draw_predictions(np.random.default_rng(0), 9000), None, 5000, fdr=1 / 3)
    bad = result.step - result.eligible.sum()
    assert result.required_size == naive.required_size(int(bad), 5000, 4000, 1 / 3)


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("objective", [divsel.Sharpe(on=[0, 1]), divsel.Underrepresentation(2)])
def test_shuffled_rows(objective, tied):
    pred, z, rng = (
        pd.Series(PRED.round(0 if tied else 9)),
        pd.DataFrame(FEATURES),
        np.random.default_rng(0),
    )
    rows = np.concatenate([rng.permutation(N), N + rng.permutation(M)])
    first, second = (
        select_split(pred.iloc[r], GOOD[r], z.iloc[r], N, fdr=0.25, objective=objective)
        for r in (np.arange(N + M), rows)
    )
    assert first.to_frame().eligible.equals(second.to_frame().eligible.sort_index())
    assert len(first) and first.value == second.value
    assert tied or list(first.ids) == list(second.ids)


@pytest.mark.parametrize("objective", [divsel.Coverage(), divsel.Sharpe("group"), None])
def test_room_for_one_of_a_group_takes_the_better_predicted(objective):
    result = divsel.select(
        *([0] * 19, [0] * 19, [3, 5, 4]),
        **{"z_cal": ["a"] * 19, "z_new": ["a", "a", "b"], "fdr": 0.2, "max_size": 2},
        **{"objective": objective, "constraints": [divsel.Quota(max_count=1)]},
    )
    assert list(result.indices) == [1, 2]


@pytest.mark.parametrize("similarity", ["rbf", "cosine", "tanimoto"])
@pytest.mark.parametrize("kind", [divsel.Sharpe, divsel.MaxMin])
def test_duplicate_and_all_zero_rows(kind, similarity):
    result = select_split(PRED, GOOD, FEATURES // 4, N, fdr=0.25, objective=kind(similarity))
    assert not (FEATURES // 4).any(axis=1).all() and np.isfinite([result.value, result.gap]).all()
    assert len(set(result.indices)) == len(result) > 1 and result.status == "optimal"


@pytest.mark.parametrize(
    "form",
    [
        lambda z: np.column_stack([z, np.full(len(z), 0.1)]),
        lambda z: z.astype(np.float32),
        lambda z: z.astype(np.uint8),
        lambda z: z.tolist(),
        sparse.csr_matrix,
        pd.DataFrame,
        lambda z: pd.DataFrame(z).astype("Int64"),
        pl.DataFrame,
    ],
)
def test_other_forms_of_features(form):
    assert picks(form(FEATURES), divsel.Sharpe()) == picks(FEATURES * 1.0, divsel.Sharpe())


@pytest.mark.parametrize("pred", [PRED, PRED.round()], ids=["distinct", "tied"])
@pytest.mark.parametrize(
    "form",
    [
        lambda g: np.array(["z", "NA", "None"])[g],
        lambda g: np.array([700, -3, 12])[g],
        lambda g: pd.Categorical.from_codes(g + 1, ["unused", "q", "b", "a"]),
        lambda g: pl.Series(g).cast(str),
    ],
)
def test_other_forms_of_groups(form, pred):
    objective = divsel.Underrepresentation()
    assert picks(form(GROUPS), objective, pred) == picks(GROUPS, objective, pred)


def test_boolean_groups():
    objective = divsel.Underrepresentation()
    assert picks(GROUPS > 0, objective) == picks(np.minimum(GROUPS, 1), objective)


def test_a_matrix_off_by_rounding():
    clean = naive.rbf(FEATURES + np.random.default_rng(0).random(FEATURES.shape))
    noisy = clean + np.random.default_rng(0).uniform(-1e-7, 1e-7, clean.shape)
    assert picks(noisy, divsel.Sharpe("precomputed")) == picks(clean, divsel.Sharpe("precomputed"))


def test_the_same_columns_in_another_order():
    z = pd.DataFrame(FEATURES, columns=list("abc"))
    options = {"fdr": 0.25, "objective": divsel.Sharpe(), "z_cal": z[:N]}
    result = divsel.select(PRED[:N], GOOD[:N], PRED[N:], z_new=z[N:][list("cab")], **options)
    assert list(result.indices) == picks(z, divsel.Sharpe())


def test_every_calibration_row_is_good():
    assert divsel.select([1, 2, 3, 4], [1] * 4, [0, -5, 9], fdr=0.2).eligible.all()
    assert not divsel.select([1, 2, 3, 4], [1] * 4, [0, -5, 9], fdr=0.19).eligible.any()


@pytest.mark.parametrize("m", [0, 1, 3])
@pytest.mark.parametrize(
    "objective", [None, divsel.Underrepresentation(), divsel.Coverage(), divsel.Sharpe("group")]
)
def test_one_group_and_few_or_no_candidates(objective, m):
    tables = {"z_cal": ["a"] * 9, "z_new": ["a"] * m}
    result = divsel.select([0] * 9, [0] * 9, [1] * m, fdr=0.2, objective=objective, **tables)
    assert len(result) == len(result.to_frame()) == m and f"{m} of {m}" in result.summary()


def test_low_predictions_rank_first_with_good_below():
    outcomes = np.where(GOOD, 1.0, 1.5)[:N]  # 1.5 is not strictly below 1.5
    low = divsel.select(-PRED[:N], outcomes, -PRED[N:], fdr=0.25, good_below=1.5)
    high = divsel.select(PRED[:N], outcomes, PRED[N:], fdr=0.25, good_below=1.5, best="high")
    assert list(low.indices) == list(high.indices) == picks(None, None)


def test_ids_carry_through_and_the_input_is_left_alone():
    z = pd.DataFrame(FEATURES * 1.0, index=[f"c{i}" for i in range(N + M)])
    before = z.copy()
    result = select_split(PRED, GOOD, z, N, fdr=0.25, objective=divsel.Sharpe())
    assert list(result.ids) == [f"c{N + i}" for i in result.indices] and z.equals(before)
    assert pickle.loads(pickle.dumps(result)).summary() == result.summary()


def test_calls_from_several_threads_agree_with_serial_calls():
    z = pd.DataFrame(FEATURES).assign(group=GROUPS)
    requests = [
        {"objective": objective, "constraints": [divsel.Budget(40, 2)], "seed": seed}
        for objective in (divsel.Sharpe(on=[0, 1]), divsel.Underrepresentation("group"), None)
        for seed in range(4)
    ]
    with ThreadPoolExecutor(6) as threads:
        together = list(threads.map(lambda options: picks(z, **options), requests))
    assert together == [picks(z, **options) for options in requests]
