"""Checks on the objective and constraints that a user passes."""

from typing import Any

from divsel.support.errors import InputError


def checked_terms(objective: Any, constraints: Any) -> tuple[Any, ...]:
    """Refuse what is not an objective or a constraint; return the constraints as a tuple."""
    if objective is not None and (isinstance(objective, type) or not hasattr(objective, "bind")):
        raise InputError(
            f"objective must be None or an object such as divsel.Sharpe(), and is {objective!r}"
        )
    listed = constraints if isinstance(constraints, list | tuple) else [constraints]
    for constraint in () if constraints is None else listed:
        if isinstance(constraint, type) or not hasattr(constraint, "rows"):
            raise InputError(
                f"a constraint must be an object such as divsel.Budget(10), and is {constraint!r}"
            )
    return () if constraints is None else tuple(listed)
