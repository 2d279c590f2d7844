"""The stopping rule: forecast, rewards, envelope."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from divsel.conformal.stopping.counting import count_distributions, inclusion_probabilities
from divsel.conformal.stopping.envelope import reach, snell
from divsel.conformal.stopping.forecast import FORECASTS
from divsel.conformal.stopping.rewards import Cells, Rewards, Sampled, choose_rewards
from divsel.conformal.view import View

UNLIKELY = 1e-3
"""Cells below this share of their step's likeliest get no reward of their own."""
EMPTY_PENALTY = 2.0
"""Ending with nothing costs this many times what the best cell would gain.

Otherwise the rule stops where a quota is barely met, since the set is largest there, and comes back
empty in one run out of six.
"""


@dataclass(frozen=True, eq=False)
class Plan:
    """The rule's tables for the rest of the walk, with a row for each step at which it may stop.

    Cell (j, k) is the step ``steps[j]`` with ``first[j] + k`` calibration rows in the pool.
    """

    steps: np.ndarray
    first: np.ndarray  # the smallest count of calibration rows that each step has a cell for
    visits: np.ndarray  # the chance of reaching each cell, if the walk never stops
    covered: np.ndarray  # the cells likely enough to be planned for; any other needs a new plan
    reward: np.ndarray  # for stopping there
    envelope: np.ndarray  # the reward to expect from there, stopping at the best moment
    stop: np.ndarray
    expected: np.ndarray  # the φ to expect from there

    @cached_property
    def lines(self) -> dict[int, int]:
        """The row of the tables that each step has."""
        return {step: j for j, step in enumerate(self.steps.tolist())}

    def first_wanted(self, chance: float) -> int:
        """The largest step at which the walk has that chance of wanting to stop, or 0."""
        return int(self.steps[(self.visits * self.stop).sum(axis=1) >= chance].max(initial=0))

    def covers(self, j: int, calibration: int) -> bool:
        """Whether the plan foresaw that cell."""
        k = calibration - self.first[j]
        return bool(0 <= k < self.covered.shape[1] and self.covered[j, k])


class StoppingRule:
    """Decides, from a step and its count of calibration rows alone, whether to stop there."""

    def __init__(self, view: View, rough_odds: np.ndarray | None = None) -> None:
        """With `rough_odds`, the pool's log odds, the rule is quick and only compares orders."""
        self.view, self.options, self._rough_odds = view, view.items.options, rough_odds
        self.plans: list[Plan] = []

    def stops(self, step: int, calibration: int) -> bool:
        """Whether to stop. Steps must come in falling order."""
        if self._largest_set_is_here(step, calibration):
            return True
        found = self.look_up(step, calibration)
        return found is not None and bool(found[0].stop[found[1]])

    def look_up(self, step: int, calibration: int) -> tuple[Plan, tuple[int, int]] | None:
        """The plan and cell for a step of the walk, or None if the step is off the grid."""
        plan = next((plan for plan in reversed(self.plans) if plan.steps[-1] >= step), None)
        if plan is not None and step not in plan.lines:
            return None
        if plan is None or not plan.covers(plan.lines[step], calibration):
            self.plans.append(plan := self.plan(step, calibration))
        j = plan.lines[step]
        return plan, (j, calibration - int(plan.first[j]))

    def expected_value(self) -> float:
        """The φ that the rule expects before the walk; NaN if there is no step to take."""
        found = self.view.step and self.look_up(self.view.step, self.view.calibration)
        return float(found[0].expected[found[1]]) if found else np.nan

    def _largest_set_is_here(self, step: int, calibration: int) -> bool:
        """With only size to gain, the first valid step is best: walking on loses candidates."""
        if self.options.objective is not None or self.options.planned:
            return False
        return bool(self.view.are_valid(np.array(step), np.array(calibration)))

    @cached_property
    def _log_odds(self) -> np.ndarray:
        if self._rough_odds is not None:
            return self._rough_odds
        return FORECASTS[self.options.forecast](self.view)

    @cached_property
    def _rewards(self) -> Rewards:
        if self._rough_odds is not None:
            return Sampled(self.view.problem, self.options, rough=True)
        return choose_rewards(self.view, self.options)

    def plan(self, step: int, calibration: int) -> Plan:
        """Build the tables for the walk down from a cell."""
        view, whole = self.view, self._rewards.every_cell
        inclusion = inclusion_probabilities(self._log_odds[:step], calibration)
        steps = self._grid(inclusion)
        before = count_distributions(inclusion, steps, calibration, whole=whole)
        between = count_distributions(inclusion, steps, calibration, whole=whole, apart=True)
        visits = np.zeros(before.pmf.shape)
        reach(before, between, calibration - before.first[-1], visits)
        unlikely = UNLIKELY ** min(1 + 2 * len(self.plans), 5)  # a forecast that failed may again
        covered = visits > (0 if whole else unlikely * visits.max(axis=1, keepdims=True))

        count = before.first[:, None] + np.arange(before.pmf.shape[1])
        low, high = view.size_limits(steps[:, None], count)
        allowed, empty = (low <= high) & (visits > 0), view.problem.measure.empty
        j, k = np.nonzero(self._thin(allowed & covered))
        value, size, lost = (np.full(visits.shape, default) for default in (empty, 0.0, 1.0))
        if len(j):
            cells = Cells(steps[j], count[j, k], low[j, k], high[j, k])
            for table, known in zip((value, size, lost), self._rewards.estimate(cells, inclusion)):
                _fill(table, allowed, j, k, known)

        bonus = self.options.size_bonus * max(value.max(), 0) / view.eligible
        cautious = self.options.rewards == "fast" and self.options.size_bonus > 0
        penalty = EMPTY_PENALTY * (value.max() - empty) * cautious
        reward = value + bonus * size - penalty * lost
        envelope = np.full(visits.shape, empty - penalty)
        # This fills `envelope`, and turns `allowed` into where to stop and `value` into `expected`.
        snell(before, between, reward, allowed, 1e-9 * np.abs(reward).max(), envelope, value)
        return Plan(steps, before.first, visits, covered, reward, envelope, allowed, value)

    def _grid(self, inclusion: np.ndarray) -> np.ndarray:
        """The steps at which stopping is considered, with 0 and the present one."""
        view, most = self.view, self._rewards.most_steps
        steps = np.flatnonzero(view.block_end[: len(inclusion) + 1])
        if len(steps) <= most:
            return steps
        inner = steps[1:-1]
        mean = np.cumsum(inclusion)[inner - 1]
        fewest = (mean - 3 * np.sqrt(mean)).clip(0, view.calibration).astype(np.int64)
        inner = inner[view.are_valid(inner, fewest)]
        if len(inner) > most:  # denser early on, where one row changes more
            inner = inner[(np.linspace(0, 1, most) ** 1.5 * (len(inner) - 1)).astype(np.int64)]
        return np.unique(np.concatenate([steps[[0, -1]], inner]))

    def _thin(self, wanted: np.ndarray) -> np.ndarray:
        """Evenly spaced cells of each step, with both ends; the rest are interpolated."""
        place, count = np.cumsum(wanted, axis=1) - 1, wanted.sum(axis=1, keepdims=True)
        most = max(self._rewards.most_cells // max(int(np.count_nonzero(count)), 1), 3)
        stride = np.ceil((count - 1) / (most - 1)).clip(min=1).astype(np.int64)
        return wanted & ((place % stride == 0) | (place == count - 1))


def _fill(
    table: np.ndarray, allowed: np.ndarray, j: np.ndarray, k: np.ndarray, known: np.ndarray
) -> None:
    """Interpolate within each step from the cells (j, k), and hold the end values beyond them."""
    width = table.shape[1]
    least, most = np.full(len(table), width), np.full(len(table), -1)
    np.minimum.at(least, j, k)
    np.maximum.at(most, j, k)
    lines, columns = np.nonzero(allowed & (most >= 0)[:, None])
    held = columns.clip(least[lines], most[lines])
    table[lines, columns] = np.interp(lines * width + held, j * width + k, known)
