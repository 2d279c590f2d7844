"""A request and its tables become an objective, constraints, and the columns that those read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from inspect import Parameter, signature
from typing import Any

import numpy as np
import pandas as pd

from divsel.chem.descriptors import NO_RING
from divsel.data import checks
from divsel.data.attributes import listed
from divsel.data.smiles import ScaffoldOf
from divsel.data.terms import Traits, checked_terms, traits
from divsel.files import numerals
from divsel.files.table import Table
from divsel.files.typed import typed_cells
from divsel.model.constraints import Apart, Budget, Quota
from divsel.model.constraints.quota import LIMITS
from divsel.model.objectives import OBJECTIVES
from divsel.support.errors import InputError
from divsel.support.names import plain_name
from divsel.support.wording import OPTION, Keyword
from divsel.tables.quotas import limits_by_column
from divsel.tables.request import Request

OBJECTIVE_SETTINGS = ("gamma", "close", "chance", "metric")  # each sets the parameter of that name

type Columns = dict[Any, list[Any]]
"""Each column's values in every table, with None for a table that lacks it."""


@dataclass(frozen=True)
class ShownGroups(Traits):
    """Groups that limit nothing. The summary, the estimate and the tables' check read them."""

    reads_groups = True

    on: Any
    final_only: bool = False

    def rows(self, z: Any) -> tuple[Any, Any, Any]:
        """None at all."""
        return np.empty((0, z.shape[0])), 0, 0


@dataclass(frozen=True)
class Terms:
    """What is asked for, and each table's `z`."""

    objective: Any
    constraints: list[Any]
    attributes: list[pd.DataFrame]
    shown: ShownGroups | None

    @classmethod
    def of(cls, request: Request, tables: Sequence[Table]) -> Terms:
        """The last table holds the candidates."""
        name, columns = _objective_name(request), _features(request, tables)
        similarity = "tanimoto" if request.smiles is not None else request.similarity or "rbf"
        alike: dict[str, Any] = {"on": request.described_by, "similarity": similarity}
        constraints: list[Any] = [] if request.apart is None else [Apart(request.apart, **alike)]

        groups, quotas = _groups(request, tables, columns)
        # A campaign's measured rows have only what the model reads.
        last_alone = any(column not in tables[0] for column in request.group)
        constraints += [
            Quota(**limits, on=on, final_only=last_alone)
            for on, limits in zip(groups, quotas)
            if limits
        ]
        is_only_shown = groups and not _reads_groups(name) and not quotas[0]
        constraints += [
            _budget(*each, tables, columns, request.is_plate) for each in request.budget
        ]
        if (chance := getattr(request, "chance", None)) is not None:
            columns[chance] = [table.numbers(chance) for table in tables]

        def adopted(term: Any) -> Any:
            return _with_its_columns(term, request, groups, alike, tables, columns)

        constraints += map(adopted, checked_terms(None, request.constraints))
        if _is_object(request.objective):
            objective = adopted(request.objective)
        else:
            offered = {"on": groups[0]} if _reads_groups(name) else alike
            offered = offered | {key: getattr(request, key, None) for key in OBJECTIVE_SETTINGS}
            given = {key: value for key, value in offered.items() if value is not None}
            objective = None if name == "none" else OBJECTIVES[name].classes()[0](**given)
        frames = [
            frame_of({k: v[i] for k, v in columns.items() if v[i] is not None}, len(table))
            for i, table in enumerate(tables)
        ]
        return cls(
            objective,
            constraints,
            frames,
            ShownGroups(groups[0], last_alone) if is_only_shown else None,
        )


def frame_of(columns: Mapping[Any, Any], n_rows: int) -> pd.DataFrame:
    """A table's `z`. Its text is shared with the table, where pandas would make a copy."""
    kept = {
        name: pd.Series(values, dtype=object) if values.dtype == object else values
        for name, values in columns.items()
    }
    return pd.DataFrame(kept, range(n_rows))


def _groups(
    request: Request, tables: Sequence[Table], columns: Columns
) -> tuple[list[Any], list[dict[str, Any]]]:
    """What each grouping is read from, and the keywords of its `Quota`."""
    taken = {*columns, *request.budget_columns, getattr(request, "chance", None)}
    for term in (request.objective, *checked_terms(None, request.constraints)):
        taken.update(listed(getattr(term, "on", None)))
    groups: list[Any] = [ScaffoldOf(request.smiles)] if request.scaffolds else []
    labels = {"scaffold": [NO_RING]} if request.scaffolds else {}
    for column in dict.fromkeys(request.group):
        key = column
        while key in taken:  # the same column, read as text
            key += " "
        groups.append(key)
        columns[key] = [table.text(column) if column in table else None for table in tables]
        labels[column] = list(pd.unique(np.concatenate([c for c in columns[key] if c is not None])))
    return groups, limits_by_column(request, labels)


def _budget(
    column: str, limit: float, tables: Sequence[Table], columns: Columns, is_plate: bool
) -> Budget:
    columns[column] = [table.numbers(column) if column in table else None for table in tables]
    if column not in tables[0] and not is_plate:
        tables[-1].notes.append(
            t"Only the candidates have {column!r}, so the stopping rule cannot plan for its "
            t"budget. A {OPTION.max_size} that it can afford makes an empty result rarer."
        )
    return Budget(limit, column, final_only=column not in tables[0])


def _with_its_columns(
    term: Any,
    request: Request,
    groups: list[Any],
    alike: dict[str, Any],
    tables: Sequence[Table],
    columns: Columns,
) -> Any:
    """A term that was given as an object. The columns that it reads join `columns`."""
    if getattr(term, "on", None) is None and traits(term).reads_groups and groups:
        return replace(term, on=groups[0])
    if getattr(term, "on", None) is None and traits(term).compares_rows and request.described_by:
        has_its_own = term.compared_by != "rbf"  # which is the default
        return replace(term, **({"on": alike["on"]} if has_its_own else alike))
    # The ID could tell which table a row is in, so a term gets it only if it asks for it.
    outcomes = set(map(plain_name, request.outcome_columns))
    if getattr(term, "on", None) is not None:
        names = listed(term.on)
    elif type(term).__module__.startswith("divsel."):
        raise InputError(f"name the columns that {type(term).__name__} should read with on=")
    else:
        hidden = outcomes | {plain_name(name or "") for name in (request.id, request.weight)}
        names = [name for name in tables[-1].cells if plain_name(name) not in hidden]
    for name in names:
        if plain_name(str(name)) in outcomes:
            refuse_leak(name)
        if name not in columns:
            columns[name] = [typed_cells(t, str(name)) if str(name) in t else None for t in tables]
    return term


def refuse_leak(name: str) -> None:
    """The outcome may serve as nothing else."""
    raise InputError(
        f"{name!r} is the outcome, so using it to predict, compare, group or limit the "
        "rows would leak the answer: name another column"
    )


def needs_structures(request: Request) -> bool:
    """Whether the request calls for SMILES or features: to compare rows, or to learn from."""
    is_learned = request.has_outcomes and request.prediction is None
    if request.scaffolds or request.apart is not None or is_learned:
        return True
    if _is_object(request.objective):
        return traits(request.objective).compares_rows
    if request.objective is not None:
        return "similarity" in _parameters(_named(request.objective))
    is_sized = request.options.get("size") is not None or not request.has_outcomes
    return is_sized and not request.group


def _is_object(objective: Any) -> bool:
    return not isinstance(objective, str | None)


def _named(objective: str) -> str:
    checks.choice(objective.lower(), OPTION.objective, [*OBJECTIVES, "none"])
    return objective.lower()


def _parameters(objective: str) -> Mapping[str, Parameter]:
    return {} if objective == "none" else signature(OBJECTIVES[objective].classes()[0]).parameters


def _reads_groups(objective: str) -> bool:
    return objective != "none" and getattr(
        OBJECTIVES[objective].classes()[0], "reads_groups", False
    )


def _implied_objective(request: Request) -> str:
    if request.scaffolds:
        return "coverage"
    if not request.described_by:
        return "underrepresentation" if request.group else "none"
    if request.group and not request.is_plate:
        raise InputError(
            t"with both groups and similarities, say what to maximise with {OPTION.objective}"
        )
    return "distinct-hits" if request.is_plate else "sharpe"


def _objective_name(request: Request) -> str:
    """The objective that is named or implied. Keywords that would do nothing are refused."""
    if _is_object(request.objective):
        checked_terms(request.objective, ())
        name = "none"
    else:
        name = _named(request.objective or _implied_objective(request))
    grouped, objective = request.group or request.scaffolds, OPTION.objective(name)
    groups = t"{OPTION.group} or {OPTION.scaffolds}"
    similarities = t"{OPTION.features} or {OPTION.smiles}"
    has_quota = any(getattr(request, limit) for limit in LIMITS)
    for asked, what, met, needed in (
        (request.scaffolds, OPTION.scaffolds, request.smiles, OPTION.smiles),
        (_reads_groups(name), objective, grouped, groups),
        ("similarity" in _parameters(name), objective, request.described_by, similarities),
        (request.similarity, OPTION.similarity, request.features, OPTION.features),
        (request.metric, OPTION.metric, request.features, OPTION.features),
        (request.apart is not None, OPTION.apart, request.described_by, similarities),
        (has_quota, "a limit on shares or counts", grouped, groups),
    ):
        if asked and not met:
            raise InputError(t"{what} needs {needed}")
    for key in OBJECTIVE_SETTINGS:
        parameter, is_given = _parameters(name).get(key), getattr(request, key, None) is not None
        if is_given and parameter is None:
            takers = " or ".join(other for other in OBJECTIVES if key in _parameters(other))
            raise InputError(t"{Keyword(key)} needs {OPTION.objective} {takers}")
        if not is_given and parameter is not None and parameter.default is Parameter.empty:
            raise InputError(t"{objective} needs {Keyword(key)}")
    return name


def _features(request: Request, tables: Sequence[Table]) -> Columns:
    if request.smiles is not None:  # an empty cell is one more SMILES that is no structure
        return {request.smiles: [table.stripped(request.smiles) for table in tables]}
    return {name: _feature(name, tables) for name in request.features}


def _feature(name: str, tables: Sequence[Table]) -> list[Any]:
    """A column that is mostly numbers must be all numbers; any other holds categories."""
    if any(table.holds_categories(name) for table in tables):
        return [pd.Categorical(table.text(name)) for table in tables]
    plain = [table.plain_numbers(name) for table in tables]
    if all(values is not None for values in plain):  # counting them would parse each twice
        return plain
    texts = [table.text(name) for table in tables]
    is_number = numerals.are_numbers(np.concatenate(texts))
    if 2 * is_number.sum() > len(is_number):
        return [table.numbers(name, cells) for table, cells in zip(tables, texts)]
    tables[0].notes.append(f"The feature {name!r} is text, so its values count as categories.")
    return texts
