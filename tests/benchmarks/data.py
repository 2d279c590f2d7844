"""Benchmark data: the simulation settings of Nair, Jin, Yang and Candès (2025), and compounds."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

LEVELS = (0.05, 0.2, 0.35)
ADME = Path(os.environ.get("DIVSEL_ADME", Path(__file__).parents[3] / "shared/data/adme"))

# A row's x is normal about one of three centres, with chances that depend on its group.
GROUPED = {
    "g1": {"chances": [[16, 1, 3], [1, 3, 1], [1, 1, 3]], "centres": [-0.5, 1.5, 2]},
    "g2": {"chances": [[16, 1, 3], [3, 15, 2]], "centres": [0, -2, 1.5]},
    "g3": {"chances": [[1, 17, 2], [2, 1, 2]], "centres": [0, -np.pi, 0.7]},
    "g6": {"chances": [[1, 0, 0], [1, 1, 3], [1, 3, 1]], "centres": [-0.75, 0.5, 1.2]},
}
RESPONSES = {"g1": "x", "g2": "x * x - 1", "g3": "2 * cos(x)", "g6": "x * (x * x + 1)"}
CLUSTERS = np.repeat(
    [[1, -1, 1], [0.75, 4, 2], [-2, -1.5, 1], [1.5, 2, 1.5], [-5, 3, 2]], [3, 2, 2, 2, 6], axis=0
)


def draw(setting, seed, n_rows):
    """A table with `pred`, the outcome `y` (good above 0), and a `group` or features x0, x1, …"""
    rng = np.random.default_rng([seed, *setting.encode()])
    if setting in GROUPED:
        weights = np.array(GROUPED[setting]["chances"], dtype=float)
        joint = weights / weights.sum(axis=1, keepdims=True) / len(weights)
        group, centre = np.divmod(rng.choice(joint.size, n_rows, p=joint.ravel()), 3)
        x = rng.normal(np.take(GROUPED[setting]["centres"], centre))
        table = pd.DataFrame({"group": group, "x": x})
        table["pred"] = expected = table.eval(RESPONSES[setting])
    else:
        x = (
            rng.normal(rng.choice(CLUSTERS, n_rows), 0.5)
            if setting == "k1"
            else rng.normal(size=(n_rows, 5))
        )
        table = pd.DataFrame(x).add_prefix("x")
        expected = table.eval("x0 * x1 + x2") if setting == "k1" else (x * x).sum(axis=1) - 3.5
        table["pred"] = rng.normal(expected, 0.3)
    return table.assign(y=rng.normal(expected))


def kernel(table):
    """The paper's similarity, which is not standardised."""
    x = table.filter(regex=r"x\d").to_numpy()
    return np.exp(-cdist(x, x, "sqeuclidean") / x.shape[1])


def adme():
    """Both tables of a split of Biogen's public ADME set, with outcomes; None if absent."""
    if not ADME.is_dir():
        print("\n(Rows on the ADME set are left out: set DIVSEL_ADME to its folder.)")
        return None
    cal, new, truth = (
        pd.read_csv(ADME / f"{name}.csv", index_col="id")
        for name in ("calibration", "candidates", "candidates_measured")
    )
    return cal, new.join(truth)
