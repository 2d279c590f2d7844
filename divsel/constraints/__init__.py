"""Constraints. Each is a few sparse rows, and nothing else in divsel knows more about it."""

from .apart import Apart
from .budget import Budget
from .quota import Quota
from .rows import Rows

__all__ = ["Apart", "Budget", "Quota", "Rows"]
