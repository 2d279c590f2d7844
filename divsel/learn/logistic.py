"""Bayesian logistic regression, by Laplace's approximation."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from divsel.support.parallel import one_blas_thread


class Fit(NamedTuple):
    """The coefficients' mode and covariance, and the log of the evidence for the model."""

    mode: np.ndarray
    covariance: np.ndarray
    evidence: float


@one_blas_thread
def fit_logistic(
    design: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    precision: np.ndarray,
    lowest: np.ndarray,
) -> Fit:
    """The prior is normal about 0 with that precision, and no coefficient goes below its `lowest`.

    This is Newton's method. SciPy's optimisers take longer to load than a small run takes in all.
    """
    mode = np.where(np.isfinite(lowest), 0.5, 0.0)
    for _ in range(50):
        chance = expit(design @ mode)
        gradient = design.T @ (weights * (labels - chance)) - precision @ mode
        information = design.T @ (design * (weights * chance * (1 - chance))[:, None]) + precision
        free = (mode > lowest) | (gradient > 0)
        step = np.linalg.solve(information[np.ix_(free, free)], gradient[free])
        mode[free] += step / max(np.abs(step).max(), 1)
        mode = np.maximum(mode, lowest)
        if np.abs(step).max() < 1e-8:
            break
    height = log_expit(np.where(labels, 1, -1) * (design @ mode)) @ weights
    narrowing = np.linalg.slogdet(information)[1] - np.linalg.slogdet(precision)[1]
    evidence = height - (mode @ precision @ mode + narrowing) / 2
    return Fit(mode, np.linalg.inv(information), float(evidence))
