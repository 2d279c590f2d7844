"""A problem in a run record. The keys are part of the record's format."""

from typing import Any

import numpy as np
from scipy import sparse

from divsel.model import reading
from divsel.model.constraints import Rows
from divsel.model.objectives import OBJECTIVES
from divsel.model.objectives.counts import Size
from divsel.model.objectives.hits import ExpectedHits
from divsel.model.objectives.measure import Measure
from divsel.model.problem import Problem


def store_problem(problem: Problem) -> dict[str, Any]:
    """The size limits, the constraints and, where it can be stored, the objective."""
    rows, measure = problem.rows, problem.measure
    name = next((key for key, kind in _measures().items() if type(measure) is kind), None)
    objective = None if name is None else measure.store(problem.n_rows)
    return {
        "min_size": problem.min_size,
        "max_size": problem.max_size,
        "constraints": {
            **{"names": rows.names, "owner": rows.owner, "limits": rows.limits},
            **{"starts": rows.matrix.indptr, "columns": rows.matrix.indices},
            "weights": rows.matrix.data,
        },
        "objective": None if objective is None else {"name": name, **objective},
    }


def load_problem(stored: dict[str, Any], n_rows: int) -> Problem:
    """The problem that was stored. With no objective stored, φ is the size."""
    rows = _load_rows(reading.field(stored, "constraints", dict), n_rows)
    measure: Measure = Size.of(n_rows)
    if (objective := reading.field(stored, "objective", dict, type(None))) is not None:
        reading.require(reading.field(objective, "name", str) in _measures(), "name")
        measure = _measures()[objective["name"]].load(objective, n_rows)
    low, high = reading.count(stored, "min_size"), reading.count(stored, "max_size")
    return Problem.of(measure, rows, low, high)


def _measures() -> dict[str, type[Measure]]:
    unlisted: dict[str, type[Measure]] = {"size": Size, "expected-hits": ExpectedHits}
    return unlisted | {name: listed.classes()[1] for name, listed in OBJECTIVES.items()}


def _load_rows(stored: dict[str, Any], n_rows: int) -> Rows:
    names, limits = reading.field(stored, "names", list), reading.array(stored, "limits", float)
    reading.require(all(isinstance(name, str) for name in names), "names")
    owner = reading.array(stored, "owner", int, len(limits), below=len(names))
    weights = reading.array(stored, "weights", float)
    reading.require(np.isfinite(weights).all(), "weights")
    columns = reading.array(stored, "columns", int, len(weights), below=n_rows)
    starts = reading.array(stored, "starts", int, len(limits) + 1)
    reading.require(
        starts[0] == 0 and starts[-1] == len(weights) and all(np.diff(starts) >= 0), "starts"
    )
    matrix = sparse.csr_array((weights, columns, starts), shape=(len(limits), n_rows))
    return Rows(matrix, limits, owner, tuple(names))
