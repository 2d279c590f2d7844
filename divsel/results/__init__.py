"""Telling what a selection is: its summary, report, path and record, and the check of an edit."""
