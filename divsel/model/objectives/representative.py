"""Members that stand for all the rows: the p-median problem, or k-medoids."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from divsel.data.attributes import Block
from divsel.model.linear import dot, pyomo
from divsel.model.objectives.measure import Formula, Measure, SearchData, Statistic
from divsel.model.objectives.on_distances import DistanceObjective
from divsel.similarity import Similarity, similarity_of
from divsel.similarity.base import BLOCK_ENTRIES
from divsel.support.errors import InputError

MAX_COSTS, MAX_EXPORTED_COSTS = 100_000_000, 4_000_000
ROUGH_CLIENTS = 150
"""While the walk plans, this many rows stand in for all those that are to be represented."""


class Representative(DistanceObjective):
    """φ = −Σ_i min_{j in S} d_ij, over all rows i. More members are never worse: give a `max_size`.

    In `select`, the rows to stand for are those of both tables.

    Parameters
    ----------
    similarity, on, metric
        As in `MaxSum`.

    Examples
    --------
    >>> import divsel
    >>> problem = divsel.Problem([0, 1, 2, 9], divsel.Representative(metric="euclidean"), 2, 2)
    >>> divsel.solve(problem).indices.tolist()
    [1, 3]
    """

    aim = "Every row as near to a pick as possible"
    has_look_alikes = False

    def bind(self, z: Block) -> NearestDistances:
        """This objective on the rows of `z`."""
        whole = similarity_of(self.compared_by, z)
        everyone = np.arange(len(whole))
        return NearestDistances(whole, everyone, everyone, np.full(len(whole), whole.scale))


@dataclass(frozen=True, eq=False)
class NearestDistances(Measure):
    """`Representative`, bound. Each *client* is served by the nearest *site* that is a member."""

    name = "negated distance to the nearest members"
    route = "median"
    move_cost = 10
    whole: Similarity
    sites: np.ndarray
    clients: np.ndarray
    ceiling: np.ndarray  # what each client pays at most: its distance to the nearest owned item

    @property
    def formula(self) -> Formula:  # type: ignore[override]
        """Its statistic is in the similarity's unit. A sample of clients is scaled up to all."""
        return Formula(weight=-self.whole.scale * len(self.whole) / max(len(self.clients), 1))

    @property
    def likeness(self) -> Similarity:
        return self.whole.take(self.sites)

    @property
    def empty(self) -> float:
        """Below that of any set."""
        return -self.whole.scale * (len(self.whole) + 1)

    @cached_property
    def costs(self) -> np.ndarray:
        """A line for each client, with its distance to each site."""
        if len(self.clients) * len(self.sites) > MAX_COSTS:
            raise InputError(
                f"Representative would compare {len(self.clients):,} rows with {len(self.sites):,} "
                f"that may be picked, and the limit is {MAX_COSTS:,} pairs: use fewer rows"
            )
        costs = np.empty((len(self.clients), len(self.sites)))
        for part in np.array_split(np.arange(len(costs)), 1 + costs.size // BLOCK_ENTRIES):
            block = self.whole.distance_block(self.clients[part], self.sites)
            costs[part] = np.minimum(block, self.ceiling[part, None])
        return costs

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, sites=self.sites[rows])

    def roughly(self) -> Self:
        some = np.unique(np.linspace(0, len(self.clients) - 1, ROUGH_CLIENTS).astype(np.int64))
        return replace(self, clients=self.clients[some], ceiling=self.ceiling[some])

    def _beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        ceiling = self.ceiling
        for part in np.array_split(owned, 1 + len(owned) * len(self.clients) // BLOCK_ENTRIES):
            ceiling = np.minimum(ceiling, self.take(part).costs.min(axis=1, initial=np.inf))
        return replace(self.take(rows), ceiling=ceiling)

    def value(self, rows: np.ndarray) -> float:
        if not len(rows):
            return self.empty
        costs = self.costs[:, rows] if "costs" in vars(self) else self.take(rows).costs
        return 0.0 - float(costs.min(axis=1).sum()) * (len(self.whole) / len(self.clients))

    def figure(self, rows: np.ndarray) -> tuple[str, str]:
        return "all rows' distance to their nearest picks", f"{-self.value(rows):.6g}"

    def search_data(self) -> SearchData:
        scale = self.whole.scale
        return SearchData(
            Statistic.NEAREST_SUM, costs=self.costs / scale, ceiling=self.ceiling / scale
        )

    def row_classes(self) -> np.ndarray:
        return np.arange(len(self.sites))

    def formulate(self, block: Any, x: Sequence[Any], size: Any) -> Any:
        if self.costs.size > MAX_EXPORTED_COSTS:
            raise InputError(
                f"this model has a row for each of {self.costs.size:,} pairs, and the limit is "
                f"{MAX_EXPORTED_COSTS:,}: use divsel.solve"
            )
        costs = self.costs / self.whole.scale  # solvers' tolerances are absolute
        return -cost_by_radius(block, x, costs, costs.max(axis=1)) + 0 * size


def cost_by_radius(
    block: Any,
    x: Sequence[Any],
    costs: np.ndarray,
    radii: np.ndarray,
    check_time: Any = lambda: None,
) -> Any:
    """The radius formulation: a variable says that a client has no member within some distance.

    A client is charged at most its radius, so the cost is never too high, and is true where each
    client has a member within its radius.
    """
    pyo = pyomo()
    block.beyond, block.rings = pyo.VarList(bounds=(0, 1)), pyo.ConstraintList()
    least, widths = 0.0, []
    for line, radius in zip(costs, radii.tolist()):
        check_time()
        near = np.flatnonzero(line < radius)
        near = near[np.argsort(line[near], kind="stable")]
        levels, starts = np.unique(line[near], return_index=True)
        least += levels[0] if len(near) else radius
        widths += np.diff(levels, append=radius).tolist()
        inner = None
        for ring in np.split(near, starts[1:]) if len(near) else ():
            covering = [beyond := block.beyond.add(), *(x[site] for site in ring)]
            if inner is None:
                block.rings.add(dot([1] * len(covering), covering) >= 1)
            else:
                block.rings.add(dot([1] * len(covering) + [-1], [*covering, inner]) >= 0)
            inner = beyond
    return float(least) + dot(widths, block.beyond.values())
