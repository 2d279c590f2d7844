"""Which rows of a table are good."""

import re
from collections import Counter
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from divsel.data.criteria import NO_NUMBER, Criterion, are_missing, signs_and_values
from divsel.data.outcomes import Outcomes
from divsel.files import numerals
from divsel.files.table import Table, locating
from divsel.support.errors import InputError
from divsel.support.wording import OPTION, first_few
from divsel.tables.relations import relations
from divsel.tables.request import Request
from divsel.tables.units import refuse_mixed
from divsel.tables.values import Comparison, Percentage

SET_ASIDE = "no outcome that passes the filters"


class Readings(NamedTuple):
    """What some rows say on one criterion, with NaN for a gap."""

    values: np.ndarray  # numbers; for a label, 1 if it passes and 0 if not
    signs: np.ndarray  # such as ">", where a number is only a bound


def read_outcomes(table: Table, request: Request, passing: np.ndarray) -> Outcomes:
    """Which rows are good, and by how much. Only the `passing` rows' outcomes are read."""
    rows = table.take(np.flatnonzero(passing))
    readings = readings_of(rows, request)
    with locating({"z": rows}):
        criteria = map(criterion_of, request.criteria, readings)
        return Outcomes.meeting([criterion.among(passing, SET_ASIDE) for criterion in criteria])


def readings_of(table: Table, request: Request, *, may_lack_hits: bool = False) -> list[Readings]:
    """For each criterion. A label that never occurs is taken for a slip, unless `may_lack_hits`."""
    if request.relation and not any(comparison.is_numeric for comparison in request.criteria):
        raise InputError(
            t"{OPTION.relation} needs a threshold: {OPTION.good_above}, {OPTION.good_below} or "
            t"{OPTION.good}"
        )
    return [
        _compared(table, each, request)
        if each.is_numeric
        else _matched(table, each, request, may_lack_hits)
        for each in request.criteria
    ]


def criterion_of(comparison: Comparison, readings: Readings) -> Criterion:
    """The comparison, applied to those readings."""
    column, sign, value = comparison
    if comparison.is_numeric:
        return Criterion.of_numbers(column, sign, float(value), *readings)
    meaning = f"{column} {'is' if sign == '=' else 'is not'} {value}"
    return Criterion.of_labels(column, meaning, readings.values)


def word(text: str) -> str:
    """Spreadsheets turn true into TRUE, and data frames 1 into 1.0."""
    plain = re.sub(r"^(-?\d+)[.,]0+$", r"\1", " ".join(normalize("NFKC", text).split()).casefold())
    return {"true": "1", "false": "0"}.get(plain, plain)


def are_equal(texts: np.ndarray, value: str) -> np.ndarray:
    """Which cells say the value, as a word or as a number."""
    distinct = list(set(texts.tolist()))
    numbers = numerals.readings([value, *distinct])["point"]
    equal = {t for t, x in zip(distinct, numbers[1:]) if x == numbers[0] or word(t) == word(value)}
    return np.array([text in equal for text in texts], dtype=bool)


def read_numbers(table: Table, column: str, texts: np.ndarray) -> np.ndarray:
    """Texts that stand for a column's cells as numbers, with NaN for the gaps."""
    values, rows = np.full(len(texts), np.nan), np.flatnonzero(~are_missing(texts, NO_NUMBER))
    values[rows] = table.take(rows).numbers(column, texts[rows])
    return values


def read_limit(table: Table, comparison: Comparison) -> float:
    """The number to compare with. Beside 20%, a limit of 10 would most likely be misread."""
    limit, column = comparison.value, comparison.column
    assert isinstance(limit, float)
    if limit and not isinstance(limit, Percentage):
        in_per_cent = np.array([text.endswith("%") for text in table.stripped(column)])
        table.refuse(in_per_cent, "a percentage", "write the threshold with a % too", column)
    return float(limit)


def _compared(table: Table, comparison: Comparison, request: Request) -> Readings:
    read_limit(table, comparison)
    column = comparison.column
    cells = table.stripped(column)
    signs, texts = signs_and_values(np.where(are_missing(cells), "", cells))
    values = read_numbers(table, column, texts)
    refuse_mixed(table.take(np.flatnonzero(~np.isnan(values))), column)
    signs = np.where(signs == "", relations(table, column, request), signs)
    return Readings(values, signs)


def _matched(
    table: Table, comparison: Comparison, request: Request, may_lack_hits: bool
) -> Readings:
    column, value = comparison.column, str(comparison.value)
    texts = table.stripped(column)
    equal = are_equal(texts, value)
    known = equal | ~are_missing(texts)
    seen = first_few(map(repr, dict.fromkeys(texts)), most=8)
    if not request.good and request.good_value is None:
        if not set(map(word, texts[known])) <= {"0", "1"}:
            numeric = numerals.are_numbers(texts[known]).mean() > 0.5
            flags = t"{OPTION.good_above} or {OPTION.good_below}" if numeric else OPTION.good_value
            raise InputError(
                t"{table.source} column {column!r} has values such as {seen}: "
                t"say which are good with {flags}"
            )
    elif len(texts) and not equal.any():
        absence = f"{value!r} never occurs in {table.source} column {column!r}, which has {seen}"
        if not may_lack_hits:
            raise InputError(f"the value {absence}")
        table.notes.append(f"The value {absence}.")
    is_wanted = comparison.sign == "="
    if len(others := Counter(map(word, texts[known & ~equal]))) > 1:
        counted = (f"{other!r} ({count:,})" for other, count in others.most_common())
        verdict = "bad" if is_wanted else "good"
        table.notes.append(f"These outcomes count as {verdict}: {first_few(counted, most=12)}")
    return Readings(np.where(known, equal == is_wanted, np.nan), np.full(len(texts), "", object))
