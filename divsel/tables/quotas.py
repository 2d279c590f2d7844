"""The limits on shares and counts, each for its column of groups."""

from collections.abc import Mapping, Sequence
from typing import Any

from divsel.model.constraints.quota import LIMITS, Groups
from divsel.support.errors import InputError
from divsel.support.names import plain_name
from divsel.support.wording import OPTION, Keyword
from divsel.tables.request import Request


def limits_by_column(request: Request, labels: Mapping[str, Sequence[str]]) -> list[dict[str, Any]]:
    """The keywords of a `Quota` for each column, from the groups that each has."""
    found: dict[str, dict[str, Any]] = {column: {} for column in labels}
    for kind in LIMITS:
        flag = Keyword(kind)
        for name, value in getattr(request, kind):
            column, group = _resolved(name, labels, flag)
            limits = found[column].setdefault(kind, {})
            if limits.setdefault(group, int(value) if value.is_integer() else value) != value:
                raise InputError(t"{flag} takes one limit for {group!r} of {column!r}, and has two")
    for column in list(found)[1:]:
        if not found[column]:
            raise InputError(
                t"{OPTION.group} {column!r} does nothing, since an objective reads the first "
                t"{OPTION.group}: give it a limit, as in {OPTION.max_share} '{column}:=0.5'"
            )
    return [{kind: _plain(limit) for kind, limit in each.items()} for each in found.values()]


def _plain(limits: dict[Any, float]) -> Any:
    return limits[Groups.OTHERS] if list(limits) == [Groups.OTHERS] else limits


def _resolved(
    name: str | None, labels: Mapping[str, Sequence[str]], flag: Keyword
) -> tuple[str, Any]:
    """The column and the group that COL:GROUP, COL:, GROUP or nothing stands for."""
    first = next(iter(labels))
    if name is None:
        if len(labels) > 1:
            raise InputError(
                t"with several {OPTION.group}, {flag} must name its column: '{first}:=X'"
            )
        return first, Groups.OTHERS
    having = [column for column in labels if _spelled(name, labels[column]) in labels[column]]
    if len(having) == 1:
        return having[0], _spelled(name, labels[having[0]])
    for colon in (place for place, sign in enumerate(name) if sign == ":"):
        for column in labels:
            if plain_name(name[:colon]) == plain_name(column):
                group = name[colon + 1 :].strip()
                return column, _spelled(group, labels[column]) if group else Groups.OTHERS
    if len(labels) == 1:
        return first, name
    raise InputError(
        t"{flag} names {name!r}, which is a group of {'several' if having else 'none'} of the "
        t"columns {', '.join(map(repr, labels))}: write COL:GROUP=X"
    )


def _spelled(name: str, labels: Sequence[str]) -> str:
    """A group may be named in any case. A scaffold's case is chemistry, and stays."""
    if name in labels:
        return name
    return next((label for label in labels if label.casefold() == name.casefold()), name)
