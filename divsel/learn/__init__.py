"""Models that predict the outcomes, and the chances that follow from their predictions."""
