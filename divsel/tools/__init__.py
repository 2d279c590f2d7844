"""What is built on `select` and `solve`."""
