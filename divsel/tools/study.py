"""`Study`: what `simulate` returns."""

from dataclasses import dataclass
from html import escape

import pandas as pd

AVERAGED = ("fdp", "power", "size", "value", "empty", "valid", "forecast", "hindsight")


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The results of many random splits. Print it for a summary.

    Attributes
    ----------
    runs : pandas.DataFrame
        A row for each `alpha` and `split`: the share of bad picks (`fdp`), the share of the good
        candidates that were picked (`power`), the `size`, φ (`value`), and whether it is `empty`.
        The same for plain conformal selection, as `conformal_fdp` and so on. With a picker,
        `valid`; on request, `forecast` and `hindsight`.
    n_cal, n_new : int
        The sizes of each split's tables.
    measure : str
        What φ is.
    notes : tuple of str
        On the rows that were merged or left out.
    """

    runs: pd.DataFrame
    n_cal: int
    n_new: int
    measure: str
    notes: tuple[str, ...] = ()

    def summary(self) -> pd.DataFrame:
        """Means and their standard errors, beside plain conformal selection's.

        The rows are `fdr`, `power`, `size`, `value` and so on, under each α if there are several.
        """
        by_alpha = {alpha: _means(runs) for alpha, runs in self.runs.groupby("alpha")}
        if len(by_alpha) == 1:
            return next(iter(by_alpha.values()))
        return pd.concat(by_alpha, names=["alpha", None])

    def __repr__(self) -> str:
        return f"<Study: {self._headline()}>"

    def __str__(self) -> str:
        table = self.summary().to_string(float_format="{:.4f}".format, na_rep="")
        return "\n\n".join([self._headline(), table, "\n".join(self._verdicts())])

    def _repr_html_(self) -> str:
        table = self.summary().to_html(float_format="{:.4f}".format, na_rep="")
        verdicts = "".join(f"<p>{escape(verdict)}</p>" for verdict in self._verdicts())
        return f"<p><b>{escape(self._headline())}</b></p>{table}{verdicts}"

    def _headline(self) -> str:
        return (
            f"{self.runs.split.nunique():,} splits into {self.n_cal:,} calibration rows and "
            f"{self.n_new:,} candidates; value is the {self.measure}"
        )

    def _verdicts(self) -> list[str]:
        verdicts = list(self.notes)
        for alpha, runs in self.runs.groupby("alpha"):
            mean, error = runs.fdp.mean(), runs.fdp.sem()
            if mean <= alpha:
                verdict = f"at or below {alpha}"
            elif mean - alpha > 3 * error:
                verdict = f"ABOVE {alpha}, by more than three standard errors"
            else:
                verdict = f"above {alpha}, but within three standard errors of it"
            verdicts.append(f"The measured FDR is {mean:.4f}: {verdict}.")
        return verdicts


def _means(runs: pd.DataFrame) -> pd.DataFrame:
    measured = [name for name in AVERAGED if name in runs]
    own = runs[measured].astype(float)
    plain = runs.reindex(columns=[f"conformal_{name}" for name in measured]).astype(float)
    columns = {
        "mean": own.mean(),
        "se": own.sem(),
        "conformal_mean": plain.mean(),
        "conformal_se": plain.sem(),
    }
    index = ["fdr" if name == "fdp" else name for name in measured]
    return pd.DataFrame({name: values.to_numpy() for name, values in columns.items()}, index)
