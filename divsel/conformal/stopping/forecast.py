"""Forecasts: the log odds that each row of the pool is a calibration row."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from divsel.conformal.view import Seen, View
from divsel.similarity.given import FromFunction
from divsel.similarity.neighbourhoods import Components, largest_groups
from divsel.support.jit import kernel

PRIOR_MEAN, PRIOR_SPREAD = np.array([0.0, 2.0]), np.array([10.0, 2.0])
NEIGHBOURHOOD_SPREAD = 0.7
"""The prior doubt, in log odds, about how far a group or a neighbourhood is off its predictions."""
HIDDEN, BAD, GOOD = int(Seen.HIDDEN), int(Seen.BAD), int(Seen.GOOD)


def exchangeable(view: View) -> np.ndarray:
    """Every labelling is as likely as any other. This is the paper's forecast."""
    return np.zeros(view.step)


def informed(view: View) -> np.ndarray:
    """Odds in proportion to the chance that the row is bad, fitted to its score and its `z`."""
    return np.log(np.maximum(chance_of_bad(view), 1e-9))


def chance_of_bad(view: View, *, reads_z: bool = True) -> np.ndarray:
    """Each pool row's chance of being bad, from several logistic fits weighted by evidence."""
    rows = view.scored_rows
    seen, pool = view.seen[rows], np.searchsorted(rows, view.pool)
    n, m = view.items.certificate.n, view.items.certificate.m
    share = n / (n + m)
    designs = [np.column_stack([np.ones(len(rows)), u]) for u in _shapes(view.scores[rows])]
    fits = [_fit(design, seen, share, view.calibration, PRIOR_MEAN) for design in designs]
    if reads_z and (around := _neighbourhoods(view, rows)) is not None:
        best = int(np.argmax([fit.evidence for fit in fits]))
        designs.append(np.column_stack([designs[best], around]))
        fits.append(_fit(designs[-1], seen, share, view.calibration, fits[best].mode))
    evidences = np.array([fit.evidence for fit in fits])
    weights = np.exp(evidences - evidences.max())
    return weights @ [fit.chances(d[pool]) for fit, d in zip(fits, designs)] / weights.sum()


def _neighbourhoods(view: View, rows: np.ndarray) -> np.ndarray | None:
    """The leading components of the similarity, or else membership of the largest groups."""
    similarity, grouping = view.items.measure.likeness, view.items.grouping
    if similarity is not None and not isinstance(similarity, FromFunction):  # which may be slow
        components = Components.fit(similarity, rows)
        return None if components is None else components.of(rows)
    if grouping is None or (largest := largest_groups(grouping, rows)) is None:
        return None
    return 1.0 * (grouping.codes[rows, None] == largest)


def _shapes(scores: np.ndarray) -> list[np.ndarray]:
    """Three scales on which the log odds may be linear.

    Ranks are cautious at the top and normal scores bold. The scores themselves suit a regression
    with even noise.
    """
    distinct, inverse, counts = np.unique(scores, return_inverse=True, return_counts=True)
    rank = (np.cumsum(counts) - counts / 2) / len(scores)
    shapes = [u[inverse] for u in (rank, ndtri(rank), distinct / (np.abs(distinct).max() or 1))]
    return [((u - u.mean()) / (u.std() or 1)).clip(-5, 5) for u in shapes]


class _Fit(NamedTuple):
    """Laplace's approximation: the log evidence, and the coefficients' mode and covariance."""

    evidence: float
    mode: np.ndarray
    covariance: np.ndarray

    def chances(self, design: np.ndarray) -> np.ndarray:
        """The posterior mean by Gauss-Hermite quadrature, so doubt raises the smallest chances."""
        spread = np.sqrt(((design @ self.covariance) * design).sum(axis=1))
        logits = (design @ self.mode)[:, None] + np.outer(spread, [-(3**0.5), 0, 3**0.5])
        return (1 + np.tanh(logits / 2)) @ np.array([1, 4, 1]) / 12


def _fit(design: np.ndarray, seen: np.ndarray, share: float, count: int, start: np.ndarray) -> _Fit:
    """Fisher scoring to the posterior mode."""
    extra = np.zeros(design.shape[1] - 2)
    mean = np.concatenate([PRIOR_MEAN, extra])
    precision = np.concatenate([PRIOR_SPREAD, extra + NEIGHBOURHOOD_SPREAD]) ** -2.0

    def posterior(b: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        gradient, information = precision * (mean - b), np.diag(precision)
        prior = gradient @ (b - mean) / 2
        height = prior + _likelihood(b, design, seen, share, count, gradient, information)
        return height, gradient, information

    mode = np.concatenate([start, extra])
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
    evidence = height + (np.log(precision).sum() - np.linalg.slogdet(information)[1]) / 2
    return _Fit(evidence, mode, np.linalg.inv(information))


@kernel
def _likelihood(
    b: np.ndarray,
    design: np.ndarray,
    seen: np.ndarray,
    share: float,
    count: int,
    gradient: np.ndarray,
    information: np.ndarray,
) -> float:
    """The log likelihood of p = sigmoid(design · b); adds its gradient and Fisher information.

    A row is in the calibration table with chance `share`. So a hidden row, which is a bad
    calibration row or a candidate, is the former with chance q = share·p / (share·p + 1 − share).
    The known `count` of those enters as a normal density.
    """
    total, mean, variance, mean_slope = 0.0, 0.0, 0.25, np.zeros(len(b))
    for i in range(len(design)):
        row, logit = design[i], 0.0
        for j in range(len(b)):
            logit += b[j] * row[j]
        p = 1 / (1 + np.exp(-min(max(logit, -30.0), 30.0)))
        in_pool = share * p + 1 - share
        q = share * p / in_pool
        slope, weight, count_slope = 0.0, share * p * (1 - p), 0.0
        if seen[i] == HIDDEN:
            total, slope, count_slope = total + np.log(in_pool), q * (1 - p), q * (1 - p) * (1 - q)
            mean, variance = mean + q, variance + q * (1 - q)
        elif seen[i] == BAD:
            total, slope = total + np.log(p), 1 - p
        elif seen[i] == GOOD:
            total, slope = total + np.log(1 - p), -p
        if seen[i] == HIDDEN or seen[i] == GOOD:  # seen only as good or not
            weight = q * p * (1 - p)
        for j in range(len(b)):
            if row[j] != 0:
                gradient[j] += slope * row[j]
                mean_slope[j] += count_slope * row[j]
                for k in range(len(b)):
                    information[j, k] += weight * row[j] * row[k]
    miss = (count - mean) / variance
    for j in range(len(b)):
        gradient[j] += miss * mean_slope[j]
        for k in range(len(b)):
            information[j, k] += mean_slope[j] * mean_slope[k] / variance
    return total - (miss * (count - mean) + np.log(variance)) / 2


FORECASTS = {"exchangeable": exchangeable, "informed": informed}
