"""A `Selection` in words, pictures and one page."""
