"""After the stop: each candidate's chance of being good, and the number of hits to expect.

These are estimates. No guarantee rests on them, and none covers them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, logit, ndtr, ndtri, softmax

from divsel.data.outcomes import Outcomes
from divsel.learn.logistic import Fit, fit_logistic

KNOTS = (0.0, 1.2)
"""The curve may bend at these normal scores, since the best predicted often disappoint."""
OTHER_THRESHOLDS = (-1.6, -0.8, 0.8, 1.6, 2.4)
"""Stricter and looser ideas of good, in log odds from the real one, which all show the slope."""
LEAST_SLOPE, LARGEST = 0.02, 1e100
SURROUNDINGS_SPREAD, CLEAR_EVIDENCE = 0.7, 2.0
"""The prior doubt, in log odds, about each effect of `z`. The chances include those effects only if
that raises the log evidence by the second number. The interval always allows for them.
"""
SHARED_LUCK = 0.35
"""The spread, in log odds, of what a plate's picks gain or lose together."""
WILD_TOP = 0.4
"""The prior chance that the very best predictions, above some cut, are wild and say nothing."""


@dataclass(frozen=True, eq=False)
class Chances:
    """A rising curve from the prediction to the chance: logistic, and in three straight pieces.

    The columns of `surroundings`, which come from `z`, can move a row's log odds off that curve.
    """

    scores: np.ndarray  # the measured rows' held-out scores, of which the lowest is best
    outcomes: Outcomes
    weights: np.ndarray  # at most 1
    surroundings: np.ndarray

    @cached_property
    def _scale(self) -> tuple[np.ndarray, np.ndarray]:
        """The measured rows' distinct predictions, higher being better, and their normal scores."""
        return _normal_scores(_finite(-self.scores), self.weights)

    @cached_property
    def _fits(self) -> list[Fit]:
        """Without the surroundings and, if there are any, with them."""
        widths = dict.fromkeys([0, self.surroundings.shape[1]])
        return [self._fit(self.surroundings[:, :width]) for width in widths]

    def _fit(self, surroundings: np.ndarray) -> Fit:
        labels, n = _labels(self.outcomes, self.weights), len(self.scores)
        own = np.hstack([self._design(self.scores), surroundings])
        # Each other threshold has an intercept of its own. They reuse the rows, so they weigh less.
        intercepts = np.repeat(np.eye(len(labels))[:, 1:], n, axis=0)
        design = np.hstack([np.tile(own, (len(labels), 1)), intercepts])
        weights = np.outer([1.0] + [0.4] * (len(labels) - 1), self.weights).ravel()

        spreads, width = np.full(design.shape[1], 3.0), own.shape[1]
        spreads[4:width] = SURROUNDINGS_SPREAD
        bends = np.diff(np.eye(len(spreads))[1:4], axis=0)  # the three slopes are thought alike
        precision = np.diag(spreads**-2) + bends.T @ bends / 0.6**2
        lowest = np.where(np.isin(np.arange(len(spreads)), [1, 2, 3]), LEAST_SLOPE, -np.inf)
        fit = fit_logistic(design, np.concatenate(labels), weights, precision, lowest)
        reuse = 1 + 0.2 * (len(labels) - 1)
        return Fit(fit.mode[:width], fit.covariance[:width, :width] * reuse, fit.evidence / reuse)

    @property
    def reads_surroundings(self) -> bool:
        """Whether the measured rows plainly show that `z` matters, given the prediction."""
        return self._fits[-1].evidence > self._fits[0].evidence + CLEAR_EVIDENCE

    def _normal(self, scores: np.ndarray) -> np.ndarray:
        """Predictions on the scale of the measured rows' normal scores."""
        (levels, normal_scores), scores = self._scale, _finite(scores)
        if len(levels) < 2:
            return np.zeros(len(scores))
        # Beyond the best measured row, go on as the top tenth did, ever more warily.
        top = len(levels) - 1 - max(len(levels) // 10, 1)
        rise = normal_scores[-1] - normal_scores[top]
        span = max(levels[-1] - levels[top], 1 / LARGEST)
        beyond = np.maximum(-scores - levels[-1], 0) / span
        return np.interp(-scores, levels, normal_scores) + 1 - 1 / (1 + rise * beyond)

    def _design(self, scores: np.ndarray) -> np.ndarray:
        u, (low, high) = self._normal(scores), KNOTS
        pieces = np.minimum(u, low), u.clip(low, high), np.maximum(u, high) - high
        return np.column_stack([np.ones(len(u)), *pieces])

    def _lines(self, scores: np.ndarray, surroundings: np.ndarray, fit: Fit) -> np.ndarray:
        return np.hstack([self._design(scores), surroundings[:, : len(fit.mode) - 4]])

    def of(self, scores: np.ndarray, surroundings: np.ndarray) -> np.ndarray:
        """Each row's chance. The surroundings are needed only if they are read."""
        fit = self._fits[self.reads_surroundings]
        return expit(self._lines(scores, surroundings, fit) @ fit.mode - self._shortfall(scores))

    def _shortfall(self, scores: np.ndarray) -> np.ndarray:
        """The log odds that a row loses for being predicted worse than every measured one.

        Plates that a model picked show nothing of such rows, which are not to pass for as good.
        """
        levels = self._scale[0]
        if len(levels) < 2:
            return np.zeros(len(scores))
        below = np.maximum(levels[0] + _finite(scores), 0)
        return np.minimum(4 * below / max(levels[-1] - levels[0], 1 / LARGEST), 20)

    def interval(self, scores: np.ndarray, surroundings: np.ndarray) -> tuple[int, int]:
        """The range that holds the number of good rows among these 9 times in 10."""
        if not len(scores):
            return 0, 0
        fit = self._fits[-1]
        lines = self._lines(scores, surroundings, fit)
        log_odds = lines @ fit.mode - self._shortfall(scores)
        slopes = expit(log_odds) * expit(-log_odds) + 1e-12
        centre = slopes @ lines / slopes.sum()
        spread = np.sqrt(centre @ fit.covariance @ centre + SHARED_LUCK**2)
        shifts = spread * ndtri((np.arange(100) + 0.5) / 100)

        cuts, belief = self._wild_cuts(fit)
        rng = np.random.default_rng(0)
        counts: list[np.ndarray] = []
        for cut, times in zip(cuts, np.rint(100 * belief).astype(np.int64)):
            if times:
                held = np.where(scores < cut, self._without_prediction(surroundings, fit), log_odds)
                shares = [expit(held + shift).mean() for shift in shifts]
                counts.extend(rng.binomial(len(scores), shares, (times, len(shifts))))
        low, high = np.quantile(np.array(counts), [0.05, 0.95], method="nearest")
        expected = self.of(scores, surroundings).sum()
        return int(min(low, np.floor(expected))), int(max(high, np.ceil(expected)))

    def _wild_cuts(self, fit: Fit) -> tuple[np.ndarray, np.ndarray]:
        """Scores beyond which the curve may not hold at all, each with its posterior chance.

        The curve can only rise, so it cannot show that by itself. Only the measured rows beyond a
        cut can rule it out. Where there are few, the doubt remains, and widens the interval.
        """
        order = np.argsort(self.scores, kind="stable")
        beyond = np.unique(np.geomspace(1, len(order) // 8 + 1, 12).astype(np.int64) - 1)
        cuts = self.scores[order[beyond]]
        signs = np.where(self.outcomes.good, 1, -1)
        if_wild = log_expit(signs * self._without_prediction(self.surroundings, fit))
        if_held = log_expit(signs * (self._lines(self.scores, self.surroundings, fit) @ fit.mode))
        support = (self.scores < cuts[:, None]) @ (self.weights * (if_wild - if_held))
        priors = np.log(np.append(np.full(len(cuts), WILD_TOP / len(cuts)), 1 - WILD_TOP))
        return np.append(cuts, -np.inf), softmax(priors + np.append(support, 0))

    def _without_prediction(self, surroundings: np.ndarray, fit: Fit) -> np.ndarray:
        """The log odds of rows whose predictions say nothing."""
        base = (self.outcomes.good @ self.weights + 0.5) / (self.weights.sum() + 1)
        return logit(base) + (surroundings - self.surroundings.mean(axis=0)) @ fit.mode[4:]

    def typical_quality(self, scores: np.ndarray) -> np.ndarray:
        """The median outcome to expect, by a straight line between the two normal scores."""
        known = ~self.outcomes.missing if self.outcomes.criteria else slice(None)
        quality, weights = self.outcomes.quality[known], self.weights[known]
        if not weights.sum():
            return np.full(len(scores), np.nan)
        levels, normal = _normal_scores(quality, weights)
        u, v = self._normal(self.scores[known]), np.interp(quality, levels, normal)
        slope = max((weights * u) @ v / ((weights * u) @ u + 1e-9), 0)
        return np.interp(ndtr(slope * self._normal(scores)), ndtr(normal), levels)


def _normal_scores(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    levels, level = np.unique(values[weights > 0], return_inverse=True)
    counts = np.bincount(level, weights[weights > 0])
    return levels, ndtri((np.cumsum(counts) - counts / 2) / (counts.sum() or 1))


def _finite(values: np.ndarray) -> np.ndarray:
    """Within a range in which differences and their ratios do not overflow."""
    return np.where(np.abs(values) < 1 / LARGEST, 0, values.clip(-LARGEST, LARGEST))


def _labels(outcomes: Outcomes, weights: np.ndarray) -> list[np.ndarray]:
    """Who is good, and who would be at other thresholds. With few good rows, those say far more."""
    labels, n = [outcomes.good], len(outcomes)
    odds = logit((outcomes.good @ weights + 0.5) / (weights.sum() + 1))
    for shift in OTHER_THRESHOLDS if n >= 10 else ():
        share = expit(np.sign(odds) * shift - odds)
        cut = np.quantile(outcomes.quality, share, weights=weights, method="inverted_cdf")
        other = outcomes.quality > cut
        is_new = all(abs(other.sum() - seen.sum()) > 2 for seen in labels)
        if is_new and 4 < other.sum() < n - 4:
            labels.append(other)
    return labels
