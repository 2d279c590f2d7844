"""A limit on how alike two members may be."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from divsel.data.attributes import Block, On, refuse_too_many_similar
from divsel.data.checks import real
from divsel.data.terms import Traits
from divsel.model.describing import similarity_read
from divsel.similarity import SimilarityOption, check_option, similarity_of
from divsel.support.errors import InputError

MAX_CLOSE_PAIRS = 5_000_000


@dataclass(frozen=True)
class Apart(Traits):
    """No two members are more alike than `max_similarity`.

    Parameters
    ----------
    max_similarity : float
    similarity, on
        As in `Sharpe`.
    final_only : bool
        As in `Budget`.
    """

    compares_rows = True
    max_similarity: float
    similarity: SimilarityOption = "rbf"
    on: On = None
    _: KW_ONLY
    final_only: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        real(self.max_similarity, "max_similarity", 0, 1)
        check_option(self.similarity)

    def describe(self) -> list[str]:
        similarity = similarity_read(self.similarity, self.on)
        return [f"No two picks above {self.max_similarity} in {similarity}"]

    def rows(self, z: Block) -> tuple[Any, Any, Any]:
        """Rows that each allow one member of a set of rows that are all too alike."""
        return self.rows_among(z, np.arange(z.shape[0]))

    def rows_among(self, z: Block, among: np.ndarray, *_: object) -> tuple[Any, Any, Any]:
        """`rows`, with only the similarities among those rows computed."""
        similarity = similarity_of(self.similarity, z).take(among)
        above = self.max_similarity + 1e-12
        refuse_too_many_similar(len(among))
        if math.comb(len(among), 2) <= MAX_CLOSE_PAIRS:  # the matrix checks a user's function too
            close = np.triu(similarity.matrix > above, 1)
        elif (pairs := similarity.close_pairs(above, MAX_CLOSE_PAIRS)) is not None:
            close = pairs.astype(bool).toarray()
        else:
            raise InputError(
                f"{self!r} forbids more pairs than the limit of {MAX_CLOSE_PAIRS:,}: "
                "raise max_similarity, or cluster the rows and use Quota(max_count=1)"
            )
        return clique_rows(close | close.T), -np.inf, 1.0


def clique_rows(
    close: np.ndarray, check_time: Callable[[], object] = lambda: None
) -> sparse.csr_array:
    """Cliques that cover every close pair: fewer rows than pairs, and a tighter relaxation.

    `check_time` is called at each clique, and raises to stop the work.
    """
    # A set of rows is the bits of a whole number, which is far quicker to intersect than an array.
    near = [int.from_bytes(row, "little") for row in np.packbits(close, axis=1, bitorder="little")]
    uncovered, cliques = near.copy(), []
    for first in range(len(close)):
        while uncovered[first]:
            check_time()
            clique, inside, joinable = [first], 1 << first, near[first]
            while joinable:
                wanted = joinable & uncovered[first] or joinable
                lowest = wanted & -wanted
                clique.append(lowest.bit_length() - 1)
                inside, joinable = inside | lowest, joinable & near[clique[-1]]
            for member in clique:
                uncovered[member] &= ~inside
            cliques.append(sorted(clique))
    ends = np.cumsum([0, *map(len, cliques)])
    members = np.array([row for clique in cliques for row in clique], dtype=np.int64)
    return sparse.csr_array((np.ones(len(members)), members, ends), (len(cliques), len(close)))
