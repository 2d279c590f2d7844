"""How many calibration rows a run of rows holds, under the forecast."""

from typing import NamedTuple

import numpy as np

from divsel.support.jit import kernel


class Counts(NamedTuple):
    """Distributions of a count: ``pmf[j, k]`` is the chance that count j is ``first[j] + k``."""

    first: np.ndarray
    pmf: np.ndarray


def inclusion_probabilities(log_odds: np.ndarray, count: int) -> np.ndarray:
    """Each row's probability of being a calibration row, given that about `count` of them are.

    All the odds are scaled by one factor, which changes nothing once the count is given. It keeps
    the likely counts far from underflow, so that no logarithms are needed.
    """
    target, low, high = np.clip(count, 0.3, len(log_odds) - 0.3), -60.0, 60.0
    tilt = np.log(target / (len(log_odds) - target)) - log_odds.mean()
    for _ in range(60):  # Newton's method, kept inside a bracket
        inclusion = 1 / (1 + np.exp(-np.clip(log_odds + tilt, -30, 30)))
        miss = inclusion.sum() - target
        if abs(miss) < 0.1:
            break
        low, high = (low, tilt) if miss > 0 else (tilt, high)
        tilt -= miss / (inclusion @ (1 - inclusion))
        tilt = tilt if low < tilt < high else (low + high) / 2
    return inclusion


def count_distributions(
    inclusion: np.ndarray, ends: np.ndarray, most: int, *, apart: bool = False, whole: bool = False
) -> Counts:
    """The Poisson-binomial distribution, up to `most`, of the count in the rows before each end.

    With `apart`, each count covers only the rows since the previous end. Unless `whole` is set,
    only a window about each mean is kept.
    """
    lengths, variances = ends, np.concatenate([[0], np.cumsum(inclusion * (1 - inclusion))])[ends]
    if apart:
        lengths, variances = np.diff(ends, prepend=0), np.diff(variances, prepend=0)
    width = min(most, lengths.max()) + 1
    if not whole:
        width = min(width, int(14 * np.sqrt(variances.max())) + 12)
    counts = Counts(np.zeros(len(ends), np.int64), np.zeros((len(ends), width)))
    _convolve(inclusion, ends, most, apart, *counts)
    return counts


@kernel
def _convolve(
    inclusion: np.ndarray,
    ends: np.ndarray,
    most: int,
    apart: bool,
    first: np.ndarray,
    out: np.ndarray,
) -> None:
    width = out.shape[1]
    now, spare = np.zeros(width + 2), np.zeros(width + 2)  # a zero at each end
    row, start, offset, mean = 0, 0, 0, 0.0
    for j in range(len(ends)):
        if apart or j == 0:
            start, offset, mean = row, 0, 0.0
            for k in range(width):
                now[k + 1] = k == 0
        while row < ends[j]:
            q = inclusion[row]
            row, mean = row + 1, mean + q
            slide = int(mean - offset > width / 2 and offset + width <= min(most, row - start))
            stay, come = now[slide + 1 :], now[slide:]
            for k in range(width):
                mass = (1 - q) * stay[k] + q * come[k]
                spare[k + 1] = mass if mass > 1e-280 else 0.0  # subnormal numbers are slow
            now, spare, offset = spare, now, offset + slide
        first[j] = offset
        for k in range(width):
            out[j, k] = now[k + 1]
