"""Swap the tables of bad calibration rows and candidates. Until one of them leaves the pool,
nothing that the walk does may change. Planted leaks show that this test can fail.

The check of the tables sees a swap, and may then take the walk away. So these runs set
`assume_random`: the check still runs, and must leave no trace in the walk.
"""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsRegressor

from divsel import Coverage, pick
from divsel.api import selecting as selection
from divsel.conformal import learning, numbering, stages, walk
from divsel.conformal.stopping import forecast
from divsel.conformal.view import Seen
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.learn.kernel_ridge import KernelRidge
from divsel.learn.model_learner import ModelLearner
from divsel.strategies import error_rate as fdr_stages
from tests import naive
from tests.cases import select_split
from tests.conformal.settings import REQUESTS, M, N, table

ASKED = {"fdr": 0.3, "good_above": 0, "assume_random": True}


@pytest.fixture
def views(monkeypatch):
    """Each view that a walk hands out, with the walk."""
    seen = []

    def keep(self, name, value):
        vars(self)[name] = value
        if name == "view":
            seen.append((self, value))

    monkeypatch.setattr(walk.Walk, "__setattr__", keep)
    return seen


def request(name, levels):
    """A function from an arrangement of the rows, and their merits, to a selection."""
    pred, good, z = table(np.random.default_rng(5), N + M, levels)
    points = z[["x", "y"]].to_numpy()

    def run(rows, merit):
        given = z.iloc[rows].reset_index(drop=True)
        if name == "precomputed":
            given = naive.rbf(points)[np.ix_(rows, rows)]
        if name == "sparse":
            given = sparse.csr_array(np.abs(points[rows]).round())
        return select_split(pred[rows], merit[rows], given, N, **ASKED | REQUESTS[name])

    return run, np.where(good, 1.0, -1.0) * np.random.default_rng(6).uniform(0.5, 2, N + M)


def assert_blind(run, merit, views, n=N, at_random=2):
    """Swap the pair that stays longest, the four such pairs at once, and some pairs at random."""
    first, before = run(np.arange(len(merit)), merit).last_stage, list(views)
    assert len(before) > 1
    pools = [each.rows[view.pool] for each, view in reversed(before)]
    by_stay = np.array(list(dict.fromkeys(np.concatenate(pools))))
    measured, new = by_stay[by_stay < n], by_stay[by_stay >= n]
    swaps = [(measured[:count], new[:count]) for count in (1, 4)]
    rng = np.random.default_rng(7)
    swaps += [(rng.choice(measured[:12], 1), rng.choice(new[:20], 1)) for _ in range(at_random)]
    for one, other in swaps:
        rows, changed = np.arange(len(merit)), merit.copy()
        rows[one], rows[other] = other, one
        changed[other] = -7.0  # never seen as a candidate's, and now another bad outcome
        views.clear()
        second = run(rows, changed).last_stage
        assert_the_same_walk(np.concatenate([one, other]), before, views, first, second)


def shown(view):
    """What a view tells of the rows. A listed row's score is its own, so it is left out."""
    items, is_unlisted = view.items, view.seen != Seen.LISTED
    found = {name: getattr(view, name) for name in ("pool", "calibration", "seen", "quality")}
    return found | {
        "scores": view.scores[is_unlisted],
        "chances": view.chances,
        "required": items.required,
        "bounds": items.certificate.most_bad,
        "history": None if items.history is None else items.history.quality,
    }


def assert_the_same_walk(swapped, before, after, first, second):
    for (one, view), (_, other) in zip(before, after):
        # A move may halt by the count c, so once a swapped row has left, its length may differ.
        shorter, longer = sorted((view, other), key=lambda each: each.step)
        np.testing.assert_array_equal(shorter.pool, longer.pool[: shorter.step])
        np.testing.assert_array_equal(shorter.block_end, longer.block_end[: shorter.step + 1])
        if not np.isin(swapped, one.rows[longer.pool]).all():
            return
        np.testing.assert_equal(shown(view), shown(other))
    assert len(before) == len(after)
    if first is None:  # a plate stops at its last view
        return
    if first.rule.plans:
        plans = [dataclasses.asdict(each.rule.plans[0]) for each in (first, second)]
        assert np.ptp(plans[0]["reward"]) > 0
        np.testing.assert_equal(*plans)
    if np.isin(swapped, first.rows[first.view.pool[: first.step]]).all():
        assert first.step == second.step


@pytest.mark.parametrize("levels", [None, 6], ids=["distinct", "tied"])
@pytest.mark.parametrize("name", REQUESTS)
def test_the_walk_is_blind(name, levels, views):
    assert_blind(*request(name, levels), views)


LEARNERS = {
    "kernel ridge": KernelRidge(),
    "memorising": ModelLearner(KNeighborsRegressor(1), 0, 1),
    "forest": ModelLearner(RandomForestClassifier(5), 0, 1),
}


@pytest.mark.parametrize("few_values", [False, True])
@pytest.mark.parametrize("name", ["budget", "sharpe", "balanced", "plate"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_learning_is_blind(learner, name, few_values, views, monkeypatch):
    """The training share is the same rows in both runs: the first 20."""
    monkeypatch.setattr(learning, "training_split", lambda d, _: np.arange(20))
    pred, good, z = table(np.random.default_rng(5), 20 + N + M)
    x = z[["x", "y"]].assign(pred=pred).round(0 if few_values else 9)
    merits = np.where(good, 1.0, -1.0) * np.random.default_rng(6).uniform(0.5, 2, len(good))
    options = Options.of(**ASKED | REQUESTS[name])

    def run(rows, merit):
        outcomes = np.concatenate([merits[:20], merit[rows[:N]]])
        rows = np.concatenate([np.arange(20), 20 + rows])
        given, features = (t.iloc[rows].reset_index(drop=True) for t in (z, x))
        data = Data.of(None, outcomes, None, given[: 20 + N], given[20 + N :], options, features)
        return selection.run(data, options, LEARNERS[learner])

    assert_blind(run, merits[20:], views)
    assert views[-1][1].items.history is not None and len(views) > 4


HISTORY, REJECTED, LISTED = 30, 24, 4
QUESTIONS = {
    "fdr": {"fdr": 0.3},
    "confidence": {"fdr": 0.4, "confidence": 0.7},
    "plate": {"size": 8},
}
MODELS = {
    "predictions": {"prediction": "pred"},
    "kernel ridge": {},
    "memorising": {"estimator": KNeighborsRegressor(1)},
}


def whole_tables(given, question, model, **options):
    """As `request`, through `pick`, with the tables and lists that are `given`.

    The N + M rows that may be swapped come first among the rows in use. Lists of "copies" hold near
    copies of the best predicted bad measured rows, so they change with each swap.
    """
    rng = np.random.default_rng(5)
    pred, good, z = table(rng, N + M + HISTORY + REJECTED + 3 * LISTED)
    merits = np.where(good, 1.0, -1.0) * rng.uniform(0.5, 2, len(good))
    everything = z.assign(pred=pred, merit=merits, id=[f"row {i}" for i in range(len(z))])
    ends = np.cumsum([N + M, HISTORY, REJECTED])
    pool, history, rejected, others = map(everything.take, np.split(np.arange(len(z)), ends))
    # No two weights are equal, yet the draw that thins the rows is all but sure.
    weights = np.append(1 - rng.random(N) / 1e9, rng.random(REJECTED) / 1e9)
    features = ["x", "y"] if model == "predictions" else ["x", "y", "pred"]
    asked = {"id": "id", "outcome": "merit", "good_above": 0, "features": features, "n_jobs": 1}
    asked |= {"assume_random": True} | QUESTIONS[question] | MODELS[model] | options

    def run(rows, merit):
        arranged = pool.iloc[rows].assign(merit=merit[rows])
        measured, new, listed, extra = arranged[:N], arranged[N:], others, {}
        if "copies" in given:
            near = measured[measured.merit < 0].nlargest(LISTED, "pred")[["x", "y", "pred"]]
            listed = others.assign(**{name: np.tile(near[name], 3) for name in near})
            listed["x"] += np.linspace(0.01, 0.02, len(listed))
        for name, start in (("include", 0), ("exclude", LISTED)):
            if name in given:
                part = listed[start : start + LISTED]
                new, extra[name] = pd.concat([new, part]), part.id.tolist()
        if "owned" in given:
            extra["owned"] = listed[-LISTED:]
        if "weights" in given:
            measured, extra["weight"] = pd.concat([measured, rejected]).assign(w=weights), "w"
        if "history" in given:  # it shares compounds with both tables, which they lose
            measured = pd.concat([history[:2].assign(w=1.0), measured])
            new, extra["history"] = pd.concat([history[2:4], new]), history
        found = pick(measured, new.drop(columns="merit"), **asked | extra)
        assert found.data.n == N  # so no training share was drawn
        return found

    return run, merits[: N + M]


ALL = "history weights include exclude owned"


@pytest.mark.parametrize(
    ("given", "question", "model"),
    [
        ("", "confidence", "predictions"),
        ("weights", "fdr", "predictions"),
        (ALL, "confidence", "predictions"),
        (ALL, "plate", "predictions"),
        ("history", "confidence", "kernel ridge"),
        ("weights", "plate", "kernel ridge"),
        (ALL, "fdr", "kernel ridge"),
        (ALL, "plate", "memorising"),
    ],
)
def test_history_weights_and_lists_leave_the_walk_blind(given, question, model, views):
    assert_blind(*whole_tables(given, question, model), views, at_random=0)
    last = views[-1][1]
    assert (last.items.history is None) == (model == "predictions")
    assert bool(last.items.certificate.most_bad) == (question != "fdr")


@pytest.mark.parametrize(
    ("given", "question", "model", "similarity"),
    [
        ("owned", "confidence", "predictions", "rbf"),
        ("history owned", "plate", "kernel ridge", "rbf"),
        # Neither the cosine nor this model scales its columns.
        ("include exclude", "fdr", "predictions", "cosine"),
        ("history include exclude", "plate", "memorising", "cosine"),
        # Here the similarity, and then the model, must take its scales from unlisted rows alone.
        ("include exclude", "fdr", "predictions", "rbf"),
        ("history include exclude", "plate", "kernel ridge", "cosine"),
    ],
)
def test_lists_that_follow_the_measured_rows_do_not_reach_the_walk(
    given, question, model, similarity, views
):
    run, merit = whole_tables(f"copies {given}", question, model, similarity=similarity)
    assert_blind(run, merit, views, at_random=0)


def hidden_labels(views):
    return views[-1][0].rows < N


def leak_in_ties(monkeypatch, views):
    monkeypatch.setattr(
        numbering, "_content_keys", lambda term, z, scores: [np.arange(len(scores))]
    )
    return "prediction order", 6


def leak_in_the_forecast(monkeypatch, views):
    def peeking(view):
        return forecast.informed(view) + 0.1 * hidden_labels(views)[view.pool]

    monkeypatch.setitem(forecast.FORECASTS, "informed", peeking)
    return "underrepresentation", None


def leak_in_a_scaling(monkeypatch, views):
    def scaled_by_the_candidates(data, options, rows, *others):
        blind = items(data, options, rows, *others)
        x = blind.terms[0][1][["x", "y"]].to_numpy()
        x = x / x[rows >= N].std(axis=0)
        matrix = np.exp(-((x[:, None] - x) ** 2).sum(axis=2))
        measure = dataclasses.replace(options.objective, similarity="precomputed").bind(matrix)
        return dataclasses.replace(blind, measure=measure)

    items = walk._blind_rows
    monkeypatch.setattr(walk, "_blind_rows", scaled_by_the_candidates)
    return "sharpe", None


def leak_in_the_order(monkeypatch, views):
    def peeking(view):
        return keys(view) + 3 * hidden_labels(views)[view.pool]

    keys = stages.balanced_keys
    monkeypatch.setattr(stages, "balanced_keys", peeking)
    return "balanced", None


def leak_in_the_diverse_order(monkeypatch, views):
    def peeking(view, earlier):
        choice = choose(view, earlier)
        return choice._replace(keys=choice.keys + 2.5 * hidden_labels(views)[view.pool])

    choose = fdr_stages.choose_order
    monkeypatch.setattr(fdr_stages, "choose_order", peeking)
    return "sharpe", None


LEAKS = [leak_in_ties, leak_in_the_forecast, leak_in_a_scaling, leak_in_the_order]


@pytest.mark.parametrize("plant", [*LEAKS, leak_in_the_diverse_order])
def test_a_planted_leak_is_caught(plant, monkeypatch, views):
    run, merit = request(*plant(monkeypatch, views))
    with pytest.raises(AssertionError, match="not equal"):
        assert_blind(run, merit, views)


def leak_in_the_weights(data):
    return 1e8 * np.pad(1 - data.weights, (0, data.m))


def leak_in_what_is_owned(data):
    x, owned = (np.asarray(each)[:, 0] for each in (data.terms[0][1], data.lists.owned))
    return np.abs(x[:, None] - owned).min(axis=1) < 0.03


@pytest.mark.parametrize(
    ("given", "leak"),
    [
        ("weights", leak_in_the_weights),
        ("copies owned", leak_in_what_is_owned),
    ],
)
def test_a_leak_planted_in_the_weights_or_a_list_is_caught(given, leak, monkeypatch, views):
    def peeking(self, data, *others):
        start(self, dataclasses.replace(data, scores=data.scores + leak(data)), *others)

    start = walk.Walk.__init__
    monkeypatch.setattr(walk.Walk, "__init__", peeking)
    with pytest.raises(AssertionError, match="not equal"):
        assert_blind(*whole_tables(given, "plate", "predictions"), views, at_random=0)


@pytest.mark.parametrize(("z_cal", "z_new"), [(0.0, -0.0), (-0.0, 0.0)])
def test_the_sign_of_a_zero_does_not_tell_the_tables_apart(z_cal, z_new):
    """Rounding gives -0.0, which a spreadsheet saves as 0."""
    data = np.ones(9), np.zeros(9), np.ones(30)
    z = {"z_cal": np.full(9, z_cal), "z_new": np.full(30, z_new)}
    plate = selection.select(*data, size=2, objective=Coverage(), **z)
    assert plate.level == 30 * (1 + 9) / (10 * 2)  # all rows are one block, so none has left
