"""The best set of a `Problem`, and its proof."""
