"""`simulate`: the FDR, power and diversity of a selector, over random splits of one table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from divsel.data import attributes, checks, inputs
from divsel.data.cleaning import clean
from divsel.data.options import Options
from divsel.data.tables import Data
from divsel.model.constraints import Rows
from divsel.model.objectives.binding import bind
from divsel.results.conformal import plain_selection
from divsel.results.hindsight import limit
from divsel.results.selection import Selection
from divsel.results.summary import on_cleaning
from divsel.screen.screened import Screened
from divsel.selection import best_set, screening
from divsel.support.errors import InputError
from divsel.support.parallel import in_workers, progress_bar
from divsel.tools.compare import Heuristic
from divsel.tools.study import Study

MAX_REPEATS = 1_000_000


def simulate(
    pred: Any,
    y: Any,
    z: Any = None,
    n_cal: int | None = None,
    n_new: int | None = None,
    repeats: int = 200,
    fdr: float | Sequence[float] = 0.2,
    method: Callable[..., Any] | None = None,
    picker: Heuristic | None = None,
    *,
    hindsight: bool = False,
    **options: Any,
) -> Study:
    """Split a table with known outcomes at random, select, and count the mistakes, many times.

    Parameters
    ----------
    pred, y, z
        Predictions from a model that was not trained on these rows, their outcomes, and what the
        objective and constraints read. A ``"precomputed"`` similarity is the square matrix.
    n_cal, n_new : int, optional
        Calibration rows and candidates in each split. By default they share all rows.
    repeats : int
    fdr : float or list of floats
        Each level is run on the same splits.
    method : callable, optional
        A selector to audit in divsel's place. It is called as `select` is, with the options given
        here, and returns positions among the candidates.
    picker : callable, optional
        A heuristic that chooses the final set, at the step where divsel's rule stops.
    hindsight : bool
        Also record the φ that the rule forecast, and the best optimum of any step.
    **options
        Those of `select`. `seed` also draws the splits, and `n_jobs` spreads them through joblib.

    Returns
    -------
    Study

    Examples
    --------
    >>> pred = np.arange(100)
    >>> study = simulate(pred, pred >= 50, repeats=20, fdr=0.1)
    >>> float(study.summary().loc["power", "mean"])
    1.0
    """
    if method is not None and picker is not None:
        raise InputError("give a method or a picker, not both")
    if (function := method or picker) and not callable(function):
        raise InputError(f"a method or picker must be a function, and is {function!r}")
    levels = [Options.of(fdr=level, **options) for level in dict.fromkeys(np.ravel(fdr).tolist())]
    if not levels:
        raise InputError("fdr is empty: give at least one level")
    checks.real(repeats, "repeats", 1, MAX_REPEATS)
    splits, first = np.arange(checks.whole(repeats, "repeats")), levels[0]
    table = pred  # the command has cleaned its own
    if not isinstance(table, Data):
        table = clean(Data.of(pred, y, None, z, None, first), first)
    measure = _measure_name(table, first)
    audit = None if method is None else _Audit(method, pred, y, z, options)
    trial = _Trial(table, *_sizes(n_cal, n_new, table.n), audit, picker, hindsight)

    batches = np.array_split(splits, min(len(splits), 100))
    tasks = [(replace(o, n_jobs=1, progress=False), batch) for o in levels for batch in batches]
    rows = []
    with progress_bar(first.progress, "splits", total=len(splits) * len(levels)) as bar:
        for found in in_workers(trial.run, tasks, first.n_jobs):
            rows += found
            bar.update(len(found))
    return Study(pd.DataFrame(rows), trial.n_cal, trial.n_new, measure, tuple(on_cleaning(table)))


def _measure_name(table: Data, options: Options) -> str:
    """The name of φ. Faults in any row show now, not in the split that draws it."""
    with table.naming(np.arange(table.n), ["z"]):
        for term in table.terms[options.objective is not None :] + table.final_terms:
            Rows.of(*term, np.arange(0))
        objective, block = (None, None) if options.objective is None else table.terms[0]
        return bind(objective, block, table.n).name


def _sizes(n_cal: int | None, n_new: int | None, n_rows: int) -> tuple[int, int]:
    if n_cal is None:
        n_cal = n_rows // 2 if n_new is None else n_rows - checks.whole(n_new, "n_new", 1)
    else:
        n_cal = checks.whole(n_cal, "n_cal", 1)
    n_new = n_rows - n_cal if n_new is None else checks.whole(n_new, "n_new", 1)
    if min(n_cal, n_new) < 1 or n_cal + n_new > n_rows:
        raise InputError(
            f"a split needs {max(n_cal, 1) + max(n_new, 1)} rows, and the table has {n_rows}: "
            "lower n_cal or n_new"
        )
    return n_cal, n_new


@dataclass(frozen=True, eq=False)
class _Audit:
    """Someone else's selector, and the table in the form that they gave it."""

    method: Callable[..., Any]
    pred: Any
    y: Any
    z: Any
    given: dict[str, Any]

    def picks(
        self, calibration: np.ndarray, candidates: np.ndarray, options: Options
    ) -> np.ndarray:
        arguments = self.given | {"fdr": options.fdr}
        if self.z is not None:
            z = self.z if hasattr(self.z, "iloc") else attributes.as_table(self.z, "z")
            if any(map(attributes.is_precomputed, [options.objective, *options.constraints])):
                z = attributes.dense(z)[:, np.concatenate([calibration, candidates])]
            arguments |= {"z_cal": _rows(z, calibration), "z_new": _rows(z, candidates)}
        tables = (self.pred, calibration), (self.y, calibration), (self.pred, candidates)
        answer = self.method(*(_rows(*table) for table in tables), **arguments)
        answer = answer.indices if isinstance(answer, Selection) else answer
        return inputs.positions(answer, len(candidates))


def _rows(values: Any, rows: np.ndarray) -> Any:
    if hasattr(values, "iloc"):
        return values.iloc[rows]
    return (values if sparse.issparse(values) else np.asarray(values))[rows]


@dataclass(frozen=True, eq=False)
class _Trial:
    """All that a worker needs to run any split."""

    table: Data
    n_cal: int
    n_new: int
    audit: _Audit | None
    picker: Heuristic | None
    hindsight: bool

    def run(self, task: tuple[Options, np.ndarray]) -> list[dict[str, Any]]:
        options, splits = task
        return [self._one(options, split) for split in splits.tolist()]

    def _one(self, options: Options, split: int) -> dict[str, Any]:
        rows = np.random.default_rng([options.seed, 3, split]).permutation(self.table.n)
        calibration, candidates = rows[: self.n_cal], rows[self.n_cal :][: self.n_new]
        screened, extra = (
            screening(self.table.split(calibration, candidates), options),
            dict[str, Any](),
        )
        if self.audit is not None:
            origin = self.table.origin
            picks = self.audit.picks(origin[calibration], origin[candidates], options)
        elif self.picker is not None:
            picks, extra = _picked_by(self.picker, screened)
        else:
            picks = best_set(screened).indices
        if self.hindsight:
            extra |= {
                "forecast": screened.rule.expected_value() if screened.rule else np.nan,
                "hindsight": limit(screened),
            }
        good = self.table.good[candidates]
        plain = _scored(screened, plain_selection(screened)[1], good)
        return {
            **{"alpha": options.fdr, "split": split, **_scored(screened, picks, good), **extra},
            **{f"conformal_{name}": value for name, value in plain.items()},
        }


def _picked_by(picker: Heuristic, screened: Screened) -> tuple[np.ndarray, dict[str, Any]]:
    if not screened.step:
        return np.empty(0, np.int64), {"valid": True}
    problem = screened.problem_at(screened.step)
    rows = inputs.positions(picker(screened.problem_at(screened.step)), problem.n_rows)
    return problem.positions[rows], {"valid": not len(rows) or problem.check(rows).valid}


def _scored(screened: Screened, picks: np.ndarray, good: np.ndarray) -> dict[str, Any]:
    hits = int(good[picks].sum())
    return {
        "fdp": (len(picks) - hits) / max(len(picks), 1),
        "power": hits / max(int(good.sum()), 1),
        "size": len(picks),
        "value": screened.value(picks),
        "empty": not len(picks),
    }
