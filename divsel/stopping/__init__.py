"""Where to stop the sweep. Only `sweep` holds the hidden labels; the rest get a `Visible`."""
