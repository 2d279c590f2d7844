"""`simulate`: the errors, hits and diversity of a selector, over random splits of one table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from divsel.cleaning.steps import clean
from divsel.data import attributes, checks, inputs, leaks
from divsel.data.options import Options
from divsel.data.rows import Data
from divsel.learn.features import Features, to_learn_from
from divsel.model.constraints import Rows
from divsel.model.objectives.binding import bind
from divsel.model.objectives.hits import ExpectedHits
from divsel.report.notes import on_cleaning
from divsel.strategies import screening_strategy
from divsel.studies.compare import Heuristic
from divsel.studies.study import Study
from divsel.studies.trial import Audit, Trial, reads_a_matrix
from divsel.support.errors import InputError
from divsel.support.parallel import in_workers, progress_bar
from divsel.support.wording import OPTION

DEFAULT_FDR = 0.2
MAX_REPEATS = 1_000_000
MOST_DRAWN, MOST_DRAWN_FOR_A_MATRIX = 10_000_000, 20_000
"""Limits on the candidates that are drawn with replacement."""


def simulate(
    pred: Any,
    y: Any,
    z: Any = None,
    n_cal: int | None = None,
    n_new: int | None = None,
    repeats: int = 200,
    fdr: float | Sequence[float] | None = None,
    method: Callable[..., Any] | None = None,
    picker: Heuristic | None = None,
    *,
    features: Any = None,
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
        Measured rows and candidates in each split. By default they share all rows. If `n_new` is
        more than the rows that are left, the candidates are drawn from those with replacement.
    repeats : int
    fdr : float or list of floats, optional
        Each is run on the same splits. By default 0.2, unless `size` asks for plates.
    method : callable, optional
        A selector to audit in divsel's place. It is called as `select` is, with the options given
        here, and returns positions among the candidates, or a `Selection`.
    picker : callable, optional
        A heuristic that chooses the final set, at the step where divsel's screen stops.
    features : SMILES, matrix or data frame, optional
        With ``pred=None``, divsel's own model learns from these in each split, as in the command.
        One column of text is read as SMILES. They also serve as `z`, if that is not given.
    hindsight : bool
        With `fdr`, also record the φ that the rule forecast, and the best optimum of any step.
    **options
        Those of `select`, such as `size`, but not `include` or `exclude`. `seed` also draws the
        splits, and `n_jobs` spreads them through joblib.

    Returns
    -------
    Study

    Examples
    --------
    >>> pred = np.arange(100)
    >>> study = simulate(pred, pred >= 50, repeats=20, fdr=0.1)
    >>> float(study.summary().loc["power", "mean"])
    1.0
    >>> simulate(pred, pred >= 50, repeats=3, size=10).runs.good.tolist()
    [10, 10, 10]
    """
    requests = [Options.of(fdr=rate, **options) for rate in rates(fdr, options.get("size"))]
    first = requests[0]
    _check_the_study(first, method, picker, hindsight, is_learned=pred is None)
    checks.real(repeats, "repeats", 1, MAX_REPEATS)
    splits = np.arange(checks.whole(repeats, "repeats"))
    # The command has cleaned its own table.
    table = pred if isinstance(pred, Data) else _table(pred, y, z, features, first)
    measure = _measure_name(table, first)
    n_cal, n_new = _sizes(n_cal, n_new, table.n, first)
    if is_learned := table.predictions is None:
        for request in requests:
            screening_strategy(request).warn_before_training(n_cal, n_new)
    audit = None if method is None else Audit(method, pred, y, z, options)
    trial = Trial(table, n_cal, n_new, audit, picker, hindsight)

    batches = np.array_split(splits, min(len(splits), 100))
    tasks = [(replace(o, n_jobs=1, progress=False), batch) for o in requests for batch in batches]
    rows = []
    with progress_bar(first.progress, "splits", total=len(splits) * len(requests)) as bar:
        for found in in_workers(trial.run, tasks, first.n_jobs):
            rows += found
            bar.update(len(found))
    return Study(
        pd.DataFrame(rows),
        n_cal,
        n_new,
        measure,
        tuple(on_cleaning(table)),
        size=first.size,
        confidence=screening_strategy(first).certificate(n_cal, n_new, 0).confidence,
        is_learned=is_learned,
        drawn_from=table.n - n_cal if n_cal + n_new > table.n else None,
    )


def rates(fdr: Any, size: int | None) -> list[Any]:
    """Each `fdr` that a study runs. A study of plates has only None."""
    if fdr is None:
        return [DEFAULT_FDR if size is None else None]
    if not np.size(fdr):
        raise InputError("fdr is empty: give at least one level")
    return list(dict.fromkeys(np.ravel(fdr).tolist()))


def _check_the_study(
    options: Options, method: Any, picker: Any, hindsight: bool, *, is_learned: bool
) -> None:
    if method is not None and picker is not None:
        raise InputError("give a method or a picker, not both")
    if (function := method or picker) and not callable(function):
        raise InputError(f"a method or picker must be a function, and is {function!r}")
    if method is not None and is_learned:
        raise InputError("a method is called as select is, with predictions: give pred")
    if hindsight and options.is_plate:
        raise InputError("hindsight judges the stopping rule, which runs only with fdr")
    for name in ("include", "exclude"):
        listed = getattr(options, name)
        if len(list(listed)) if pd.api.types.is_list_like(listed) else listed is not None:
            raise InputError(
                f"simulate takes no {name}, because each split has other candidates: leave it out"
            )


def _table(pred: Any, y: Any, z: Any, features: Any, options: Options) -> Data:
    """The whole table, cleaned. Its SMILES are parsed here, once for all the splits."""
    if (pred is None) == (features is None):
        raise InputError("give pred, or else pred=None and the features to learn from")
    block = None
    if features is not None:
        with inputs.naming("features", inputs.row_labels(features=features, y=y)):
            block = to_learn_from(attributes.as_table(features, "features"))
        block = leaks.without_outcomes(Features(), block, features, y)
        z = features if z is None else z
    return clean(Data.of(pred, y, None, z, None, options, block), options)


def _measure_name(table: Data, options: Options) -> str:
    """The name of φ. Faults in any row show now, not in the split that draws it."""
    with table.naming(np.arange(table.n), ["z"]):
        for term in table.terms[options.objective is not None :] + table.final_terms:
            Rows.of(*term, np.arange(0))
        if options.objective is None and options.is_plate:
            return ExpectedHits.name
        objective, block = (None, None) if options.objective is None else table.terms[0]
        return bind(objective, block, table.n).name


def _sizes(n_cal: int | None, n_new: int | None, n_rows: int, options: Options) -> tuple[int, int]:
    if n_new is not None:
        n_new = checks.whole(n_new, OPTION.n_new, 1)
    if n_cal is not None:
        n_cal = checks.whole(n_cal, OPTION.n_cal, 1)
    else:
        n_cal = n_rows // 2 if n_new is None or n_new >= n_rows else n_rows - n_new
    if not 0 < n_cal < n_rows:
        raise InputError(
            t"a split needs at least {max(n_cal, 1) + 1:,} rows, and the table has {n_rows:,}: "
            t"lower {OPTION.n_cal}, or add rows"
        )
    n_new = n_new or n_rows - n_cal
    most = MOST_DRAWN_FOR_A_MATRIX if reads_a_matrix(options) else MOST_DRAWN
    if n_new > max(most, n_rows - n_cal):
        raise InputError(
            t"at most {most:,} candidates can be drawn with replacement: lower {OPTION.n_new}"
        )
    if options.size is not None and options.size > n_new:
        raise InputError(
            t"a split's {n_new:,} candidates cannot fill a size of {options.size:,}: raise "
            t"{OPTION.n_new}"
        )
    return n_cal, n_new
