"""The balanced order: rows leave so that the pool keeps each group at its wanted share."""

import numpy as np
import pandas as pd

from divsel.conformal.view import View
from divsel.data.terms import traits
from divsel.support.errors import InputError


def balanced_keys(view: View) -> np.ndarray:
    """Each pool row's rank in its group, over the group's wanted share."""
    offers = [offer for term, z in view.items.terms if (offer := traits(term).wanted_shares(z))]
    if not offers:
        raise InputError(
            "the balanced order needs groups to balance: use Underrepresentation, or a Quota on "
            "shares that is not final_only"
        )
    grouping, shares = offers[-1]  # a quota's shares outrank the objective's equal ones
    if not all(np.array_equal(other.codes, grouping.codes) for other, _ in offers):
        raise InputError("the balanced order takes one grouping, and got two different ones")
    codes = grouping.codes[view.pool]
    rank = pd.Series(view.scores[view.pool]).groupby(codes).rank(method="max").to_numpy()
    return (rank / np.maximum(shares, 1e-9)[codes]).round(6)
