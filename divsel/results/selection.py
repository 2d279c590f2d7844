"""`Selection`: what `select` returns."""

from collections.abc import Iterable
from os import PathLike

import numpy as np
import pandas as pd

from divsel.data import checks, inputs
from divsel.model.check import Check, relative_gap
from divsel.report import page, summary
from divsel.results import record
from divsel.results.audit import faults_of_edit
from divsel.results.result import Result
from divsel.strategies import hindsight
from divsel.support.files import replacing


class Selection(Result):
    """A shortlist, its proof, and how it came about. Print it for a summary.

    Attributes
    ----------
    indices, ids : numpy.ndarray
        The picks' positions in `pred_new`, best predicted first; and their index labels.
    value, bound, gap : float
        φ of the set, a proven upper bound at this step, and their relative difference.
    status : {"optimal", "feasible", "empty"}
        "optimal" means a gap of at most 1e-6. The guarantee holds for all three.
    proved_by : str or None
        Whose bound is the proof: a solver's name, "native", "presolve" or "closed form".
    reason : str
        Why the set is empty, if it is.
    level : float or None
        For a plate: over many runs, the share of bad picks divided by this averages at most 1. It
        is no promise about one plate, and at 1 or more it certifies nothing. None if the plate
        had to be filled from outside the screen, and for a run with `fdr`.
    step, required_size : int
        Where the sweep stopped, and the smallest set that the guarantee allows there; or 0.
    eligible, p_values, e_values : numpy.ndarray
        One entry for each candidate.
    conformal : numpy.ndarray
        The positions that plain conformal selection picks, best predicted first.
    problem : Problem or None
        What was solved at that step.
    """

    def __repr__(self) -> str:
        return f"<Selection: {summary.headline(self)}>"

    def __str__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return page.for_notebook(self)

    def summary(self) -> str:
        """The selection beside plain conformal selection, the guarantee, and any warnings."""
        return summary.text(self)

    def check(self, indices: Iterable[int]) -> Check:
        """Whether an edited list of positions keeps the guarantee and the constraints.

        Returns
        -------
        Check
            With the list's φ, and its gap to this step's bound.
        """
        picks = inputs.positions(indices, len(self.eligible))
        ids = self.screened.data.labels[1]
        if (gone := picks[self.screened.data.in_use(picks) < 0]).size:
            why = self.to_frame().reason.iloc[gone[0]]
            return Check(False, np.nan, np.nan, f"{ids[gone].tolist()[0]!r} was left out ({why})")
        faults = faults_of_edit(self.problem, self.required_size, picks, ids)
        value = self.value_of(picks)
        return Check(not faults, value, relative_gap(value, self.bound), "; ".join(faults))

    def path(self, max_steps: int = 1000) -> pd.DataFrame:
        """The last stage of the screen, step by step. Values only: hindsight voids the guarantee.

        Parameters
        ----------
        max_steps : int
            A longer sweep is thinned to about this many steps.

        Returns
        -------
        pandas.DataFrame
            `step`, `calibration`, `eligible`, `required_size`; the rule's `reward` and `envelope`
            (NaN off its grid); and the `optimum`, which is NaN where it was not proven in time.
        """
        return hindsight.path(self.screened, checks.whole(max_steps, "max_steps", 2))

    def to_html(
        self, path: str | PathLike[str] | None = None, table: pd.DataFrame | None = None
    ) -> str:
        """The report: one page that works offline. It is also written to `path`, if given.

        It has plots if Matplotlib is installed, and structures if RDKit is.

        Parameters
        ----------
        path : str or path, optional
        table : pandas.DataFrame, optional
            More columns to show for each pick. Its index holds the candidates' IDs; if they have
            none, it has a row for each, in their order. If the selection read no SMILES, a column
            called `smiles` gives the structures.
        """
        return _saved(page.whole(self, table), path)

    def to_json(self, path: str | PathLike[str] | None = None) -> str:
        """The run record, which `divsel check` reads. It is also written to `path`, if given."""
        return _saved(record.dumps(self), path)


def _saved(text: str, path: str | PathLike[str] | None) -> str:
    if path is not None:
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
    return text
