"""RDKit's work on single molecules. Workers import this, so it loads neither pandas nor numba."""
