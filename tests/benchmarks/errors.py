"""The error rates, in thousands of runs of the cases where a leak would pay most."""

import joblib
import numpy as np
import pandas as pd

import divsel
from tests.benchmarks.timing import show
from tests.conformal import hard_cases


def run(args):
    cases = [
        (case, learner, objective)
        for case in hard_cases.CASES[: 1 if args.quick else None]
        for learner, objective in (
            ("default", None),
            ("memorising", None),
            ("default", divsel.Sharpe()),
        )
    ]
    shares = joblib.Parallel(1 if args.quick else -1)(
        joblib.delayed(hard_cases.shares_of_bad_picks)(
            case,
            learner,
            args.seed + np.arange(2 if args.quick else 300 if objective else 1000),
            objective=objective,
        )
        for case, learner, objective in cases
    )
    rows = [
        {
            "case": case.__name__,
            "learner": learner,
            "order": "diverse" if objective else "prediction",
        }
        | {"runs": len(found), "with picks": np.isfinite(found).mean()}
        | {"FDR": np.nan_to_num(found).mean(), "se": pd.Series(found).fillna(0).sem()}
        for (case, learner, objective), found in zip(cases, shares)
    ]
    show(f"The FDR at α = {hard_cases.FDR}, where a leak would pay most", rows)
