"""Measures of diversity. An objective holds no data; bound to rows, it becomes a `Measure`.

This file imports nothing slow, because ``divsel --help`` reads the list.
"""

from importlib import import_module
from typing import Any, NamedTuple


class Listed(NamedTuple):
    """Where an objective is: its module, its class, and the class that its `bind` returns."""

    module: str
    objective: str
    measure: str

    def classes(self) -> tuple[Any, Any]:
        """The objective's class and the measure's."""
        module = import_module(self.module, __name__)
        return getattr(module, self.objective), getattr(module, self.measure)


# The public names follow from this list. Its keys are the values of --objective, and are stored in
# run records, so they never change.
OBJECTIVES = {
    "underrepresentation": Listed(".counts", "Underrepresentation", "SmallestShare"),
    "coverage": Listed(".counts", "Coverage", "GroupsCovered"),
    "sharpe": Listed(".pairs", "Sharpe", "SharpeRatio"),
    "markowitz": Listed(".pairs", "Markowitz", "MeanVariance"),
    "maxmin": Listed(".maxmin", "MaxMin", "SmallestDistance"),
    "maxsum": Listed(".maxsum", "MaxSum", "SumOfDistances"),
    "representative": Listed(".representative", "Representative", "NearestDistances"),
    "distinct-hits": Listed(".hits", "DistinctHits", "ExpectedDistinctHits"),
}
