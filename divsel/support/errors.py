"""The errors that divsel raises on purpose."""

from collections.abc import Hashable
from dataclasses import dataclass
from importlib import import_module
from typing import Any


class InputError(ValueError):
    """The input cannot be used. The message says what is wrong, where, and what to do."""


@dataclass
class RowError(InputError):
    """Some rows cannot be used. Code that knows where the rows came from fills in the place."""

    fault: str  # a singular noun phrase
    advice: str
    rows: Any  # positions
    column: Hashable | None = None
    table: str = "z"
    first: str | None = None  # the first such row, as the user knows it

    def __str__(self) -> str:
        column = "" if self.column is None else f" column {self.column!r}"
        first = self.first or f"position {self.rows[0]}"
        more = f" (and in {len(self.rows) - 1} more rows)" if len(self.rows) > 1 else ""
        return f"{self.table}{column} has {self.fault} at {first}{more}: {self.advice}"

    def __reduce__(self) -> tuple[Any, ...]:  # so that it comes back whole from a worker
        return type(self), (self.fault, self.advice, self.rows), vars(self)


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def refuse_rows(wrong: Any, fault: str, advice: str, column: Hashable | None = None) -> None:
    """Raise a `RowError` if the boolean array `wrong` marks any row."""
    if wrong.any():
        raise RowError(fault, advice, wrong.nonzero()[0], column)


def optional(module: str, package: str, extra: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {package}, which comes with the extra '{extra}': run "
            f'pip install ".[{extra}]" in divsel\'s folder, or pip install {package}'
        ) from error
