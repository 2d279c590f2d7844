"""Rewards for underrepresentation with no constraints, free of Monte Carlo error.

The optimum depends only on the scarcest group's count. Each group's count of calibration rows is
Poisson-binomial, so the chance that every group keeps at least k candidates, jointly with c, is a
coefficient of a product of truncated polynomials. They are multiplied directly: an FFT would lose
the small coefficients.
"""

import numpy as np

from divsel.conformal.stopping.counting import count_distributions
from divsel.conformal.stopping.rewards.cells import UNLIMITED, Cells
from divsel.model.objectives.counts import SmallestShare
from divsel.support.jit import kernel, vectorised

NEGLIGIBLE = 1e-10


class Scarcest:
    """Rewards from the exact distribution of the scarcest group's count."""

    most_cells = UNLIMITED
    every_cell = False

    def __init__(self, measure: SmallestShare, calibration: int) -> None:
        self.measure = measure
        self.most_steps = int(np.clip(4e6 / (calibration + 1) ** 1.5, 100, 1500))

    def estimate(self, cells: Cells, inclusion: np.ndarray) -> np.ndarray:
        measure, (steps, line) = self.measure, np.unique(cells.step, return_inverse=True)
        # The groups that do not count act as one more group, which is never truncated.
        n_groups, codes = int(measure.counted.sum()), measure.counted_codes[: len(inclusion)]
        sizes = np.bincount(codes, minlength=n_groups + 1)
        owned = np.append(measure.owned_counts[measure.counted], 0)
        if (sizes + owned)[:n_groups].min() == 0:
            return np.outer([0.0, 1.0, 0.0], cells.high)
        members = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])
        rows = np.array([np.searchsorted(group, steps) for group in members])
        most = int(cells.calibration.max())
        counts = [count_distributions(inclusion[g], ends, most) for g, ends in zip(members, rows)]
        table = np.zeros((*rows.shape, max(count.pmf.shape[1] for count in counts)))
        for into, count in zip(table, counts):
            into[:, : count.pmf.shape[1]] = count.pmf
        first = np.array([count.first for count in counts])
        rows += owned[:, None]  # they are like candidates that are always there
        means = np.zeros((3, len(line)))
        starts = np.searchsorted(line, np.arange(len(steps) + 1))
        for batch in np.array_split(np.arange(len(steps)), 1 + table.shape[2] * len(line) // 10**6):
            if len(batch):  # in batches, to bound the memory and to let Ctrl-C through
                part = slice(starts[batch[0]], starts[batch[-1] + 1])
                fewest, tail = (
                    np.zeros(len(line[part]), np.int64),
                    np.zeros((len(line[part]), table.shape[2] + 1)),
                )
                depth = _tails(
                    table, first, rows, line[part], cells.calibration[part], fewest, tail
                )
                mass = tail[:, :depth] - tail[:, 1 : depth + 1]
                cell, more = np.nonzero(mass > NEGLIGIBLE)  # in most cells, few counts are likely
                low, high, mass = cells.low[part][cell], cells.high[part][cell], mass[cell, more]
                best = measure.optimum_given(fewest[cell] + more, low, high)
                means[:2, part] = [np.bincount(cell, mass * b, len(fewest)) for b in best]
        return means


@vectorised
def _add(target: np.ndarray, offset: int, weight: float, source: np.ndarray, length: int) -> None:
    for k in range(length):
        target[np.uint64(offset + k)] += weight * source[k]  # unsigned, so it cannot wrap around


@kernel
def _tails(
    table: np.ndarray,
    first: np.ndarray,
    rows: np.ndarray,
    line: np.ndarray,
    calibration: np.ndarray,
    fewest: np.ndarray,
    tail: np.ndarray,
) -> int:
    """Set ``tail[cell, i]`` to the chance that each group keeps ``fewest[cell] + i`` candidates.

    Group g has ``rows[g, j]`` rows at step j, of which ``first[g, j] + k`` are calibration rows
    with chance ``table[g, j, k]``. Returns the largest number of columns used.
    """
    n_groups, width = len(table) - 1, table.shape[2]
    low, high = np.zeros(n_groups + 1, np.int64), np.zeros(n_groups + 1, np.int64)
    product, spare = np.zeros(len(table) * width), np.zeros(len(table) * width)
    begin, depth = 0, 1
    while begin < len(line):
        j, end = line[begin], begin
        while end < len(line) and line[end] == j:
            end += 1
        base, surely, possibly = 0, 2**62, 2**62
        for g in range(n_groups + 1):
            low[g], high[g] = 0, width - 1
            while low[g] < high[g] and table[g, j, low[g]] < NEGLIGIBLE:
                low[g] += 1
            while low[g] < high[g] and table[g, j, high[g]] < NEGLIGIBLE:
                high[g] -= 1
            base += first[g, j] + low[g]
            if g < n_groups:
                surely = min(surely, rows[g, j] - first[g, j] - high[g])
                possibly = min(possibly, rows[g, j] - first[g, j] - low[g])
        longest = min(calibration[end - 1] - base + 1, len(product))
        for i in range(possibly - surely + 1):
            length, product[0] = 1, 1.0
            for g in range(n_groups + 1):
                top = (
                    high[g]
                    if g == n_groups
                    else min(high[g], rows[g, j] - first[g, j] - surely - i)
                )
                grown = min(length + top - low[g], longest)
                for k in range(grown):
                    spare[k] = 0.0
                for d in range(top - low[g] + 1):
                    _add(spare, d, table[g, j, low[g] + d], product, min(length, grown - d))
                product, spare, length = spare, product, grown
            is_likely = False
            for cell in range(begin, end):
                if 0 <= calibration[cell] - base < length:
                    tail[cell, i] = product[calibration[cell] - base]
                    is_likely |= tail[cell, i] > NEGLIGIBLE * tail[cell, 0]
            depth = max(depth, i + 1)
            if not is_likely:  # the tail only falls from here
                break
        for cell in range(begin, end):
            fewest[cell], whole, tail[cell, 0] = surely, max(tail[cell, 0], 1e-300), 1.0
            for i in range(1, possibly - surely + 1):
                tail[cell, i] /= whole
        begin = end
    return depth
