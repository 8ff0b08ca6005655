"""What the predicates of a KB are like."""
