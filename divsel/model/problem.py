"""One step's problem: rows, an objective, size limits and constraints."""

import math
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any

import numpy as np

from divsel.data import attributes, checks, inputs
from divsel.data.terms import Constraint, Objective, checked_terms, traits
from divsel.model import export
from divsel.model.check import Check, set_faults
from divsel.model.constraints import Rows
from divsel.model.objectives.binding import bind
from divsel.model.objectives.measure import Measure
from divsel.similarity.distances import Distances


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
        objective: Objective | None = None,
        min_size: int | None = 1,
        max_size: int | None = None,
        constraints: Sequence[Constraint] = (),
    ) -> None:
        constraints = checked_terms(objective, constraints)
        labels = inputs.row_labels(z=z)
        tables = {"z": attributes.as_table(z, "z")}
        everyone = np.arange(tables["z"].shape[0])
        low, high = checks.size_limits(min_size, max_size, len(everyone))
        with inputs.naming("z", labels):
            features, chances = traits(objective).split_chances(tables["z"])
            block = None if objective is None else attributes.read(objective, {"z": features})
            if objective is not None:
                attributes.refuse_distances_as_features(objective, block)
            measure = bind(objective, block, len(everyone))
            if chances is not None:
                measure = measure.with_chances(chances)
            parts = [Rows.of(c, attributes.read(c, tables), everyone, low) for c in constraints]
        self._hold(measure, Rows.stack(parts, len(everyone)), low, high, everyone, everyone)

    @classmethod
    def of(cls, measure: Measure, rows: Rows, low: int, high: int, **order: Any) -> Problem:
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

    def restrict(self, members: np.ndarray, required_size: int) -> Problem:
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
        if self.measure.likeness is None:
            return None
        view = self.measure.likeness.matrix.view()
        view.flags.writeable = False
        return view

    @property
    def distances(self) -> np.ndarray | None:
        """The rows' distances under the objective's metric, or else 1 − `similarity`. Read-only."""
        if (likeness := self.measure.likeness) is None:
            return None
        view = likeness.distances.view() if isinstance(likeness, Distances) else 1 - likeness.matrix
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
        return export.to_pyomo(self.measure, self.rows, self.min_size, self.max_size)

    def write(self, path: str | PathLike[str]) -> None:
        """Write `to_pyomo` as an ``.mps`` or ``.lp`` file. Row `i` is the variable ``x(i)``.

        The file minimises the negated objective, since MPS readers disagree on how to say
        "maximise".
        """
        export.write(path, self.to_pyomo)
