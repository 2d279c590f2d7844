"""A user's own objective and constraint."""

import numpy as np


class CheapAndMany:
    """Each member earns 6, less its cost; all in some unit."""

    def __init__(self, unit=1.0):
        self.unit = unit

    def bind(self, z):
        return Earnings((6 - z["cost"].to_numpy()) * self.unit)


class Earnings:
    def __init__(self, earned):
        self.earned = earned

    def value(self, indices):
        return self.earned[indices].sum()

    def formulate(self, block, x, size):
        return sum(float(earned) * chosen for earned, chosen in zip(self.earned, x))


class PairsOnly:
    """As many members from group a as from group b."""

    on = "group"

    def rows(self, z):
        return np.array([(z.group == "a") * 1 - (z.group == "b")]), 0, 0
