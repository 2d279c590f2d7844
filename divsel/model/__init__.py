"""What a set is worth and what it must meet: objectives, constraints and `Problem`."""
