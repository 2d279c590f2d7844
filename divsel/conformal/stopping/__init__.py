"""When to stop the walk. All of it sees only a `View`.

The forecast says which rows are likely to be calibration rows. A *cell* is a step together with a
count of calibration rows in the pool, and its *reward* is the mean optimal φ there. The Snell
envelope then finds the cells in which stopping is better than walking on.
"""
