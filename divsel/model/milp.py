"""The part of a MILP that every objective shares."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from divsel.model.linear import dot, pyomo, total


def selection_model(
    most: np.ndarray,
    low: int,
    high: int,
    *row_sets: tuple[Any, Any],
    check_time: Callable[[], object] = lambda: None,
) -> Any:
    """Integers ``0 ≤ x ≤ most`` whose sum, `size`, is within limits, with each ``A x ≤ b``.

    `check_time` is called at each row, and raises to stop the work.
    """
    pyo = pyomo()
    model = pyo.ConcreteModel(name="divsel")
    model.x = pyo.Var(
        range(len(most)),
        domain=lambda _, i: pyo.Binary if most[i] == 1 else pyo.Integers,
        bounds=lambda _, i: (0, int(most[i])),
    )
    model.size = pyo.Var(domain=pyo.Integers, bounds=(low, max(low, high)))
    model.rows = pyo.ConstraintList()
    x = list(model.x.values())
    model.rows.add(total(x) == model.size)
    if high < low:
        model.rows.add(model.size <= high)
    for matrix, limits in row_sets:
        add_rows(model, x, matrix, limits, check_time)
    return model


def add_rows(
    model: Any, variables: list[Any], matrix: Any, limits: Any, check_time: Callable[[], object]
) -> None:
    """Add ``matrix @ variables ≤ limits`` to a `selection_model`. The matrix is in CSR form."""
    for a, b, limit in zip(matrix.indptr, matrix.indptr[1:], limits.tolist()):
        check_time()
        if a < b:
            used = (variables[i] for i in matrix.indices[a:b])
            model.rows.add(dot(matrix.data[a:b], used) <= limit)
        elif limit < 0:  # Pyomo refuses a row with no variable, so say "impossible" this way
            model.rows.add(model.size <= model.size.lb - 1)


def cost_at(cost: Any, point: Mapping[Any, float]) -> tuple[float, float]:
    """A linear cost at a solver's point, and how far its rounding may have moved that.

    Both are NaN if the point lacks one of the cost's variables.
    """
    from pyomo.repn import generate_standard_repn

    form = generate_standard_repn(cost, quadratic=False)
    values = np.array([point.get(variable, math.nan) for variable in form.linear_vars], float)
    weights = np.array(form.linear_coefs, float)
    magnitude = 1 + abs(form.constant) + np.abs(weights) @ (1 + np.abs(values))
    return float(form.constant + weights @ values), 1e-6 * float(magnitude)


def exclude(model: Any, point: np.ndarray) -> None:
    """Cut off one integer point, and no other."""
    pyo = pyomo()
    if not hasattr(model, "differs"):
        model.differs = pyo.VarList(domain=pyo.Binary)
    changes = []
    for x, value in zip(model.x.values(), point.tolist()):
        if value in (0, x.ub):
            changes.append(x if value == 0 else value - x)
            continue
        above, below = model.differs.add(), model.differs.add()
        model.rows.add(x >= (value + 1) * above)
        model.rows.add(x <= x.ub - (x.ub - value + 1) * below)
        changes += [above, below]
    model.rows.add(sum(changes) >= 1)
