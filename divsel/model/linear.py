"""Short forms for building Pyomo models. Pyomo takes a while to load, so it loads on first use."""

from collections.abc import Iterable
from typing import Any

import numpy as np


def pyomo() -> Any:
    """The `pyomo.environ` module."""
    import pyomo.environ

    return pyomo.environ


def dot(weights: Any, variables: Iterable[Any]) -> Any:
    """Σ weight · variable, built far faster than by `sum`."""
    from pyomo.core.expr import LinearExpression

    return LinearExpression(
        linear_coefs=np.asarray(weights, dtype=float).tolist(), linear_vars=list(variables)
    )


def total(variables: Iterable[Any]) -> Any:
    """Σ variable."""
    listed = list(variables)
    return dot(np.ones(len(listed)), listed)
