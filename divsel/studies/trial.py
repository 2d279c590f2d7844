"""One split of a study: draw it, select, and score the picks against the truth."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from divsel.conformal.plain import plain_selection
from divsel.conformal.screened import Screened
from divsel.data import attributes, inputs
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.learn.kernel_ridge import learner_for
from divsel.results.selection import Selection
from divsel.strategies import screening_strategy
from divsel.strategies.hindsight import limit
from divsel.strategies.strategy import Choice
from divsel.studies.compare import Heuristic


class Picks(NamedTuple):
    """Positions among a split's candidates, with what is certified of them."""

    positions: np.ndarray
    level: float | None = None
    at_least: int | None = None
    valid: bool = True


@dataclass(frozen=True, eq=False)
class Audit:
    """Someone else's selector, and the table in the form that they gave it."""

    method: Callable[..., Any]
    pred: Any
    y: Any
    z: Any
    given: dict[str, Any]

    def picks(self, calibration: np.ndarray, candidates: np.ndarray, options: Options) -> Picks:
        """Call it on those rows. Only a `Selection` can certify anything."""
        arguments = self.given | ({} if options.is_plate else {"fdr": options.fdr})
        if self.z is not None:
            z = self.z if hasattr(self.z, "iloc") else attributes.as_table(self.z, "z")
            if reads_a_matrix(options):
                z = attributes.dense(z)[:, np.concatenate([calibration, candidates])]
            arguments |= {"z_cal": _rows(z, calibration), "z_new": _rows(z, candidates)}
        tables = (self.pred, calibration), (self.y, calibration), (self.pred, candidates)
        answer = self.method(*(_rows(*table) for table in tables), **arguments)
        if isinstance(answer, Selection):
            return Picks(
                inputs.positions(answer.indices, len(candidates)), answer.level, answer.at_least
            )
        return Picks(inputs.positions(answer, len(candidates)))


def reads_a_matrix(options: Options) -> bool:
    """Whether `z` is a square matrix of similarities."""
    return any(map(attributes.is_precomputed, [options.objective, *options.constraints]))


def _rows(values: Any, rows: np.ndarray) -> Any:
    if hasattr(values, "iloc"):
        return values.iloc[rows]
    return (values if sparse.issparse(values) else np.asarray(values))[rows]


@dataclass(frozen=True, eq=False)
class Trial:
    """All that a worker needs to run any split."""

    table: Data
    n_cal: int
    n_new: int
    audit: Audit | None
    picker: Heuristic | None
    hindsight: bool

    def run(self, task: tuple[Options, np.ndarray]) -> list[dict[str, Any]]:
        """A row of `Study.runs` for each of some splits."""
        options, splits = task
        return [self._one(options, split) for split in splits.tolist()]

    def _draw(self, seed: int, split: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng([seed, 3, split])
        calibration, rest = np.split(rng.permutation(self.table.n), [self.n_cal])
        if self.n_new > len(rest):
            return calibration, rng.choice(rest, self.n_new)
        return calibration, rest[: self.n_new]

    def _one(self, options: Options, split: int) -> dict[str, Any]:
        calibration, candidates = self._draw(options.seed, split)
        data = self.table.split(calibration, candidates)
        strategy = screening_strategy(options)  # a split is random, so it needs no check
        screened = strategy.screen(data, learner_for(data, options))
        if self.audit is not None:
            origin = self.table.origin
            picks = self.audit.picks(origin[calibration], origin[candidates], options)
        elif self.picker is not None:
            picks = _picked_by(self.picker, screened, strategy.pose(screened))
        else:
            choice = strategy.choose(screened)
            picks = _certified(screened, choice, choice.positions)

        good = self.table.good[candidates]
        row: dict[str, Any] = {} if options.is_plate else {"alpha": options.fdr}
        row |= {"split": split, **_scored(screened, picks.positions, good)}
        if options.is_plate:
            row["level"] = np.nan if picks.level is None else picks.level
            row["fdp_over_level"] = 0.0 if picks.level is None else row["fdp"] / picks.level
        if screened.certificate.confidence is not None:
            row["at_least"] = np.nan if picks.at_least is None else picks.at_least
            row["at_least_held"] = float(row["good"] >= (picks.at_least or 0))
        if self.picker is not None:
            row["valid"] = picks.valid
        if self.hindsight:
            row["forecast"] = screened.rule.expected_value() if screened.rule else np.nan
            row["hindsight"] = limit(screened)
        others = {} if options.is_plate else {"conformal": plain_selection(screened)[1]}
        others["best_predicted"] = screened.candidates.pickable[: len(picks.positions)]
        for other, members in others.items():
            row |= {f"{other}_{name}": v for name, v in _scored(screened, members, good).items()}
        return row


def _certified(screened: Screened, choice: Choice, positions: np.ndarray) -> Picks:
    promise = screened.promise
    level = promise.certificate.level(promise.c) if choice.step else None
    return Picks(positions, level, promise.at_least(positions))


def _picked_by(picker: Heuristic, screened: Screened, choice: Choice) -> Picks:
    """The picker gets its own copy of the problem, so that it cannot change what it is held to."""
    problem, rows = choice.problem, np.empty(0, np.int64)
    if problem is not None and choice.solution is None:  # or else it is known to have no set
        rows = inputs.positions(picker(deepcopy(problem)), problem.n_rows)
    if problem is None or not len(rows):
        return Picks(rows)
    picks = _certified(screened, choice, problem.positions[rows])
    return picks._replace(valid=problem.check(rows).valid)


def _scored(screened: Screened, picks: np.ndarray, good: np.ndarray) -> dict[str, Any]:
    hits = int(good[picks].sum())
    figures = {
        "fdp": (len(picks) - hits) / max(len(picks), 1),
        "power": hits / max(int(good.sum()), 1),
        "size": len(picks),
        "value": screened.candidates.value(picks),
        "empty": not len(picks),
        "good": hits,
    }
    if screened.options.size is None:
        return figures
    candidates, picks = screened.candidates, screened.candidates.best_first(picks)
    low, high = candidates.interval(picks)
    return figures | {
        "expected_good": float(candidates.chances[picks].sum()),
        "covered": float(low <= hits <= high) if len(picks) else np.nan,
    }
