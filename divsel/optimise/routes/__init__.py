"""How the optimum is proven, for each kind of measure. Each module has `prove(job)`."""
