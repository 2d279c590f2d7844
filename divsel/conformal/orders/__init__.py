"""Who leaves the pool first. Each order is computed from a `View` alone."""
