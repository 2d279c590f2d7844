"""One step's problem: rows, an objective, size limits and constraints."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from divsel.data import attributes, checks, inputs
from divsel.data.terms import checked_terms
from divsel.model.constraints import Rows
from divsel.model.linear import pyomo
from divsel.model.milp import selection_model
from divsel.model.objectives import bind
from divsel.model.objectives.measure import Measure
from divsel.support.errors import InputError
from divsel.support.files import replacing

MAX_EXPORTED_SIMILAR_ROWS = 2_000
OPTIMAL_GAP = 1e-6
"""A set is optimal if a proven bound is within this of its value, relatively."""


@dataclass(frozen=True)
class Check:
    """The verdict on a set.

    Attributes
    ----------
    valid : bool
        Whether it meets the size limits and constraints and, for a `Selection`, the guarantee.
    value : float
        Its φ.
    gap : float
        How far that is below the proven bound, relatively. NaN where no bound is known.
    reason : str
        Why it is not valid; empty if it is.
    """

    valid: bool
    value: float
    gap: float
    reason: str

    def __bool__(self) -> bool:
        return self.valid


def relative_gap(value: float, bound: float) -> float:
    """The bound less the value, over the larger magnitude."""
    if value == bound:
        return 0.0
    return math.inf if bound == math.inf else (bound - value) / max(abs(value), abs(bound))


class Problem:
    """Choose the set of rows with the largest φ. No calibration is involved.

    Parameters
    ----------
    z : vector, matrix or data frame
        What is known of each row. With a ``"precomputed"`` similarity, the square matrix.
    objective : objective or None
        None asks for the largest set.
    min_size, max_size : int, optional
        Limits on the size. The set is never empty.
    constraints : sequence, optional

    Attributes
    ----------
    n_rows, min_size, max_size : int
        `max_size` is at most `n_rows`.
    unrounded_size : float
        In a `Selection`'s problem, `min_size` before it was rounded up: the paper's κ.
    positions : numpy.ndarray
        In a `Selection`'s problem, each row's position among the candidates.
    rank : numpy.ndarray
        Of two rows that nothing else tells apart, the one with the lower rank is taken.

    Examples
    --------
    >>> import divsel
    >>> problem = divsel.Problem([0.0, 0.1, 5.0], divsel.MaxMin(), min_size=2)
    >>> divsel.solve(problem).indices.tolist()
    [0, 2]
    """

    measure: Measure
    rows: Rows
    n_rows: int
    min_size: int
    max_size: int
    unrounded_size: float
    positions: np.ndarray
    rank: np.ndarray

    def __init__(
        self,
        z: Any,
        objective: Any = None,
        min_size: int | None = 1,
        max_size: int | None = None,
        constraints: Sequence[Any] = (),
    ) -> None:
        constraints = checked_terms(objective, constraints)
        labels = inputs.row_labels(z=z)
        tables = {"z": attributes.as_table(z, "z")}
        everyone = np.arange(tables["z"].shape[0])
        low, high = checks.size_limits(min_size, max_size, len(everyone))
        with inputs.naming("z", labels):
            block = None if objective is None else attributes.read(objective, tables)
            measure = bind(objective, block, len(everyone))
            parts = [Rows.of(c, attributes.read(c, tables), everyone) for c in constraints]
        self._hold(measure, Rows.stack(parts, len(everyone)), low, high, everyone, everyone)

    @classmethod
    def of(cls, measure: Measure, rows: Rows, low: int, high: int, **order: Any) -> "Problem":
        """A problem from parts that are already checked. `order` may give positions and rank."""
        problem, everyone = cls.__new__(cls), np.arange(rows.matrix.shape[1])
        problem._hold(measure, rows, low, high, **{"positions": everyone, "rank": everyone} | order)
        return problem

    def _hold(
        self, measure: Measure, rows: Rows, low: int, high: int, positions: Any, rank: Any
    ) -> None:
        self.measure, self.rows, self.positions, self.rank = measure, rows, positions, rank
        self.n_rows = len(positions)
        self.unrounded_size = self.min_size = max(int(low), measure.fewest_members)
        self.max_size = min(int(high), self.n_rows)

    def restrict(self, members: np.ndarray, required_size: int) -> "Problem":
        """The problem over some of the rows, with at least `required_size` of them."""
        low = max(self.min_size, required_size)
        return Problem.of(self.measure.take(members), self.rows.take(members), low, self.max_size)

    def __repr__(self) -> str:
        under = "".join(f", {name}" for name in self.rows.names)
        sizes = f"{self.min_size} to {self.max_size} of {self.n_rows} rows"
        return f"<Problem: {self.measure.name}, {sizes}{under}>"

    @property
    def similarity(self) -> np.ndarray | None:
        """The objective's similarity matrix, if it has one. Read-only."""
        if self.measure.similarity is None:
            return None
        view = self.measure.similarity.matrix.view()
        view.flags.writeable = False
        return view

    @property
    def groups(self) -> np.ndarray | None:
        """Each row's group number, if the objective has groups."""
        grouping = self.measure.shown_grouping
        return None if grouping is None else grouping.codes.copy()

    def value(self, indices: Iterable[int]) -> float:
        """φ of a set of rows."""
        return self.measure.value(inputs.positions(indices, self.n_rows))

    def check(self, indices: Iterable[int]) -> Check:
        """Whether a set meets the size limits and constraints, and its φ."""
        members = inputs.positions(indices, self.n_rows)
        faults = set_faults(members, self.min_size, self.max_size, self.rows)
        return Check(not faults, self.measure.value(members), math.nan, "; ".join(faults))

    def to_pyomo(self) -> Any:
        """One exact MILP, in which ``x[i]`` is 1 if row `i` is chosen.

        It is the textbook linearisation, for export and comparison; `solve` is far faster. Its
        objective is largest where φ is, but need not equal φ.
        """
        if self.measure.similarity is not None and self.n_rows > MAX_EXPORTED_SIMILAR_ROWS:
            raise InputError(
                f"this model has a row for each pair of {self.n_rows:,} rows, and the limit is "
                f"{MAX_EXPORTED_SIMILAR_ROWS:,} rows: use divsel.solve"
            )
        pyo = pyomo()
        model = selection_model(
            np.ones(self.n_rows), self.min_size, self.max_size, self.rows.scaled
        )
        model.phi = pyo.Block()
        goal = self.measure.formulate(model.phi, list(model.x.values()), model.size)
        model.objective = pyo.Objective(expr=goal, sense=pyo.maximize)
        return model

    def write(self, path: str | PathLike[str]) -> None:
        """Write `to_pyomo` as an ``.mps`` or ``.lp`` file. Row `i` is the variable ``x(i)``.

        The file minimises the negated objective, since MPS readers disagree on how to say
        "maximise".
        """
        from pyomo.opt import guess_format

        form = Path(path).suffix.lower().lstrip(".")
        checks.choice(form, "the model file's ending", ["mps", "lp"])
        model = self.to_pyomo()
        model.objective.expr, model.objective.sense = -model.objective.expr, pyomo().minimize
        options: dict[str, Any] = {"io_options": {"symbolic_solver_labels": True}}
        if form == "mps":
            options["io_options"]["skip_objective_sense"] = options["int_marker"] = True
        with replacing(path) as draft:
            # Pyomo warns unless it is given the very format that it guesses from the ending.
            model.write(str(draft), format=guess_format(f"model.{form}"), **options)


def set_faults(members: np.ndarray, low: int, high: int, rows: Rows) -> list[str]:
    """What is wrong with a set, if anything."""
    faults = [f"it breaks {name}" for name in rows.broken(members)]
    if len(members) < low:
        faults.append(f"it has {len(members)} members, and needs at least {low}")
    if len(members) > high:
        faults.append(f"it has {len(members)} members, and may have at most {high}")
    return faults
