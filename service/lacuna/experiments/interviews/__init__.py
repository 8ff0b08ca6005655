"""Interviews with a simulated expert, who answers from facts that the model has never seen."""
