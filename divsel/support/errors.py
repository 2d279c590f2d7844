"""The errors that divsel raises on purpose."""

from collections.abc import Hashable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from divsel.support.wording import Text, spell

MAX_ROWS = 5_000_000
"""In any one table."""


class InputError(ValueError):
    """The input cannot be used. The message says what is wrong, where, and what to do."""

    def __init__(self, text: Text) -> None:
        super().__init__(spell(text))
        self._text = text

    @property
    def text(self) -> Text:
        """The message, in which the command can spell the options as its flags."""
        return self._text

    def __str__(self) -> str:
        return spell(self.text)


@dataclass
class RowError(InputError):
    """Some rows cannot be used. Code that knows where the rows came from fills in the place."""

    fault: str  # a singular noun phrase
    advice: Text
    rows: Any  # positions
    column: Hashable | None = None
    table: str = "z"
    first: str | None = None  # the first such row, as the user knows it

    @property
    def text(self) -> Text:
        column = "" if self.column is None else f" column {self.column!r}"
        first = self.first or f"position {self.rows[0]}"
        more = f" (and in {len(self.rows) - 1} more rows)" if len(self.rows) > 1 else ""
        return t"{self.table}{column} has {self.fault} at {first}{more}: {self.advice}"

    def __reduce__(self) -> tuple[Any, ...]:  # so that it comes back whole from a worker
        return type(self), (self.fault, self.advice, self.rows), vars(self)


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def refuse_rows(wrong: Any, fault: str, advice: Text, column: Hashable | None = None) -> None:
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
