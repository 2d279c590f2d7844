"""After the stop: each candidate's chance of being good, and the number of hits to expect.

These are estimates. No guarantee rests on them, and none covers them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, ndtri

from divsel.data.outcomes import Outcomes

KNOTS = (0.0, 1.2)
"""The curve may bend at these normal scores, since the best predicted often disappoint."""
OTHER_THRESHOLDS = (-1.6, -0.8, 0.8, 1.6, 2.4)
"""Stricter and looser ideas of good, in log odds from the real one, which all show the slope."""
LEAST_SLOPE, LARGEST = 0.02, 1e100
SHARED_LUCK = 0.35
"""The spread, in log odds, of what a plate's picks gain or lose together."""


@dataclass(frozen=True, eq=False)
class Chances:
    """A rising curve from the prediction to the chance: logistic, and in three straight pieces."""

    scores: np.ndarray  # the measured rows' held-out scores, of which the lowest is best
    outcomes: Outcomes

    @cached_property
    def _scale(self) -> tuple[np.ndarray, np.ndarray]:
        """The measured rows' distinct predictions, higher being better, and their normal scores."""
        levels, counts = np.unique(_finite(-self.scores), return_counts=True)
        return levels, ndtri((np.cumsum(counts) - counts / 2) / max(len(self.scores), 1))

    @cached_property
    def _fit(self) -> tuple[np.ndarray, np.ndarray]:
        """The curve's coefficients, and their covariance."""
        labels, own, n = _labels(self.outcomes), self._design(self.scores), len(self.scores)
        # Each other threshold has an intercept of its own. They reuse the rows, so they weigh less.
        intercepts = np.repeat(np.eye(len(labels))[:, 1:], n, axis=0)
        design = np.hstack([np.tile(own, (len(labels), 1)), intercepts])
        weights = np.repeat([1.0] + [0.4] * (len(labels) - 1), n)
        mode, covariance = _logistic(design, np.concatenate(labels), weights)
        return mode[:4], covariance[:4, :4] * (1 + 0.2 * (len(labels) - 1))

    def _design(self, scores: np.ndarray) -> np.ndarray:
        u, scores = np.zeros(len(scores)), _finite(scores)
        levels, normal_scores = self._scale
        if len(levels) > 1:
            u = np.interp(-scores, levels, normal_scores)
            # Beyond the best measured row, go on as the top tenth did, ever more warily.
            top = len(levels) - 1 - max(len(levels) // 10, 1)
            rise = normal_scores[-1] - normal_scores[top]
            span = max(levels[-1] - levels[top], 1 / LARGEST)
            beyond = np.maximum(-scores - levels[-1], 0) / span
            u += 1 - 1 / (1 + rise * beyond)
        low, high = KNOTS
        pieces = np.minimum(u, low), u.clip(low, high), np.maximum(u, high) - high
        return np.column_stack([np.ones(len(u)), *pieces])

    def of(self, scores: np.ndarray) -> np.ndarray:
        """Each row's chance."""
        return expit(self._design(scores) @ self._fit[0])

    def interval(self, scores: np.ndarray) -> tuple[int, int]:
        """The range that holds the number of good rows among these 9 times in 10."""
        design, chance = self._design(scores), self.of(scores)
        coefficients, covariance = self._fit
        weights = chance * (1 - chance) + 1e-12
        centre = weights @ design / max(weights.sum(), 1e-12)
        spread = np.sqrt(centre @ covariance @ centre + SHARED_LUCK**2)
        shifts = spread * ndtri((np.arange(200) + 0.5) / 200)
        shares = np.array([expit(design @ coefficients + shift).sum() for shift in shifts])
        draws = np.random.default_rng(0).binomial(
            len(scores), shares / max(len(scores), 1), (50, 200)
        )
        low, high = np.quantile(draws, [0.05, 0.95], method="nearest")
        return int(min(low, np.floor(chance.sum()))), int(max(high, np.ceil(chance.sum())))


def _finite(values: np.ndarray) -> np.ndarray:
    """Within a range in which differences and their ratios do not overflow."""
    return np.where(np.abs(values) < 1 / LARGEST, 0, values.clip(-LARGEST, LARGEST))


def _labels(outcomes: Outcomes) -> list[np.ndarray]:
    """Who is good, and who would be at other thresholds. With few good rows, those say far more."""
    labels, n = [outcomes.good], len(outcomes)
    odds = logit((outcomes.good.sum() + 0.5) / (n + 1))
    for shift in OTHER_THRESHOLDS if n >= 10 else ():
        other = outcomes.quality > np.quantile(
            outcomes.quality, expit(np.sign(odds) * shift - odds), method="lower"
        )
        is_new = all(abs(other.sum() - seen.sum()) > 2 for seen in labels)
        if is_new and 4 < other.sum() < n - 4:
            labels.append(other)
    return labels


def _logistic(
    design: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Newton's method, with a prior that the three slopes are alike, and none below the least."""
    width = design.shape[1]
    prior = np.eye(width) / 3**2
    bends = np.diff(np.eye(width)[1:4], axis=0)
    prior += bends.T @ bends / 0.6**2
    mode = np.where(np.isin(np.arange(width), [1, 2, 3]), 0.5, 0.0)
    for _ in range(50):
        chance = expit(design @ mode)
        gradient = design.T @ (weights * (labels - chance)) - prior @ mode
        information = design.T @ (design * (weights * chance * (1 - chance))[:, None]) + prior
        free = np.ones(width, dtype=bool)
        free[1:4] = (mode[1:4] > LEAST_SLOPE) | (gradient[1:4] > 0)
        step = np.linalg.solve(information[np.ix_(free, free)], gradient[free])
        mode[free] += step / max(np.abs(step).max(), 1)
        mode[1:4] = np.maximum(mode[1:4], LEAST_SLOPE)
        if np.abs(step).max() < 1e-8:
            break
    return mode, np.linalg.inv(information)
