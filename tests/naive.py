"""Slow and obvious references. They share no code with divsel."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np


def subsets(n_rows):
    """Every subset that is not empty, as a 0/1 matrix."""
    return (np.arange(1, 2**n_rows)[:, None] >> np.arange(n_rows) & 1).astype(float)


def values(name, x, *, matrix=None, groups=None, n_groups=None, gamma=None):
    """φ of each row of the 0/1 matrix x."""
    size = x.sum(axis=1)
    if name == "none":
        return size
    if name in ("underrepresentation", "coverage"):
        counts = x @ (groups[:, None] == np.arange(n_groups))
        return counts.min(axis=1) / size if name != "coverage" else (counts > 0).sum(axis=1) * 1.0
    if name == "maxmin":
        worst = np.zeros(len(x))
        for i, j in combinations(range(x.shape[1]), 2):
            worst = np.maximum(worst, x[:, i] * x[:, j] * matrix[i, j])
        return np.where(size >= 2, 1 - worst, -np.inf)
    pair_sum = ((x @ matrix) * x).sum(axis=1)
    return size / np.sqrt(pair_sum) if name == "sharpe" else size - gamma / 2 * pair_sum


def on_distances(name, x, distances, rows):
    """φ of each row of the 0/1 matrix x, whose columns are those rows."""
    among = distances[np.ix_(rows, rows)]
    if name == "maxsum":
        return ((x @ among) * x).sum(axis=1) / 2
    if name == "representative":
        return -sum(np.where(x == 1, line[rows], np.inf).min(axis=1) for line in distances)
    least = np.full(len(x), np.inf)
    for i, j in combinations(range(len(rows)), 2):
        least = np.where(x[:, i] * x[:, j] == 1, np.minimum(least, among[i, j]), least)
    return np.where(x.sum(axis=1) >= 2, least, -np.inf)


def required_size(c, n, m, fdr):
    return math.ceil(Fraction(m * (1 + c)) / (Fraction(str(fdr)) * (n + 1)))


def sweep(pred_cal, good, pred_new, fdr):
    """The pool as row numbers (calibration first), c by step, the block ends, and T."""
    n, m, pred = len(pred_cal), len(pred_new), np.concatenate([pred_cal, pred_new])
    pool = sorted((i for i in range(n + m) if i >= n or not good[i]), key=lambda i: -pred[i])
    c = [sum(i < n for i in pool[:t]) for t in range(len(pool) + 1)]
    ends = [
        t for t in range(1, len(pool) + 1) if t == len(pool) or pred[pool[t - 1]] != pred[pool[t]]
    ]
    passing = [t for t in ends if t - c[t] >= required_size(c[t], n, m, fdr)]
    return pool, c, ends, max(passing, default=0)


def labellings(odds, t, c):
    """Each way to place c calibration rows among the first t, with its chance."""
    ways = list(combinations(range(t), c))
    weights = np.array([math.prod(odds[i] for i in way) for way in ways])
    return list(zip(ways, weights / weights.sum()))


def rule(odds, last, c_last, ends, optimum, empty):
    """Reward, envelope and whether to stop, by cell, from enumerating every labelling.

    `optimum(eligible, c)` is the best φ, or None where stopping is not allowed.
    """
    reward, envelope, go = {}, {(0, 0): empty}, {}
    for t in range(1, last + 1):
        for c in range(max(0, c_last - (last - t)), min(t, c_last) + 1):
            ways = labellings(odds, t, c)
            is_last = sum(p for way, p in ways if t - 1 in way)
            go[t, c] = (is_last * envelope[t - 1, c - 1] if c else 0) + (
                (1 - is_last) * envelope[t - 1, c] if c < t else 0
            )
            optima = [optimum([i for i in range(t) if i not in way], c) for way, _ in ways]
            if t in ends and optima[0] is not None:
                reward[t, c] = sum(p * value for (_, p), value in zip(ways, optima))
            envelope[t, c] = max(reward.get((t, c), -np.inf), go[t, c])
    tolerance = 1e-9 * max(map(abs, [*reward.values(), empty]))
    return reward, envelope, {cell: reward[cell] >= go[cell] - tolerance for cell in reward}


def tanimoto(counts):
    def pair(a, b):
        return np.minimum(a, b).sum() / np.maximum(a, b).sum() if (a + b).any() else 1.0

    return np.array([[pair(a, b) for b in counts] for a in counts])


def rbf(features):
    varying = features[:, features.std(axis=0) > 0]
    z = (varying - varying.mean(axis=0)) / varying.std(axis=0)
    return np.exp(-((z[:, None] - z[None]) ** 2).sum(axis=2) / max(z.shape[1], 1))


def ascending_counts(groups, members, n_groups):
    counts = Counter(groups[members].tolist())
    return sorted(counts[g] for g in range(n_groups))
