"""Seeded random problems and data sets, each with what the naive references need."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import divsel
from tests import naive

OBJECTIVES = ["none", "underrepresentation", "coverage", "sharpe", "markowitz", "maxmin"]
# These read a matrix of distances, which is 1 less the similarities, in some unit.
ON_DISTANCES = {
    "maxsum": divsel.MaxSum,
    "dispersion": divsel.MaxMin,
    "representative": divsel.Representative,
}
CONSTRAINTS = [(), ("quota",), ("budget",), ("apart",), ("quota", "budget", "apart")]


def random_matrix(rng, n_rows):
    """Smooth, sparse, indefinite, near diagonal, near constant, or in blocks; often with twins."""
    style = rng.integers(6)
    noise = np.triu(rng.random((n_rows, n_rows)), 1)
    noise += noise.T
    labels = rng.integers(4, size=n_rows)
    matrix = [
        naive.rbf(rng.normal(size=(n_rows, rng.integers(1, 4)))),
        naive.tanimoto(rng.binomial(1, 0.3, (n_rows, 10))),
        noise,
        noise * 10.0 ** -rng.integers(2, 9),
        1 - noise * 10.0 ** -rng.integers(2, 7),
        (labels[:, None] == labels) * 1.0,
    ][style]
    np.fill_diagonal(matrix, 1)
    rows = rng.integers(n_rows, size=n_rows) if rng.random() < 0.3 else np.arange(n_rows)
    return matrix[np.ix_(rows, rows)]


@dataclass
class Case:
    """An objective and constraints on random rows."""

    name: str
    kinds: tuple
    z: pd.DataFrame
    matrix: np.ndarray
    groups: np.ndarray
    gamma: float
    tenths: int  # the smallest share of group 0
    most: int  # the largest count of any group
    limit: float
    apart: float
    distances: np.ndarray = None

    @classmethod
    def draw(cls, rng, n_rows, name, kinds=()):
        matrix = random_matrix(rng, n_rows)
        groups = np.unique(rng.integers(rng.integers(2, 5), size=n_rows), return_inverse=True)[1]
        scale = 2.0 ** rng.choice([-30, 0, 0, 50])
        z = pd.DataFrame(matrix).assign(group=groups, cost=rng.integers(1, 9, n_rows) * scale)
        gamma = rng.choice([0.2, 0.5, 1.0, 3.0, 1e-4, 1e6]) * rng.uniform(0.5, 1)
        limit = int(rng.integers(n_rows, 4 * n_rows + 1)) * scale
        apart = float(np.quantile(matrix, rng.uniform(0.55, 0.85))) + 1e-10
        quota = int(rng.integers(1, 6)), int(rng.integers(2, 7))
        case = cls(name, kinds, z, matrix, groups, gamma, *quota, limit, min(apart, 1.0))
        if name in ON_DISTANCES:
            distances = (1 - matrix) * rng.choice([1, 1e-9, 3e7, 12])
            case.distances = distances.round() if rng.random() < 0.4 else distances
            case.z = z.join(pd.DataFrame(case.distances).add_prefix("to "))
        return case

    @property
    def objective(self):
        on = list(range(len(self.matrix)))
        if self.name in ON_DISTANCES:
            return ON_DISTANCES[self.name](on=[f"to {i}" for i in on], metric="precomputed")
        return {
            "none": None,
            "underrepresentation": divsel.Underrepresentation("group"),
            "coverage": divsel.Coverage("group"),
            "sharpe": divsel.Sharpe("precomputed", on),
            "markowitz": divsel.Markowitz("precomputed", gamma=self.gamma, on=on),
            "maxmin": divsel.MaxMin("precomputed", on),
        }[self.name]

    @property
    def constraints(self):
        made = {
            "quota": divsel.Quota({0: self.tenths / 10}, max_count=self.most, on="group"),
            "budget": divsel.Budget(self.limit, "cost"),
            "apart": divsel.Apart(self.apart, "precomputed", list(range(len(self.matrix)))),
        }
        return [made[kind] for kind in self.kinds]

    @property
    def empty(self):
        return -1 / (self.groups.max() + 1) if self.name == "underrepresentation" else 0.0

    def problem(self, low=1, high=None):
        return divsel.Problem(self.z, self.objective, low, high, self.constraints)

    def values(self, x, rows, low, high):
        """φ of each 0/1 vector over `rows`, or −inf where it is not valid."""
        matrix, groups, size = self.matrix[np.ix_(rows, rows)], self.groups[rows], x.sum(axis=1)
        n_groups = self.groups.max() + 1
        valid = (size >= low) & (size <= (high or len(rows)))
        if "quota" in self.kinds:
            counts = x @ (groups[:, None] == np.arange(n_groups))
            valid &= (10 * counts[:, 0] >= self.tenths * size) & (counts.max(axis=1) <= self.most)
        if "budget" in self.kinds:
            valid &= x @ self.z.cost.to_numpy()[rows] <= self.limit
        if "apart" in self.kinds:
            valid &= ((x @ np.triu(matrix > self.apart + 1e-12, 1)) * x).sum(axis=1) == 0
        if self.name in ON_DISTANCES:
            return np.where(valid, naive.on_distances(self.name, x, self.distances, rows), -np.inf)
        facts = {"matrix": matrix, "groups": groups, "n_groups": n_groups, "gamma": self.gamma}
        return np.where(valid, naive.values(self.name, x, **facts), -np.inf)

    def optimum(self, rows, low=1, high=None):
        """By brute force; −inf if there is no valid set."""
        return self.values(naive.subsets(len(rows)), rows, low, high).max(initial=-np.inf)

    def value(self, members, low=1, high=None):
        return self.values(np.ones((1, len(members))), members, low, high)[0]


def draw_predictions(rng, size, *, levels=None, skill=2.0, base=1.0):
    """Predictions, higher being better, and whether each row is good."""
    pred = rng.normal(size=size)
    if levels:
        pred = np.digitize(pred, np.linspace(-1, 1, levels + 1)[1:-1]) - (levels - 1) / 2
    return pred, rng.random(size) < 1 / (1 + np.exp(-base - skill * pred))


def select_split(pred, good, z, n, **options):
    """`select`, with the first n rows for calibration."""
    if isinstance(z, pd.DataFrame):
        options |= {"z_cal": z.iloc[:n], "z_new": z.iloc[n:]}
    elif z is not None:
        options |= {"z_cal": z[:n], "z_new": z[n:]}
    return divsel.select(pred[:n], good[:n], pred[n:], **options)
