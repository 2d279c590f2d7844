"""What the objectives on distances share: they read a `metric`, or else 1 less a similarity."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np

from divsel.data.attributes import On
from divsel.model.describing import columns_read
from divsel.model.objectives.pairs import PairMeasure, PairObjective
from divsel.similarity import Similarity, SimilarityOption
from divsel.similarity.distances import Distances, Metric, check_metric
from divsel.support.errors import InputError
from divsel.support.wording import OPTION


@dataclass(frozen=True)
class DistanceObjective(PairObjective):
    """The base of `MaxSum`, `MaxMin` and `Representative`."""

    similarity: SimilarityOption = "rbf"
    on: On = None
    _: KW_ONLY
    metric: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.metric is not None:
            check_metric(self.metric)
            if self.similarity != "rbf":  # which is the default
                raise InputError(t"give {OPTION.similarity} or {OPTION.metric}, but not both")

    @property
    def compared_by(self) -> SimilarityOption:
        return self.similarity if self.metric is None else Metric(self.metric)

    def describe(self) -> list[str]:
        if self.metric is None:
            return super().describe()
        if self.metric == "precomputed":
            return [f"{self.aim}, by your own distances"]
        return [f"{self.aim}, by {self.metric} distance{columns_read(self.on, ' in')}"]


class DistanceMeasure(PairMeasure):
    """A measure of the members' distances, whose formula follows from the similarity's scale."""

    @classmethod
    def of(cls, similarity: Similarity) -> Self:
        """With nothing owned."""
        raise NotImplementedError

    def take_beside(self, rows: np.ndarray, owned: np.ndarray) -> Self:
        if not isinstance(self.similarity, Distances):
            return super().take_beside(rows, owned)
        among = self.of(self.similarity.take(np.concatenate([rows, owned])).with_its_own_unit())
        first, last = np.split(np.arange(len(rows) + len(owned)), [len(rows)])
        return among._beside(first, last) if len(owned) else among
