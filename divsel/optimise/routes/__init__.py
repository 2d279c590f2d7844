"""How optima are proven. A measure names its module in `route`, and each has `prove(job)`."""
