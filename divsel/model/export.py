"""A problem as one textbook MILP, for other programs to read."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from divsel.data import checks
from divsel.model.constraints import Rows
from divsel.model.linear import pyomo
from divsel.model.milp import selection_model
from divsel.model.objectives.measure import Measure
from divsel.support.files import replacing


def to_pyomo(measure: Measure, rows: Rows, low: int, high: int) -> Any:
    """See `Problem.to_pyomo`."""
    pyo = pyomo()
    model = selection_model(np.ones(rows.matrix.shape[1]), low, high, rows.scaled)
    model.phi = pyo.Block()
    goal = measure.formulate(model.phi, list(model.x.values()), model.size)
    model.objective = pyo.Objective(expr=goal, sense=pyo.maximize)
    return model


def write(path: str | PathLike[str], build: Callable[[], Any]) -> None:
    """See `Problem.write`. The model is built only once the path's ending is known to be right."""
    from pyomo.opt import guess_format

    form = Path(path).suffix.lower().lstrip(".")
    checks.choice(form, "the model file's ending", ["mps", "lp"])
    model = build()
    model.objective.expr, model.objective.sense = -model.objective.expr, pyomo().minimize
    options: dict[str, Any] = {"io_options": {"symbolic_solver_labels": True}}
    if form == "mps":
        options["io_options"]["skip_objective_sense"] = options["int_marker"] = True
    with replacing(path) as draft:
        # Pyomo warns unless it is given the very format that it guesses from the ending.
        model.write(str(draft), format=guess_format(f"model.{form}"), **options)
