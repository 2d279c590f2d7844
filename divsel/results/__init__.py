"""What a run returns and stores: the `Selection`, and its record."""
