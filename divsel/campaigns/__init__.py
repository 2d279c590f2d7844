"""Campaigns: plate after plate, remembered in one file."""
