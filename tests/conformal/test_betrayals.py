"""Lists and models that know which rows were measured."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import divsel

N, M = 60, 60


@pytest.mark.parametrize("listed", ["owned", "include"])
def test_near_copies_of_measured_rows_leave_the_level_valid(listed, repeats):
    """Nearly all rows are bad, and the user lists an analogue of each measured one."""
    ratios = []
    for seed in range(repeats(40)):
        rng = np.random.default_rng([seed, 19])
        z, pred, good = rng.normal(size=(N + M, 8)), rng.random(N + M), rng.random(N + M) < 0.1
        copies = z[:N] + rng.normal(0, 0.3, (N, 8))
        asked = {"size": 10, "z_new": z[N:], "owned": copies}
        new = pred[N:]
        if listed == "include":
            asked = {"size": 10 + N, "z_new": np.vstack([z[N:], copies])}
            asked["include"], new = range(M, M + N), np.concatenate([new, pred[:N]])
        objective = divsel.DistinctHits()
        plate = divsel.select(
            pred[:N], good[:N], new, z_cal=z[:N], objective=objective, min_yield=0, **asked
        )
        picks = plate.indices[plate.indices < M]
        ratios.append((~good[N:][picks]).mean() / plate.level)
    assert np.mean(ratios) <= 1 + 2 * np.std(ratios) / len(ratios) ** 0.5


def test_what_is_owned_changes_the_plate_and_not_the_screen():
    rng = np.random.default_rng(0)
    z, pred = rng.normal(size=(300, 6)), rng.normal(size=300)
    asked = {"size": 10, "objective": divsel.DistinctHits(), "z_cal": z[:100], "z_new": z[100:]}
    one, other = (
        divsel.select(pred[:100], pred[:100] > 0, pred[100:], owned=owned, **asked)
        for owned in z[100:][np.argsort(-pred[100:])[:20]].reshape(2, 10, 6) + 0.15
    )
    assert (one.eligible == other.eligible).all() and set(one.indices) != set(other.indices)


X = np.random.default_rng(1).normal(size=(300, 2))
Y = X[:, 0] > 0
FROZEN = FrozenEstimator(LogisticRegression().fit(X[:100], Y[:100]))


@pytest.mark.parametrize(
    "model",
    [
        FROZEN,
        make_pipeline(StandardScaler(), FROZEN),
        make_pipeline(FrozenEstimator(StandardScaler().fit(X[:100])), LogisticRegression()),
        CalibratedClassifierCV(FROZEN),
        GridSearchCV(Pipeline([("model", LogisticRegression())]), {"model": [FROZEN]}),
    ],
)
def test_the_screen_refuses_a_frozen_model(model):
    with pytest.raises(divsel.InputError, match="frozen"):
        divsel.DiverseSelector(model).screen(X[:100], Y[:100], X[100:])


def test_elsewhere_a_frozen_model_is_prefit():
    model = LinearRegression().fit(X[:100], X[:100, 0])
    frozen, prefit = (
        divsel.DiverseSelector(each, prefit=each is model)
        .conformalize(X[100:200], Y[100:200])
        .select(X[200:])
        for each in (FrozenEstimator(model), model)
    )
    assert len(frozen) > 30 and list(frozen.indices) == list(prefit.indices)
