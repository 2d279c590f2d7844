"""Constraints. Each is a few sparse rows, and nothing else in divsel knows more about it."""

from divsel.model.constraints.apart import Apart
from divsel.model.constraints.budget import Budget
from divsel.model.constraints.quota import Quota
from divsel.model.constraints.rows import Rows

__all__ = ["Apart", "Budget", "Quota", "Rows"]
