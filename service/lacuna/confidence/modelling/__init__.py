"""Models of which predictions are true, fitted for one head predicate over all its rules."""
