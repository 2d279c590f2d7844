"""Checking someone's method: a picker against proven optima, a selector against the truth."""
