"""Users' arguments become checked, clean rows, once."""
