"""The Lagrangian bound of the p-median problem.

Each client offers a price for being served. A site earns what the prices exceed its distances by,
and no set costs less than all the prices, less what the best sites earn.
"""

import numpy as np

from divsel.support.jit import kernel

OUT, FREE, IN = -1, 0, 1


@kernel
def ascend(
    starts: np.ndarray,
    sites: np.ndarray,
    costs: np.ndarray,
    highest: np.ndarray,
    fixed: np.ndarray,
    size: int,
    known: float,
    cutoff: float,
    steps: int,
    prices: np.ndarray,
    earnings: np.ndarray,
    use: np.ndarray,
) -> float:
    """Raise the bound by subgradient steps, and return the best. It stops at the `cutoff`.

    The first three are each client's sites that are nearer than its `highest` price, as CSR.
    `known` is the best set's cost. This leaves the best `prices`, each site's `earnings` under
    them, and how much the last steps made `use` of each site.
    """
    trial, earned, direction = prices.copy(), np.zeros(len(fixed)), np.zeros(len(prices))
    chosen, best, length, misses = np.zeros(len(fixed), np.bool_), -np.inf, 1.0, 0
    for step in range(steps):
        bound = 0.0
        for site in range(len(fixed)):
            earned[site], chosen[site] = 0.0, False
        for client in range(len(trial)):
            bound += trial[client]
            for entry in range(starts[client], starts[client + 1]):
                earned[sites[entry]] += max(trial[client] - costs[entry], 0.0)
        keys = np.where(fixed == FREE, -earned, np.where(fixed == IN, -np.inf, np.inf))
        for site in np.argsort(keys)[:size]:
            chosen[site] = True
            bound -= earned[site]
        for site in range(len(fixed)):
            use[site] += (chosen[site] - use[site]) * max(0.05, 1 / (step + 1))
        misses += 1
        if bound > best:
            best, misses = bound, 0
            for client in range(len(trial)):
                prices[client] = trial[client]
            for site in range(len(fixed)):
                earnings[site] = earned[site]
        elif misses > 10 + steps // 40:
            length, misses = length / 2, 0
        norm = 0.0
        for client in range(len(trial)):
            slope = 1.0
            for entry in range(starts[client], starts[client + 1]):
                slope -= chosen[sites[entry]] & (costs[entry] < trial[client])
            slope = slope + 0.5 * direction[client]  # a little of the last step damps zigzags
            direction[client] = min(slope, 0.0) if trial[client] >= highest[client] else slope
            norm += direction[client] ** 2
        if best >= cutoff or norm < 1e-12 or length < 1e-4:
            break
        for client in range(len(trial)):
            moved = trial[client] + length * (known - bound) / norm * direction[client]
            trial[client] = min(max(moved, 0.0), highest[client])
    return best
