"""Checked rows become one usable row for each compound, in both tables alike."""
