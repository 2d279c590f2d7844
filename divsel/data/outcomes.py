"""The measured rows' outcomes: which are good, and by how much."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from divsel.data import checks, inputs
from divsel.support.errors import InputError, RowError


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A `merit` is an outcome turned so that higher is better; labels have the merits 0 and 1."""

    good: np.ndarray
    merit: np.ndarray
    threshold: float  # a merit above it is good
    censored: np.ndarray  # where the merit is only a bound, as in ">30"
    meaning: str = "a true outcome"  # of good, to finish the sentence "Good means ..."

    @classmethod
    def of(
        cls, y: Any, name: str, labels: pd.Index | None, above: float | None, below: float | None
    ) -> "Outcomes":
        """Check a user's outcomes against `good_above` or `good_below`."""
        if above is not None and below is not None:
            raise InputError(
                "give good_above or good_below, not both. For a window, pass a boolean outcome"
            )
        with inputs.naming(name, labels):
            try:
                values = inputs.numbers(inputs.vector(y, name), getattr(y, "name", None))
            except RowError as error:
                if error.fault == "text":
                    error.advice = f"say which value is good by passing booleans, {name} == 'value'"
                raise
        column = getattr(y, "name", None) or "an outcome"
        if above is not None:
            found = cls.of_numbers(values, checks.real(above, "good_above"))
            return replace(found, meaning=f"{column} above {above:g}")
        if below is not None:
            found = cls.of_numbers(-values, -checks.real(below, "good_below"))
            return replace(found, meaning=f"{column} below {below:g}")
        if not ((values == 0) | (values == 1)).all():
            raise InputError(
                f"{name} is numeric, so it needs a threshold: give good_above or good_below"
            )
        return cls.of_labels(values == 1)

    @classmethod
    def of_numbers(cls, merit: np.ndarray, threshold: float) -> "Outcomes":
        """Exact values, which are good above the threshold."""
        return cls(merit > threshold, merit, threshold, np.zeros(len(merit), dtype=bool))

    @classmethod
    def of_labels(cls, good: np.ndarray) -> "Outcomes":
        """Outcomes that are only good or bad."""
        return cls.of_numbers(good.astype(float), 0.5)

    def __len__(self) -> int:
        return len(self.good)

    def take(self, rows: np.ndarray) -> "Outcomes":
        """Those rows."""
        return replace(
            self, good=self.good[rows], merit=self.merit[rows], censored=self.censored[rows]
        )

    def shared_within(self, compound: np.ndarray) -> "Outcomes":
        """Give each row its compound's median. If a replicate is censored, they vote instead.

        A tied vote is bad, and so is a tie between labels, whose median is the threshold.
        """
        rows = pd.DataFrame({"good": self.good, "merit": self.merit, "censored": self.censored})
        replicates = rows.groupby(compound)
        merit = replicates.merit.transform("median").to_numpy()
        censored = replicates.censored.transform("any").to_numpy()
        votes = replicates.good.transform("mean").to_numpy()
        good = np.where(censored, votes > 0.5, merit > self.threshold)
        return replace(self, good=good, merit=merit, censored=censored)
