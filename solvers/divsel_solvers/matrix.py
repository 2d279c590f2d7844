"""A Pyomo model as the arrays that solvers' own interfaces take."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .protocol import Point, SolverError


@dataclass(frozen=True)
class Matrix:
    """Minimise ``cost @ x + offset`` with ``rows @ x`` related to `rhs` by `senses`."""

    variables: list[Any]
    cost: np.ndarray
    offset: float
    rows: Any  # CSR
    senses: np.ndarray  # -1 for ≥, 0 for =, 1 for ≤
    rhs: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    integer: np.ndarray

    @classmethod
    def of(cls, model: Any) -> Matrix:
        """Compile a model. Fixed and unused variables are left out."""
        from pyomo.repn.plugins import standard_form

        mixed = standard_form.StandardFormFormat.MIXED_STANDARD_FORM
        form = standard_form.LinearStandardFormCompiler().write(model, format=mixed)
        variables = form.columns
        cost, rows = form.c.toarray()[0].astype(float), form.A.tocsr().astype(float)
        # Solvers drop rows with huge entries, and read NaN as "infeasible", without a word.
        if not (np.abs(np.concatenate([cost, rows.data])) < 1e15).all():
            raise SolverError(
                "the model has a coefficient that is NaN, or 1e15 or more: rescale it"
            )
        return cls(
            variables,
            cost,
            float(form.c_offset[0]),
            rows,
            np.array([int(row.bound_type) for row in form.rows], dtype=int),
            np.asarray(form.rhs, dtype=float),
            np.array([-np.inf if v.lb is None else v.lb for v in variables], dtype=float),
            np.array([np.inf if v.ub is None else v.ub for v in variables], dtype=float),
            np.array([v.is_integer() for v in variables], dtype=bool),
        )

    def row_entries(self) -> list[tuple[list[int], list[float]]]:
        """Each row's columns and coefficients."""
        ends = self.rows.indptr
        return [
            (self.rows.indices[a:b].tolist(), self.rows.data[a:b].tolist())
            for a, b in itertools.pairwise(ends)
        ]

    def locate(self, start: Point) -> tuple[list[int], list[float]]:
        """The columns for which `start` has values, and those values."""
        columns = [i for i, variable in enumerate(self.variables) if variable in start]
        return columns, [float(start[self.variables[i]]) for i in columns]

    def point(self, values: Iterable[float]) -> Point:
        """Values by column, as values by variable."""
        from pyomo.common.collections import ComponentMap

        return ComponentMap(zip(self.variables, map(float, values)))
