"""`Study`: what `simulate` returns."""

from dataclasses import dataclass
from html import escape

import pandas as pd

from divsel.studies import verdicts

AVERAGED = (
    *("fdp", "power", "size", "value", "empty", "valid", "forecast", "hindsight"),
    *("good", "expected_good", "covered", "at_least", "at_least_held", "level", "fdp_over_level"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The results of many random splits. Print it for a summary.

    Attributes
    ----------
    runs : pandas.DataFrame
        A row for each `split`, and each `alpha` if there is an `fdr`: the share of bad picks
        (`fdp`), the share of the good candidates that were picked (`power`), the `size`, φ
        (`value`), whether it is `empty`, and the number of `good` picks. With a size, the estimate
        `expected_good`, and whether its interval `covered` the truth (1 or 0; NaN if empty).
        The same for the best predicted set of that size, as `best_predicted_fdp` and so on, and
        with an `fdr` for plain conformal selection, as `conformal_fdp`. Plates have a `level` (NaN
        if none) and `fdp_over_level` (0 if none). Plates, and runs with a `confidence`, have
        `at_least`, and whether it held (`at_least_held`, 1 or 0). With a picker, `valid`; on
        request, `forecast` and `hindsight`.
    n_cal, n_new : int
        The sizes of each split's tables.
    measure : str
        What φ is.
    notes : tuple of str
        On the rows that were merged or left out.
    size : int or None
        The size that was asked for.
    is_learned : bool
        Whether a model was trained in each split.
    drawn_from : int or None
        If the candidates were drawn with replacement, from how many rows.
    confidence : float or None
        Of `at_least`.
    """

    runs: pd.DataFrame
    n_cal: int
    n_new: int
    measure: str
    notes: tuple[str, ...] = ()
    size: int | None = None
    is_learned: bool = False
    drawn_from: int | None = None
    confidence: float | None = None

    @property
    def is_of_plates(self) -> bool:
        """Whether the size was fixed, and each split has its own level."""
        return "alpha" not in self.runs

    def summary(self) -> pd.DataFrame:
        """Means and their standard errors, beside those of the sets that it is compared with.

        The rows are `fdr`, `power`, `size`, `value` and so on, under each α if there are several.
        """
        if self.is_of_plates or self.runs.alpha.nunique() == 1:
            return _means(self.runs)
        by_alpha = {alpha: _means(runs) for alpha, runs in self.runs.groupby("alpha")}
        return pd.concat(by_alpha, names=["alpha", None])

    def __repr__(self) -> str:
        return f"<Study: {self._headline()}>"

    def __str__(self) -> str:
        table = self.summary().to_string(float_format="{:.4f}".format, na_rep="")
        return "\n\n".join([self._headline(), table, "\n".join(self._verdicts())])

    def _repr_html_(self) -> str:
        table = self.summary().to_html(float_format="{:.4f}".format, na_rep="")
        said = "".join(f"<p>{escape(verdict)}</p>" for verdict in self._verdicts())
        return f"<p><b>{escape(self._headline())}</b></p>{table}{said}"

    def _headline(self) -> str:
        measured = "measured rows, which train and calibrate a model,"
        plates = f", for a plate of {self.size:,}" if self.is_of_plates else ""
        return (
            f"{self.runs.split.nunique():,} splits into {self.n_cal:,} "
            f"{measured if self.is_learned else 'calibration rows'} and "
            f"{self.n_new:,} candidates{plates}; value is the {self.measure}"
        )

    def _verdicts(self) -> list[str]:
        said = list(self.notes)
        if self.drawn_from is not None:
            said.append(verdicts.on_replacement(self.n_new, self.drawn_from))
        if self.is_of_plates:
            return said + verdicts.on_plates(self.runs, self.confidence)
        for _, runs in self.runs.groupby("alpha"):
            said += [verdicts.on_fdr(runs), *verdicts.on_at_least(runs, self.confidence)]
        return said + ([] if self.size is None else verdicts.on_estimates(self.runs))


def _means(runs: pd.DataFrame) -> pd.DataFrame:
    measured, columns = [name for name in AVERAGED if name in runs], {}
    for prefix in ("", "conformal_", "best_predicted_"):
        if f"{prefix}fdp" in runs:
            values = runs.reindex(columns=[prefix + name for name in measured]).astype(float)
            columns[f"{prefix}mean"] = values.mean().to_numpy()
            columns[f"{prefix}se"] = values.sem().to_numpy()
    return pd.DataFrame(columns, ["fdr" if name == "fdp" else name for name in measured])
