"""`simulate` measures what it says, catches cheats, and gives one table wherever it runs."""

import joblib
import numpy as np
import pandas as pd
import pytest

import divsel
from tests import naive
from tests.cases import draw_predictions

RNG = np.random.default_rng(0)
PRED, GOOD = draw_predictions(RNG, 400)
Z = RNG.normal(size=(400, 2))
TABLE = pd.DataFrame({"pred": PRED, "good": GOOD})
SMALL = {"n_cal": 100, "n_new": 30, "repeats": 12, "fdr": 0.3, "solver": "native", "n_jobs": 1}


def excess(study, alpha):
    """Standard errors above α."""
    fdr = study.summary().loc["fdr"]
    return (fdr["mean"] - alpha) / fdr["se"]


def test_the_runs_are_scored_against_the_truth():
    table, seen = pd.DataFrame({"pred": PRED, "good": GOOD, "group": Z[:, 0] > 0}), []

    def first_five(pred_cal, y_cal, pred_new, *, z_new, **_):
        assert len(pred_cal) == 100 and pred_cal.index.intersection(pred_new.index).empty
        seen.append(z_new)
        return range(5)

    options = {"objective": divsel.Underrepresentation("group"), **SMALL}
    runs = divsel.simulate(table.pred, table.good, table, method=first_five, **options).runs
    for run, new in zip(runs.itertuples(), seen, strict=True):
        assert run.fdp == pytest.approx(1 - new.good[:5].mean())
        assert run.power == pytest.approx(new.good[:5].sum() / new.good.sum())
        assert run.value == pytest.approx(min(new.group[:5].mean(), 1 - new.group[:5].mean()))


@pytest.mark.parametrize("similarity", ["rbf", "precomputed", "tanimoto"])
def test_its_own_runs_equal_select_called_from_outside(similarity):
    smiles = [
        f"F{'C' * (i % 20)}{['O', 'c1ccc(cc1)'][i // 200]}{'C' * (i // 20 % 10)}"
        for i in range(400)
    ]
    z = {"rbf": Z, "precomputed": naive.rbf(Z), "tanimoto": smiles}[similarity]
    options = SMALL | {
        "objective": divsel.Sharpe(similarity),
        "n_cal": 60,
        "n_new": 20,
        "repeats": 6,
    }
    own, outside = (
        divsel.simulate(PRED, GOOD, z, method=m, **options) for m in (None, divsel.select)
    )
    pd.testing.assert_frame_equal(own.runs, outside.runs)
    assert (own.runs.value >= own.runs.conformal_value).mean() > 0.8


def test_it_catches_a_selector_that_trims_to_the_most_diverse_few():
    pred, good = draw_predictions(np.random.default_rng(1), 3000, skill=1, base=1)
    z = np.random.default_rng(2).normal(size=(3000, 2)) * np.where(good, 1, 4)[:, None]

    def trimming(*data, z_new, fdr, **_):
        valid = divsel.select(*data, fdr=fdr).indices
        few = divsel.heuristics.greedy(divsel.Problem(z_new[valid], divsel.Sharpe(), 1, 4))
        return valid[few]

    options = {"n_cal": 100, "n_new": 40, "repeats": 60, "fdr": 0.3, "objective": divsel.Sharpe()}
    options |= {"solver": "native", "n_jobs": 1}
    cheat = divsel.simulate(pred, good, z, method=trimming, order="prediction", **options)
    assert excess(cheat, 0.3) > 5 and "ABOVE 0.3" in str(cheat)
    assert excess(divsel.simulate(pred, good, z, **options), 0.3) < 2


def test_it_catches_candidates_first_within_ties():
    pred = np.random.default_rng(3).integers(3, size=3000)
    good = np.random.default_rng(4).random(3000) < np.array([0.1, 0.5, 0.85])[pred]

    def candidates_first(pred_cal, y_cal, pred_new, fdr, **_):
        return divsel.select(2 * pred_cal, y_cal, 2 * pred_new + 1, fdr=fdr, assume_random=True)

    options = {"n_cal": 100, "n_new": 100, "repeats": 200, "fdr": 0.3, "n_jobs": 1}
    assert excess(divsel.simulate(pred, good, method=candidates_first, **options), 0.3) > 5
    assert excess(divsel.simulate(pred, good, **options), 0.3) < 1


def test_a_picker_chooses_the_final_set():
    options = SMALL | {"objective": divsel.Sharpe(), "repeats": 6}
    exact = divsel.simulate(PRED, GOOD, Z, hindsight=True, **options).runs
    greedy = divsel.simulate(PRED, GOOD, Z, picker=divsel.heuristics.greedy, **options).runs
    single = divsel.simulate(PRED, GOOD, Z, picker=lambda p: range(p.min_size - 1), **options).runs
    assert greedy.valid.all() and (greedy.value <= exact.value + 1e-12).all()
    assert (single.valid == single["empty"]).all() and not single.valid.all()
    assert (exact.value <= exact.hindsight + 1e-12).all()
    assert exact.forecast.mean() == pytest.approx(exact.value.mean(), rel=0.1)


def test_several_levels_share_their_splits():
    both = divsel.simulate(PRED, GOOD, **SMALL | {"fdr": [0.1, 0.3]})
    single = divsel.simulate(PRED, GOOD, **SMALL)
    pd.testing.assert_frame_equal(both.summary().loc[0.3], single.summary())
    assert "<table" in both._repr_html_()


def test_the_same_tables_serially_on_processes_and_on_dask():
    from distributed import Client, LocalCluster

    def tables(**options):
        options |= {"objective": divsel.Sharpe(), "fdr": 0.3, "solver": "native"}
        study = divsel.simulate(PRED, GOOD, Z, **SMALL | {"n_jobs": None, "repeats": 4} | options)
        data = PRED[:40], GOOD[:40], PRED[40:54]
        exact = divsel.select(
            *data, z_cal=Z[:40], z_new=Z[40:54], rewards="exact", draws=4, **options
        )
        return study.runs, exact.path()

    serial, local = tables(n_jobs=1), tables(n_jobs=2)
    cluster = LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster), joblib.parallel_config(backend="dask"):
        on_dask = tables()
        assert (
            sum(
                cluster.scheduler.task_prefixes[k].state_counts["memory"]
                for k in cluster.scheduler.task_prefixes
            )
            > 2
        )
    for other in (local, on_dask):
        for first, second in zip(serial, other):
            pd.testing.assert_frame_equal(first, second, check_exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_cal": 400}, "needs at least 401 rows, and the table has 400"),
        ({"n_new": 10**8}, "at most 10,000,000 candidates"),
        ({"size": 31}, "30 candidates cannot fill a size of 31"),
        ({"fdr": []}, "fdr is empty"),
        ({"fdr": None, "size": 5, "hindsight": True}, "only with fdr"),
        ({"include": [3]}, "takes no include"),
        ({"exclude": 0}, "takes no exclude"),
        ({"features": Z}, "or else pred=None"),
        ({"pred": None}, "features to learn from"),
        ({"pred": None, "features": Z, "method": divsel.select}, "give pred"),
        ({"pred": None, "features": Z[:50]}, "features"),
        ({"pred": None, "y": TABLE.good, "features": TABLE}, "is the outcome"),
        ({"pred": None, "features": np.where(np.arange(400) == 7, np.nan, PRED)}, "position 7"),
        ({"repeats": 0}, "repeats"),
        ({"method": divsel.select, "picker": len}, "not both"),
        ({"method": lambda *_, **__: [0, 0]}, "repeated"),
        (
            {"z": np.where(np.arange(400) == 7, np.nan, 1), "objective": divsel.Sharpe()},
            "position 7",
        ),
    ],
)
def test_refusals(options, message):
    with pytest.raises(divsel.InputError, match=message):
        divsel.simulate(**{"pred": PRED, "y": GOOD} | SMALL | options)


def test_a_named_group_may_be_absent_from_a_split():
    groups = np.where(np.arange(400) < 2, "rare", "usual")
    asked = {"objective": divsel.Underrepresentation(groups=["rare", "usual"]), **SMALL}
    quota = divsel.Quota(max_count={"rare": 1})
    assert divsel.simulate(PRED, GOOD, groups, constraints=[quota], **asked).runs["size"].all()
    with pytest.raises(divsel.InputError, match="no group 'rare'"):
        divsel.simulate(PRED, GOOD, ["usual"] * 400, **asked)
