"""Learning where a leak would pay most. Each case gives features and outcomes, good above 0."""

import numpy as np
from sklearn.neighbors import KNeighborsRegressor

import divsel

N, M, FDR = 90, 50, 0.3


def useful(rng):
    x = rng.normal(size=(N + M, 3))
    return x, rng.normal(x[:, 0])


def useless(rng):
    return rng.normal(size=(N + M, 3)), rng.normal(0.2, size=N + M)


def few_values(rng):
    x = 1.0 * (rng.random((N + M, 2)) < [0.4, 0.7])
    return x, rng.normal(x[:, 0] - 0.5)


def duplicate_rows(rng):
    """Forty prototypes, each with its own chance, so that rows repeat in both tables."""
    x, level, rows = rng.normal(size=(40, 3)), rng.normal(size=40), rng.integers(40, size=N + M)
    return x[rows], rng.normal(level[rows])


def replicates(rng):
    """Each measured compound three times over, with useless features."""
    x, y = useless(rng)
    rows = np.concatenate([np.arange(N) // 3, np.arange(N, N + M)])
    return x[rows], y[rows]


def sorted_by_outcome(rng):
    x, y = few_values(rng)
    rows = np.concatenate([np.argsort(y[:N]), N + np.argsort(y[N:])])
    return x[rows], y[rows]


CASES = [useful, useless, few_values, duplicate_rows, replicates, sorted_by_outcome]


def screen(x, y, learner, n=N, **options):
    """With the default learner, as the command does; or with one that memorises."""
    options = {"fdr": FDR, "good_above": 0, "n_jobs": 1, "solver": "native"} | options
    model = KNeighborsRegressor(1) if learner == "memorising" else None
    return divsel.DiverseSelector(model, **options).screen(x[:n], y[:n], x[n:])


def shares_of_bad_picks(case, learner, seeds, **options):
    """NaN for a run with no picks."""
    shares = []
    for seed in seeds:
        x, y = case(np.random.default_rng([seed, 12]))
        picks = screen(x, y, learner, **options).indices
        shares.append((y[N:][picks] <= 0).mean() if len(picks) else np.nan)
    return np.array(shares)
