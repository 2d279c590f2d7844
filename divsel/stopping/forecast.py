"""Forecasts: the log odds that each of the pool's rows is a calibration row."""

import numpy as np
from scipy.special import ndtri

from divsel.stopping.view import Seen, View
from divsel.support.jit import kernel

PRIOR_MEAN = np.array([0.0, 2.0])
PRIOR_PRECISION = np.diag([1 / 10**2, 1 / 2**2])
HIDDEN, BAD, GOOD = int(Seen.HIDDEN), int(Seen.BAD), int(Seen.GOOD)


def exchangeable(view: View) -> np.ndarray:
    """Every labelling is as likely as any other. This is the paper's forecast."""
    return np.zeros(view.step)


def informed(view: View) -> np.ndarray:
    """Odds in proportion to the chance that the row is bad, fitted to its score."""
    share, fits = view.items.n / (view.items.n + view.items.m), []
    for u in _shapes(view.scores):
        evidence, mode, covariance = _fit(u, view.seen, share, view.calibration)
        design = np.column_stack([np.ones(view.step), u[view.pool]])
        spread = np.sqrt(((design @ covariance) * design).sum(axis=1))
        # Gauss-Hermite, so that doubt about the fit raises the smallest chances.
        logits = (design @ mode)[:, None] + spread[:, None] * np.array([-(3**0.5), 0, 3**0.5])
        fits.append((evidence, (1 + np.tanh(logits / 2)) @ np.array([1, 4, 1]) / 12))
    evidences, chances = map(np.array, zip(*fits))
    weights = np.exp(evidences - evidences.max())
    return np.log(np.maximum(weights @ chances / weights.sum(), 1e-9))


def _shapes(scores: np.ndarray) -> list[np.ndarray]:
    """Three scales on which the log odds may be linear, to be weighed by their evidence.

    Ranks are cautious at the top and normal scores bold. The scores themselves suit a regression
    with even noise.
    """
    distinct, inverse, counts = np.unique(scores, return_inverse=True, return_counts=True)
    rank = (np.cumsum(counts) - counts / 2) / len(scores)
    shapes = [u[inverse] for u in (rank, ndtri(rank), distinct / (np.abs(distinct).max() or 1))]
    return [((u - u.mean()) / (u.std() or 1)).clip(-5, 5) for u in shapes]


def _fit(
    u: np.ndarray, seen: np.ndarray, share: float, count: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """Fisher scoring to the posterior mode. Returns Laplace's log evidence, mode and covariance."""

    def posterior(b: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        gradient, information = PRIOR_PRECISION @ (PRIOR_MEAN - b), PRIOR_PRECISION.copy()
        prior = gradient @ (b - PRIOR_MEAN) / 2
        return (
            prior + _likelihood(b, u, seen, share, count, gradient, information),
            gradient,
            information,
        )

    mode = PRIOR_MEAN
    height, gradient, information = posterior(mode)
    step = np.linalg.solve(information, gradient)
    for _ in range(60):
        if gradient @ step < 1e-3:
            break
        trial = posterior(mode + step)
        if trial[0] > height:
            mode, (height, gradient, information) = mode + step, trial
            step = np.linalg.solve(information, gradient)
        else:
            step = step / 2
    return height - np.log(np.linalg.det(information)) / 2, mode, np.linalg.inv(information)


@kernel
def _likelihood(
    b: np.ndarray,
    u: np.ndarray,
    seen: np.ndarray,
    share: float,
    count: int,
    gradient: np.ndarray,
    information: np.ndarray,
) -> float:
    """The log likelihood of p = sigmoid(b₀ + b₁ u); adds its gradient and Fisher information.

    A row is in the calibration table with chance `share`. So a hidden row, which is a bad
    calibration row or a candidate, is the former with chance q = share·p / (share·p + 1 − share).
    The known `count` of those enters as a normal density.
    """
    total, mean, variance, mean_0, mean_1 = 0.0, 0.0, 0.25, 0.0, 0.0
    for i in range(len(u)):
        p = 1 / (1 + np.exp(-min(max(b[0] + b[1] * u[i], -30.0), 30.0)))
        in_pool = share * p + 1 - share
        q = share * p / in_pool
        slope, weight = 0.0, share * p * (1 - p)
        if seen[i] == HIDDEN:
            total, slope = total + np.log(in_pool), q * (1 - p)
            mean, variance = mean + q, variance + q * (1 - q)
            mean_0, mean_1 = mean_0 + slope * (1 - q), mean_1 + slope * (1 - q) * u[i]
        elif seen[i] == BAD:
            total, slope = total + np.log(p), 1 - p
        elif seen[i] == GOOD:
            total, slope = total + np.log(1 - p), -p
        if seen[i] == HIDDEN or seen[i] == GOOD:  # seen only as good or not
            weight = q * p * (1 - p)
        gradient[0] += slope
        gradient[1] += slope * u[i]
        information[0, 0] += weight
        information[0, 1] += weight * u[i]
        information[1, 1] += weight * u[i] ** 2
    miss = (count - mean) / variance
    gradient[0] += miss * mean_0
    gradient[1] += miss * mean_1
    information[0, 0] += mean_0**2 / variance
    information[0, 1] += mean_0 * mean_1 / variance
    information[1, 1] += mean_1**2 / variance
    information[1, 0] = information[0, 1]
    return total - (miss * (count - mean) + np.log(variance)) / 2


FORECASTS = {"exchangeable": exchangeable, "informed": informed}
