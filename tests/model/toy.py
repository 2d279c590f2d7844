"""An objective that divsel does not have, written as a built-in one would be."""

from dataclasses import dataclass

from divsel.model.objectives.measure import Formula
from divsel.model.objectives.pairs import MeanVariance
from divsel.similarity import similarity_of


@dataclass(frozen=True)
class Roomy:
    """φ = 2|S| − 1ᵀΣ1 / 10."""

    similarity: str = "rbf"
    on: object = None

    def bind(self, z):
        return Room(similarity_of(self.similarity, z), Formula(per_row=2.0, weight=-0.1))


class Room(MeanVariance):
    name = "room"
