"""Telling what a selection is: its summary, its path, its record, and the check of an edit."""
