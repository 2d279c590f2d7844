"""How alike rows are. There is a file for each kind."""

from collections.abc import Callable
from typing import Any

from divsel.data.attributes import Block
from divsel.data.checks import choice
from divsel.similarity.base import Similarity
from divsel.similarity.cosine import Cosine
from divsel.similarity.distances import Metric, distances_of
from divsel.similarity.given import FromFunction, precomputed
from divsel.similarity.group import SameGroup
from divsel.similarity.rbf import Rbf
from divsel.similarity.tanimoto import Tanimoto

__all__ = ["Similarity", "SimilarityOption", "check_option", "similarity_of"]

SimilarityOption = str | Callable[[Any, Any], Any]

NAMED: dict[str, Callable[[Block], Similarity]] = {
    "rbf": Rbf.of,
    "cosine": Cosine.of,
    "tanimoto": Tanimoto.of,
    "group": SameGroup.of,
    "precomputed": precomputed,
}


def similarity_of(option: SimilarityOption, block: Block) -> Similarity:
    """Check and scale the block for a named similarity or metric, or for a user's function."""
    if isinstance(option, Metric):
        return distances_of(option, block)
    return FromFunction.of(option, block) if callable(option) else NAMED[option](block)


def check_option(option: SimilarityOption) -> None:
    """Refuse a similarity that is neither a known name nor a function."""
    if not callable(option):
        choice(option, "similarity", list(NAMED))
