"""Limits on each group's share or count."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from divsel.data.attributes import Block, On
from divsel.data.checks import real, whole
from divsel.data.grouping import Grouping
from divsel.data.terms import Traits
from divsel.model.describing import columns_read, some
from divsel.support.errors import InputError
from divsel.support.wording import Keyword

Limit = float | Mapping[Hashable, float] | None

LIMITS = ("min_share", "max_share", "min_count", "max_count")
MAX_SHARE_ENTRIES = 50_000_000
ROUGH_SHARE_ENTRIES, ROUGH_SHARES = 200_000, 20


class Groups(Enum):
    """A key among a quota's limits, for groups that are not known yet, as scaffolds are not."""

    OTHERS = "any other group"

    def __repr__(self) -> str:
        return self.value


@dataclass(frozen=True, repr=False)
class Quota(Traits):
    """Limits on the groups' shares of the set, or on their counts.

    Parameters
    ----------
    min_share, max_share, min_count, max_count : number or dict, optional
        One limit for every group, or ``{group: limit}``.
    on : column name or list of names, optional
        Where the groups are.
    final_only : bool
        As in `Budget`.

    Examples
    --------
    >>> Quota(min_share={"woman": 0.4}, on="gender")
    Quota(min_share={'woman': 0.4}, on='gender')
    """

    reads_groups = minds_each_group = True
    min_share: Limit = None
    max_share: Limit = None
    min_count: Limit = None
    max_count: Limit = None
    on: On = None
    _: KW_ONLY
    final_only: bool = False

    def __post_init__(self) -> None:
        given = self._given()
        if not given:
            raise InputError(f"a Quota needs one of {', '.join(LIMITS)}")
        for name, limit in given.items():
            if hasattr(limit, "items"):
                object.__setattr__(self, name, limit := dict(limit.items()))
            for value in limit.values() if isinstance(limit, dict) else [limit]:
                if name.endswith("share"):
                    real(value, Keyword(name), 0, 1)
                else:
                    whole(value, Keyword(name))

    def __repr__(self) -> str:
        shown = self._given() | ({} if self.on is None else {"on": self.on})
        return f"Quota({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    def describe(self) -> list[str]:
        lines = []
        for name, limit in self._given().items():
            if name.startswith("min") and limit == 0:
                continue
            parts, by_group = [], limit if isinstance(limit, dict) else {"each group": limit}
            for group, value in by_group.items():
                amount = f"{100 * float(value):.4g}%" if name.endswith("share") else f"{value:,}"
                parts.append(f"{amount} from {group.value if group is Groups.OTHERS else group}")
            words = "At least" if name.startswith("min") else "At most"
            lines.append(f"{words} {some(parts)}{columns_read(self.on, ', by')}")
        return lines

    def _given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in LIMITS if getattr(self, name) is not None}

    @property
    def named_groups(self) -> list[Hashable]:
        """The groups that have limits of their own."""
        limits = [limit for limit in self._given().values() if isinstance(limit, dict)]
        return [group for limit in limits for group in limit if group is not Groups.OTHERS]

    def _by_group(self, name: str, grouping: Grouping, default: float) -> np.ndarray:
        limit, limits = getattr(self, name), np.full(len(grouping.labels), default, dtype=float)
        if isinstance(limit, dict):
            named = dict(limit)
            limits[:] = named.pop(Groups.OTHERS, default)
            limits[[grouping.code(label) for label in named]] = list(named.values())
        elif limit is not None:
            limits[:] = limit
        return limits

    def rows(self, z: Block) -> tuple[Any, Any, Any]:
        """A row for each group's count, and one in whole numbers for each share."""
        return self.rows_among(z, np.arange(z.shape[0]))

    def rows_among(
        self, z: Block, among: np.ndarray, fewest: int = 1, is_rough: bool = False
    ) -> tuple[Any, Any, Any]:
        """`rows`, for sets of `fewest` or more of those rows.

        A share's row has an entry for every row, so those that no such set can break are left out.
        Rough rows only guide the walk, so they limit the shares of the largest groups alone.
        """
        grouping = Grouping.of(z, self.named_groups).take(among)
        n_rows, n_groups, sizes = len(among), len(grouping.labels), grouping.counts()
        entries = (np.ones(n_rows), (grouping.codes, np.arange(n_rows)))
        counts = sparse.csr_array(entries, shape=(n_groups, n_rows))
        least = self._by_group("min_share", grouping, 0)
        most = self._by_group("max_share", grouping, 1)
        could_pass = (most < 1) & (sizes > most * fewest * (1 - 1e-9))
        if is_rough:
            kept = max(ROUGH_SHARE_ENTRIES // max(n_rows, 1), ROUGH_SHARES)
            could_pass[np.argsort(-sizes * could_pass, kind="stable")[kept:]] = False
        if ((least > 0).sum() + could_pass.sum()) * n_rows > MAX_SHARE_ENTRIES:
            raise InputError(f"{self!r} limits the shares of {n_groups:,} groups: use counts")
        shares = []
        for sign, limits, given in ((1, least, least > 0), (-1, most, could_pass)):
            for code in np.flatnonzero(given):
                share = _at_least(sign * float(limits[code]), max(n_rows, 1))
                member = sign * (grouping.codes == code)
                shares.append(sparse.csr_array([share.denominator * member - share.numerator]))
        return (
            sparse.vstack([counts, *shares]),
            np.concatenate([self._by_group("min_count", grouping, -np.inf), [0] * len(shares)]),
            np.concatenate([self._by_group("max_count", grouping, np.inf), [np.inf] * len(shares)]),
        )

    def wanted_shares(self, z: Block) -> tuple[Grouping, np.ndarray] | None:
        """Each group's wanted share in the balanced order. Groups with no share split the rest."""
        if self.min_share is None and self.max_share is None:
            return None
        grouping = Grouping.of(z, self.named_groups)
        shares = self._by_group("min_share", grouping, 0)
        shares = np.where(shares > 0, shares, self._by_group("max_share", grouping, np.nan))
        rest = np.isnan(shares)
        shares[rest] = max(1 - shares[~rest].sum(), 0) / max(rest.sum(), 1)
        return grouping, shares


def _at_least(share: float, n_rows: int) -> Fraction:
    """A simple fraction that sets of up to `n_rows` reach just when they reach `share`."""
    simple = Fraction(share).limit_denominator(max(n_rows, 100))
    if float(simple) == share:  # 0.3 is 3/10, and the float nearest to 1/3 is 1/3
        return simple
    written = Fraction(str(share))
    return min(Fraction(math.ceil(written * size), size) for size in range(1, n_rows + 1))
