"""divsel's own bounds, and its branch and bound."""
