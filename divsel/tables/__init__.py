"""Whole tables and the names of their columns become clean rows, an objective and constraints."""
