"""What users call. Each function checks its input, and hands clean rows to a strategy."""
