"""What users state about how a predicate is recorded, and how much their statement matters."""
