"""The best set of a `Problem`, with a proof: local search, presolve, then a MILP."""
