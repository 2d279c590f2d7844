"""`simulate`: a selector against the truth, over random splits of one table."""
